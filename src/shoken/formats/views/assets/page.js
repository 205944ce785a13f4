const articles = [...document.querySelectorAll("article")];
const filter = document.getElementById("filter");
const denied = document.getElementById("denied");
const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_]/g, "");
let texts;

function refresh() {
  const words = filter.value.split(/\s+/).map(plain).filter(Boolean);
  if (words.length) texts ??= articles.map((article) => plain(article.textContent));
  articles.forEach((article, i) => (article.hidden = !words.every((word) => texts[i].includes(word))));
  const shown = words.length ? `${articles.filter((article) => !article.hidden).length.toLocaleString()} of ` : "";
  const noun = articles.length === 1 ? "report" : "reports";
  document.getElementById("count").value = `${shown}${articles.length.toLocaleString()} ${noun}`;
  document.body.classList.toggle("hide-absent", !denied.checked);
}

// Pointing at a line lights up its evidence, and pointing at a mark the lines that it is evidence for.
function light({ target }) {
  document.querySelectorAll(".lit").forEach((element) => element.classList.remove("lit"));
  const source = target.closest("[data-evidence], [data-i]");
  if (!source) return;
  const article = source.closest("article");
  for (const line of article.querySelectorAll("[data-evidence]")) {
    const evidence = line.dataset.evidence.split(" ");
    if (line !== source && !evidence.includes(source.dataset.i)) continue;
    line.classList.add("lit");
    for (const i of evidence) article.querySelectorAll(`[data-i="${i}"]`).forEach((mark) => mark.classList.add("lit"));
  }
}

for (const key of document.querySelectorAll(".legend mark")) {
  key.hidden = !document.querySelector(`main mark:is(${key.dataset.for ?? `.${[...key.classList].at(-1)}`})`);
}
filter.addEventListener("input", refresh);
denied.addEventListener("change", refresh);
document.addEventListener("mouseover", light);
document.addEventListener("focusin", light);
refresh();

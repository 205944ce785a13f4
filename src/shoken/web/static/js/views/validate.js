// Checking a sample one report at a time, above its result so far.

import { download, get, post } from "../api.js";
import { fill, h, keyOf, latestOnly, refill } from "../dom.js";
import { language, t } from "../i18n.js";
import { languageOf } from "../report/sentence.js";
import { state } from "../state.js";
import { badge, button, field, input, note, select, toast } from "../widgets.js";
import { sheet } from "./sheet.js";

let precision = 0.05;
/** Outlasts a change of view. */
const typed = { size: 100, seed: 0 };

let [last, pending] = [Promise.resolve(), 0];
addEventListener("beforeunload", (event) => pending && event.preventDefault());

/** Make a request once every verdict given before it has been saved, or has failed. */
function inTurn(request) {
  pending++;
  const answered = last.then(request).finally(() => pending--);
  last = answered.catch(() => {});
  return answered;
}

async function open(validation) {
  const address = `#/validate/${validation}`;
  if (location.hash === address) dispatchEvent(new HashChangeEvent("hashchange", { oldURL: location.href }));
  else location.hash = address;
}

function drawing() {
  const hint = h("a", { href: "#/search" }, t("validate.hint"));
  if (!Object.keys(state.filters).length) return hint;
  const [size, seed] = Object.entries(typed).map(([name, value]) =>
    input({ type: "number", min: 0, max: 20000, value, oninput: (event) => (typed[name] = event.target.value) }),
  );
  const draw = async () =>
    open((await post("/validation/draw", { filters: state.filters, size: +size.value, seed: +seed.value })).validation);
  const start = button(t("validate.draw"), draw, { class: "primary" });
  return h("div.actions", field(t("validate.size"), size), field(t("validate.seed"), seed), start);
}

export async function validateView(asked) {
  const samples = await get(`/validations?headings=${language}`);
  const sample = samples.find((own) => own.validation === asked) ?? samples[0];
  if (!sample) return h("section.card.verdict", h("p", t("validate.about")), drawing());
  const { validation } = sample;
  const [card, result, latest] = [h("section.card.verdict"), h("div"), latestOnly()];
  /** `row` is the one on screen. Only the user moves off it, so that a key always goes to what they were reading. */
  let [rows, row] = [[], undefined];
  const unsaved = new Set();

  const outcome = (more) => post(`/validation?headings=${language}`, { validation, precision, more });
  const refresh = async () => fill(result, sheet((await latest(outcome(false))).page));
  const next = () => rows.slice(rows.indexOf(row) + 1).find((own) => own.correct === null) ?? [...unsaved][0];

  async function load(more) {
    const found = await inTurn(() => outcome(more));
    latest(Promise.resolve());
    fill(result, sheet(found.page));
    const known = new Map(rows.map((own) => [own.code, own]));
    rows = found.rows.map((own) => known.get(own.code) ?? own);
    go(row ?? next());
  }
  /** The next report is shown at once. A verdict that cannot be saved is asked for again, after the rest. */
  async function judge(correct) {
    const judged = row;
    if (!judged) return;
    judged.correct = correct;
    unsaved.delete(judged);
    go(next());
    try {
      const verdicts = { [judged.code]: correct };
      const { kept } = await inTurn(() => post("/validation/verdicts", { validation, verdicts }));
      if (!kept) {
        toast(note("warning", t("validate.gone")));
        rows = rows.filter((own) => own !== judged);
        go(row);
      }
    } catch (error) {
      judged.correct = null;
      unsaved.add(judged);
      go(row ?? judged);
      throw error;
    } finally {
      if (!pending && !unsaved.has(judged)) refresh();
    }
  }
  function go(to) {
    const at = rows.indexOf((row = to));
    const progress = t("validate.progress", rows.filter((own) => own.correct !== null).length, rows.length);
    const back = button(t("previous"), () => go(rows.at(Math.max(at, 0) - 1)), { disabled: !at, "data-focus": "back" });
    if (!row) return refill(card, h("div.bar", h("h2", progress), h("div.actions", back)));
    const choice = (name, value, key) =>
      button(t(`validate.${name}`), () => judge(value), {
        key,
        class: value !== null && row.correct === value && "primary",
        "data-focus": name,
      });
    const [hit, lang] = [row.stratum === "hit", languageOf(row.text)];
    refill(
      card,
      h("div.bar", h("h2", sample.search), h("span.faint", row.report_id, " ", row.date), h("span.faint.end", progress)),
      h(
        "div.bar",
        badge(hit ? "suspected" : "absent", t(hit ? "validate.yes" : "validate.no")),
        h("b", t("validate.ask")),
        h("div.actions", choice("right", true, "1"), choice("wrong", false, "2"), choice("unsure", null, "3"), back),
      ),
      row.sentence && h("blockquote", { lang }, row.sentence),
      h("div.report", { lang }, row.text),
    );
  }
  async function upload(event) {
    const body = new FormData();
    for (const file of event.target.files) body.append("files", file);
    event.target.value = "";
    open((await inTurn(() => post("/validation/upload", body))).validation);
  }

  const picker = h("input", { type: "file", hidden: true, multiple: true, onchange: upload });
  const save = (format) => () => inTurn(() => download("/validation/download", { validation, precision, format }));
  const names = samples.map((own) => [own.validation, `${own.validation}. ${own.search}`]);
  const margins = [0.1, 0.05, 0.03, 0.02].map((value) => [value, `±${Math.round(value * 100)}%`]);
  const onchange = (event) => ((precision = +event.target.value), refresh());
  const actions = h(
    "div.actions",
    select(names, validation, { onchange: (event) => open(event.target.value), "aria-label": t("validate.sample") }),
    button(t("validate.sheet"), save("xlsx")),
    button(t("validate.upload"), () => picker.click()),
    picker,
    button(t("validate.file"), save("html")),
    select(margins, precision, { onchange, "aria-label": t("validate.precision") }),
    button(t("validate.more"), () => load(true)),
  );
  await load(false);
  const keys = { 1: true, 2: false, 3: null };
  return Object.assign(h("div", h("div.bar", drawing(), actions), card, result), {
    onkey(event) {
      const held = event.repeat || event.ctrlKey || event.metaKey || event.altKey;
      if (keyOf(event) in keys && !held && !event.target.matches("input, select")) judge(keys[keyOf(event)]);
    },
  });
}

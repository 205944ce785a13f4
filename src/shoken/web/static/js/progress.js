// What the page shows while it waits for the server.

import { fill, h } from "./dom.js";
import { t } from "./i18n.js";

const box = document.body.appendChild(h("div.waiting", { hidden: true }));
const [bar, words] = [h("progress"), h("span")];
const waits = new Set();
let timer;

function tick() {
  const [oldest] = waits;
  const seconds = Math.floor((performance.now() - oldest.at) / 1000);
  if (seconds) ask(oldest);
  const { done, total } = oldest;
  if (total) Object.assign(bar, { max: total, value: done });
  else bar.removeAttribute("value");
  const share = total > 0 && ` · ${Math.floor((100 * done) / total)}%`;
  fill(box, bar, fill(words, t("waiting", seconds), share)).hidden = !seconds;
}

/** One question at a time. If it fails, the request itself will say why. */
async function ask(wait) {
  if (wait.asking) return;
  wait.asking = true;
  const { done, total } = await wait.tally().catch(() => ({}));
  Object.assign(wait, { done, total, asking: false });
}

/** Returns what ends the wait. One that lasts a second gets a bar and a clock; `tally()` gives `done` and `total`. */
export function startWaiting(tally) {
  const wait = { at: performance.now(), tally };
  if (waits.add(wait).size === 1) timer = setInterval(tick, 250);
  document.body.classList.add("busy");
  return () => {
    waits.delete(wait);
    if (waits.size) return;
    clearInterval(timer);
    box.hidden = true;
    document.body.classList.remove("busy");
  };
}

// What the page shows while it waits for the server.

import { fill, h } from "./dom.js";
import { t } from "./i18n.js";

const box = document.body.appendChild(h("div.waiting", { hidden: true }));
const [bar, words] = [h("progress"), h("span")];
const starts = new Set();
let timer;

function tick() {
  const [oldest] = starts;
  const seconds = Math.floor((performance.now() - oldest.at) / 1000);
  fill(box, bar, fill(words, t("waiting", seconds))).hidden = !seconds;
}

/** Returns what ends the wait. One that lasts a second gets a bar and a clock. */
export function startWaiting() {
  const start = { at: performance.now() };
  if (starts.add(start).size === 1) timer = setInterval(tick, 250);
  document.body.classList.add("busy");
  return () => {
    starts.delete(start);
    if (starts.size) return;
    clearInterval(timer);
    box.hidden = true;
    document.body.classList.remove("busy");
  };
}

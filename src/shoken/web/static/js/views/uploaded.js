// The list of uploaded reports. It works through them all, to mark those that get no result.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { badge, button } from "../widgets.js";

const BATCH = 50;

/** `work.statuses` grows for as long as the list is on the page, and outlasts it. */
export function uploadedList({ reports, statuses }, open) {
  const entries = reports.map((report, index) =>
    button([h("b", report.id), h("span.faint", report.text.slice(0, 60))], () => open(index), { "aria-pressed": false }),
  );
  const [summary, list] = [h("div.tally"), h("div", entries)];
  const only = button("", () => (only.ariaPressed = list.classList.toggle("only-failed")), { class: "chip" });
  const element = h("section.card.picker", h("h3", t("count.reports", reports.length)), summary, list);
  let marked = 0;

  function mark() {
    for (; marked < statuses.length; marked++) {
      if (statuses[marked] === "ok") continue;
      entries[marked].classList.add("failed");
      entries[marked].firstChild.after(badge("suspected", t(`status.${statuses[marked]}`)));
    }
    const failed = statuses.filter((status) => status !== "ok").length;
    const [value, max] = [marked, reports.length];
    fill(
      summary,
      value < max && h("label.small.faint", h("progress", { value, max }), t("upload.progress", value, max)),
      failed > 0 && fill(only, t("failed", failed)),
    );
  }

  async function check() {
    while (element.isConnected && statuses.length < reports.length) {
      const from = statuses.length;
      const { records } = await post("/structure", { reports: reports.slice(from, from + BATCH) });
      records.forEach(({ status }, index) => (statuses[from + index] = status));
      mark();
    }
  }

  mark();
  const choose = (at) => entries.forEach((entry, index) => (entry.ariaPressed = index === at));
  return Object.assign(element, { check, choose });
}

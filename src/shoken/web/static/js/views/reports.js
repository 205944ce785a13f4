// The stored reports, by how far they have been reviewed.

import { get, post } from "../api.js";
import { h, latestOnly, refill } from "../dom.js";
import { t } from "../i18n.js";
import { entryOf, state } from "../state.js";
import { PAGE, badge, empty, input, pager, reportLink, table, tabs } from "../widgets.js";

const asked = { review: null, report_id: null, offset: 0 };

const COLUMNS = [
  ["report", reportLink],
  ["date", (row) => row.date],
  ["patient", (row) => row.patient_id],
  ["facility", (row) => row.facility],
  ["modality", (row) => row.modality],
  ["text", (row) => [row.status !== "ok" && badge("suspected", t(`status.${row.status}`)), row.preview]],
  ["review", (row) => row.review !== "uncorrected" && badge(row.review, t(`review.${row.review}`))],
  ["author", (row) => row.author],
];

export async function reportsView() {
  const latest = latestOnly();
  const [choices, list] = [h("div"), h("section.card")];
  const { reports, corrected, stale } = await get("/overview");
  const counts = new Map([
    [null, reports],
    ["uncorrected", reports - corrected - stale],
    ["corrected", corrected],
    ["stale", stale],
  ]);

  async function show(change) {
    const rows = await latest(post("/reports/list", { ...Object.assign(asked, change), limit: PAGE }));
    state.queue = { from: "#/reports", entries: rows.map(entryOf) };
    const options = [...counts].map(([review, count]) => [
      review,
      [t(`review.${review ?? "all"}`), h("small", t("number", count))],
    ]);
    refill(
      choices,
      tabs(options, asked.review, (review) => show({ review, offset: 0 })),
    );
    const total = asked.report_id ? null : counts.get(asked.review);
    refill(
      list,
      rows.length ? table(COLUMNS, rows) : empty(t("reports.none")),
      pager(asked.offset, rows.length, total, (offset) => show({ offset })),
    );
  }

  await show();
  const oninput = (event) => show({ report_id: event.target.value.trim() || null, offset: 0 });
  const lookup = input({
    type: "search",
    value: asked.report_id,
    placeholder: t("column.report"),
    "aria-label": t("column.report"),
    oninput,
  });
  const command = `shoken train structurer "${state.about.database}" --from shipped -o my-model`;
  const training = corrected + stale > 0 && h("p.training", h("span", t("training")), h("code", command));
  return h("div", h("div.bar", choices, h("div.actions", lookup)), list, training);
}

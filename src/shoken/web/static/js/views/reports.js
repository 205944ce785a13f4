// The stored reports, by how far they have been reviewed.

import { get, post } from "../api.js";
import { fill, h, latestOnly, refill, whenTyped } from "../dom.js";
import { labelName, t } from "../i18n.js";
import { entryOf, remember, state } from "../state.js";
import { PAGE, badge, empty, errorNote, field, input, pager, reportLink, select, table, tabs, valuesOf } from "../widgets.js";

const asked = { review: null, filters: {}, offset: 0 };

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

function controls(overview) {
  const text = (name, title) => field(title, input({ name, type: "search", value: asked.filters[name] }));
  const choice = (name, options) =>
    options.length > 0 &&
    field(t(`filter.${name}`), select([["", t("all")], ...options], asked.filters[name], { name }));
  const own = (values, show = String) => values.map((value) => [value, show(value)]);
  return [
    text("report_id", t("column.report")),
    ...["patient", "since", "until"].map((name) => text(name, t(`filter.${name}`))),
    text("text", t("filter.report_text")),
    text("author", t("column.author")),
    choice("facility", own(overview.facilities)),
    choice("modality", own(overview.modalities)),
    choice("label", own(overview.labels, labelName)),
    choice(
      "result",
      own(["true", "false"], (value) => t(`result.${value}`)),
    ),
  ];
}

export async function reportsView() {
  const latest = latestOnly();
  const [choices, list] = [h("div.bar"), h("section.card")];
  const [overview, { reports: earlier }] = await Promise.all([get("/overview"), remember()]);
  const { corrected, stale } = overview;
  Object.assign(asked, earlier);

  async function show(change) {
    const { review, filters, offset } = Object.assign(asked, change);
    const load = (page) => post("/reports/list", { ...filters, review, ...page });
    try {
      const [rows, counts] = await latest(
        Promise.all([load({ offset, limit: PAGE }), post("/reports/count", filters), remember({ reports: asked })]),
      );
      const count = (review) => counts[review] ?? Object.values(counts).reduce((sum, own) => sum + own);
      const total = count(review);
      // Reviewing empties the list of those that are not reviewed.
      if (offset && offset >= total) return show({ offset: Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE });
      state.queue = { from: "#/reports", entries: rows.map(entryOf), offset, total, load };
      const options = [null, "uncorrected", "corrected", "stale"].map((own) => [
        own,
        [t(`review.${own ?? "all"}`), h("small", t("number", count(own)))],
      ]);
      refill(
        choices,
        tabs(options, review, (review) => show({ review, offset: 0 })),
      );
      refill(
        list,
        rows.length ? table(COLUMNS, rows) : empty(t("reports.none")),
        pager(offset, rows.length, total, async (offset) => (await show({ offset }), scrollTo(0, 0))),
      );
    } catch (error) {
      if (error.code === "token") throw error;
      fill(list, errorNote(error));
    }
  }

  const filter = () => show({ filters: valuesOf(form), offset: 0 });
  const form = h("form.card.options.filters", whenTyped(filter), controls(overview));
  await show();
  const command = `shoken train structurer "${state.about.database}" --from shipped -o my-model`;
  const training = corrected + stale > 0 && h("p.training", h("span", t("training")), h("code", command));
  return h("div", form, choices, list, training);
}

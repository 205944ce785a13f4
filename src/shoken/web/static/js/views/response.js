// RECIST 1.1: every patient in a waterfall and a spider plot, and one patient's studies and targets.

import { download, post } from "../api.js";
import { fill, h, svg } from "../dom.js";
import { millimetres, t } from "../i18n.js";
import { button, downloads, empty, reportLink, table } from "../widgets.js";

const [WIDTH, HEIGHT, LEFT] = [900, 220, 50];
const COLOURS = { CR: 4, PR: 1, SD: 2, PD: 5 };
const colour = (row) => `colour-${COLOURS[row.response] ?? 6}`;
const whose = (row) => JSON.stringify([row.facility, row.patient_id]);
const percent = (value) => (value == null ? "" : `${value > 0 ? "+" : ""}${value}%`);
const y = (value) => 10 + ((100 - Math.min(value, 100)) / 200) * (HEIGHT - 40);
const listed = (lesions) => lesions.map((x) => `${x.text} ${millimetres(x.size_mm)}`).join(", ");
const STUDIES = [
  ["report", reportLink],
  ["date", (r) => r.date],
  ["targets", (r) => r.targets.map((x) => x.size_mm ?? "?").join(" + ")],
  ["sum", (r) => millimetres(r.sum_mm)],
  ["baseline", (r) => percent(r.from_baseline_percent)],
  ["nadir", (r) => percent(r.from_nadir_percent)],
  ["response", (r) => r.response !== "baseline" && h("b", r.response)],
  ["rule", (r) => t(`recist.${r.reason}`)],
  ["stated", (r) => r.stated],
  ["new", (r) => listed(r.new_lesions)],
  ["equivocal", (r) => listed(r.equivocal)],
];
let chosen;

function plot(name, marks) {
  const rule = (value) => [
    svg("line", { x1: LEFT, x2: WIDTH, y1: y(value), y2: y(value) }),
    svg("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, percent(value)),
  ];
  const attributes = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": t(name) };
  return h("section.card", h("h3", t(name)), svg("svg.chart", attributes, svg("g.axes", [100, 20, 0, -30, -100].map(rule)), marks));
}

function plots(patients, open) {
  const sized = patients.map((rows) => rows.filter((r) => r.from_baseline_percent != null)).filter((rows) => rows[1]);
  const mark = (row, ...shapes) =>
    svg("g.curve", { class: `${colour(row)} ${whose(row) === chosen ? "chosen" : ""}`, onclick: () => open(whose(row)) },
      svg("title", `${row.patient_id} ${row.response} ${percent(row.from_baseline_percent)}`), shapes);
  const bests = sized
    .map((rows) => rows.slice(1).reduce((a, b) => (b.from_baseline_percent < a.from_baseline_percent ? b : a)))
    .sort((a, b) => b.from_baseline_percent - a.from_baseline_percent);
  const step = Math.min(60, (WIDTH - LEFT) / bests.length);
  const bars = bests.map((row, at) => {
    const end = y(row.from_baseline_percent);
    return mark(row, svg("rect", { x: LEFT + at * step, width: step * 0.85, y: Math.min(end, y(0)), height: Math.abs(end - y(0)) || 1 }));
  });
  const weeks = (rows, row) => (new Date(row.date) - new Date(rows[0].date)) / 6048e5;
  const span = sized.reduce((most, rows) => Math.max(most, weeks(rows, rows.at(-1))), 1);
  const x = (week) => LEFT + (week / span) * (WIDTH - LEFT - 30);
  const lines = sized.map((rows) =>
    mark(rows.at(-1), svg("polyline", { points: rows.map((r) => `${x(weeks(rows, r))},${y(r.from_baseline_percent)}`).join(" ") })));
  const ticks = [0, span / 2, span].map((week) =>
    svg("text", { x: x(week), y: HEIGHT - 8, "text-anchor": "middle" }, t("response.weeks", Math.round(week))));
  return sized.length > 0 && [plot("response.waterfall", bars), plot("response.spider", [svg("g.axes", ticks), lines])];
}

export async function responseView() {
  const patients = Map.groupBy(await post("/response", {}), whose);
  if (!patients.size) return h("section.card", empty(t("response.none")));
  const view = h("div.beside");
  async function open(key) {
    const rows = patients.get(key);
    const patient = { patient: rows[0].patient_id, facility: rows[0].facility };
    const { lesions } = await post("/timeline", patient);
    chosen = key;
    async function save(numbers) {
      const own = await post("/response/targets", { ...patient, lesions: numbers });
      if (own.length) patients.set(key, own);
      await open(key);
    }
    const box = ({ lesion, site_text, finding }) =>
      h("label", h("input", { type: "checkbox", value: lesion, checked: rows[0].targets.some((x) => x.lesion === lesion) }),
        ` ${lesion}. ${site_text ?? ""} ${finding}`);
    const boxes = h("div.actions", lesions.filter(({ points }) => points.some((p) => p.size_mm)).map(box));
    const ticked = () => [...boxes.querySelectorAll(":checked")].map((own) => Number(own.value));
    const entry = ([own, studies]) =>
      button([h("b", studies[0].patient_id), h("span.faint", studies[1] && studies.at(-1).response)], () => open(own), { "aria-pressed": own === key });
    fill(
      view,
      h("div", h("section.card.picker", h("div", [...patients].map(entry)))),
      h("div.patient-pane",
        h("div.bar", h("h2", t("patient.id", patient.patient)), h("span.faint", t("oncology.check")),
          downloads((format) => download("/response/download", { format }))),
        h("section.card", table(STUDIES, rows)),
        h("section.card.options", h("b", t(`targets.${rows[0].targets_by}`)), boxes, button(t("targets.save"), () => save(ticked())),
          rows[0].targets_by === "person" && button(t("targets.forget"), () => save(null))),
        plots([...patients.values()], open)),
    );
  }
  await open(patients.has(chosen) ? chosen : patients.keys().next().value);
  return view;
}

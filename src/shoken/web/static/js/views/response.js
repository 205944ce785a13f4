// RECIST 1.1: every patient in a waterfall and a spider plot, and one patient's studies and targets.

import { download, post } from "../api.js";
import { fill, h, svg } from "../dom.js";
import { millimetres, t } from "../i18n.js";
import { button, downloads, empty, field, reportLink, select, table } from "../widgets.js";

const whose = (row) => JSON.stringify([row.facility ?? "", row.patient_id]);
const percent = (value) => (value == null ? "" : `${value > 0 ? "+" : ""}${value}%`);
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

function plots(drawn, open) {
  function draw([name, attributes, inside], more) {
    const own = "data-patient" in attributes && whose({ facility: attributes["data-facility"], patient_id: attributes["data-patient"] });
    const mark = own && { class: own === chosen ? "course chosen" : "course", onclick: () => open(own) };
    return svg(name, { ...attributes, ...mark, ...more }, Array.isArray(inside) ? inside.map((shape) => draw(shape)) : inside);
  }
  return Object.entries(drawn).map(([name, shape]) => {
    const title = t(`response.${name}`);
    return h("section.card", h("h3", title), draw(shape, { class: "chart", role: "img", "aria-label": title }));
  });
}

export async function responseView() {
  const patients = Map.groupBy(await post("/response", {}), whose);
  if (!patients.size) return h("section.card", empty(t("response.none")));
  const view = h("div.beside");
  let drawn = await post("/response/plots", {});
  async function open(key) {
    const rows = patients.get(key);
    const patient = { patient: rows[0].patient_id, facility: rows[0].facility };
    const { lesions } = await post("/timeline", patient);
    chosen = key;
    async function save(numbers, baseline) {
      const own = await post("/response/targets", { ...patient, lesions: numbers, baseline });
      if (own.length) patients.set(key, own);
      drawn = await post("/response/plots", {});
      await open(key);
    }
    const box = ({ lesion, site_text, finding }) =>
      h("label", h("input", { type: "checkbox", value: lesion, checked: rows[0].targets.some((x) => x.lesion === lesion) }),
        ` ${lesion}. ${site_text ?? ""} ${finding}`);
    const boxes = h("div.actions", lesions.filter(({ points }) => points.some((p) => p.size_mm)).map(box));
    const ticked = () => [...boxes.querySelectorAll(":checked")].map((own) => Number(own.value));
    const studies = new Map(lesions.flatMap(({ points }) => points.map((p) => [p.report_id, p.date])));
    const dates = [...studies].sort((a, b) => a[1].localeCompare(b[1]));
    const onchange = (event) => save(rows[0].targets_by === "person" ? ticked() : null, event.target.value);
    const baseline = select(dates, rows[0].report_id, { onchange });
    const entry = ([own, studies]) =>
      button([h("b", studies[0].patient_id), h("span.faint", studies[1] && studies.at(-1).response)], () => open(own), { "aria-pressed": own === key });
    fill(
      view,
      h("div", h("section.card.picker", h("div", [...patients].map(entry)))),
      h("div.patient-pane",
        h("div.bar", h("h2", t("patient.id", patient.patient)), h("span.faint", t("oncology.check")),
          downloads((format) => download("/response/download", { format }))),
        h("section.card", table(STUDIES, rows)),
        h("section.card.options", h("b", t(`targets.${rows[0].targets_by}`)), boxes, field(t("recist.baseline"), baseline),
          button(t("targets.save"), () => save(ticked(), baseline.value)),
          button(t("targets.forget"), () => save(null))),
        plots(drawn, open)),
    );
  }
  await open(patients.has(chosen) ? chosen : patients.keys().next().value);
  return view;
}

// A patient's lesions over time.

import { download, get, post } from "../api.js";
import { fill, h, latestOnly, refill, reveal } from "../dom.js";
import { millimetres, t } from "../i18n.js";
import { sentence } from "../report/sentence.js";
import { addedName, entryOf, reportAddress, state } from "../state.js";
import { PAGE, badge, button, downloads, empty, field, input, note, reportLink, select, table } from "../widgets.js";
import { chart, colourOf } from "./chart.js";

/** Outlasts a change of view. */
const held = { patient: null, starting: "", lesion: null };

function hold({ patient_id, facility = null }) {
  if (held.patient?.patient !== patient_id || held.patient.facility !== facility) held.lesion = null;
  held.patient = { patient: patient_id, facility };
}

export function timelineLink(row) {
  return h(
    "a",
    { href: row.report_key ? `#/timeline/${row.report_key}` : "#/timeline", onclick: () => hold(row) },
    row.patient_id,
  );
}

const statusBadge = (status) => badge(status, t(`lesion.${status}`));
const nameOf = (lesion) => [
  h("span.number", { class: colourOf(lesion) }, lesion.lesion),
  h("span.site", lesion.site_text),
  h("b", lesion.finding),
];

/** A row for each lesion and a column for each day with a study. */
function grid(lesions, studies, chosen, choose) {
  const days = [...new Map(studies.map((study) => [study.date, study])).values()];
  const heading = (study) =>
    h("th", h("a", { href: reportAddress(entryOf(study)) }, study.date), h("small", study.modality));
  function cell(lesion, { date }) {
    const point = (point) => {
      const status = (point.status !== "seen" || point.size_mm == null) && statusBadge(point.status);
      return h(
        "a",
        { href: reportAddress(entryOf(point)), title: point.sentence },
        h("b", millimetres(point.size_mm)),
        status,
      );
    };
    const silent = lesion.not_mentioned.includes(date) && h("small.faint", t("lesion.not_mentioned"));
    return h("td", lesion.points.filter((own) => own.date === date).map(point), silent);
  }
  function row(lesion) {
    const more = [
      addedName(lesion),
      lesion.doubling_days && t("doubling", Math.round(lesion.doubling_days)),
      lesion.ambiguous && t("candidates", lesion.candidates.join(", ")),
      lesion.status === "not_assessable" && t("lesion.not_assessable"),
      lesion.status === "resected" && t("lesion.resected"),
    ];
    const name = [h("span.name", nameOf(lesion)), h("small.faint", more.filter(Boolean).join(" · "))];
    const attributes = { "aria-pressed": lesion === chosen, "data-focus": `lesion-${lesion.lesion}` };
    return h(
      "tr",
      { class: lesion === chosen && "chosen" },
      h(
        "th",
        button(name, () => choose(lesion), attributes),
      ),
      days.map((day) => cell(lesion, day)),
    );
  }
  return h(
    "div.scroll",
    h("table.grid", h("thead", h("tr", h("th", t("column.lesion")), days.map(heading))), h("tbody", lesions.map(row))),
  );
}

const POINTS = [
  ["report", reportLink],
  ["date", (p) => p.date],
  ["size", (p) => millimetres(p.size_mm)],
  ["change", (p) => statusBadge(p.status)],
  ["sentence", sentence],
];

/** Joining the chosen lesion to another, and splitting it. */
function linkControls(patient, lesions, chosen, redraw) {
  async function decide(action, body) {
    await post(`/timeline/${action}`, { ...patient, ...body });
    if (body.second) held.lesion = Math.min(body.first, body.second);
    await redraw();
  }
  function choice(action, options, body) {
    const control = select([["", ""], ...options], "", { required: true });
    const onsubmit = (event) => (event.preventDefault(), decide(action, body(control.value)));
    const confirm = h("button", { type: "submit" }, t("followup.confirm"));
    return options.length > 0 && h("form.decision", { onsubmit }, field(t(`links.${action}`), control), confirm);
  }
  const others = lesions
    .filter((own) => own !== chosen)
    .map((own) => [own.lesion, [`${own.lesion}.`, own.site_text, own.finding].filter(Boolean).join(" ")]);
  const later = chosen.points.slice(1).map((point) => [point.date, point.date]);
  return h(
    "div.decision.links",
    choice("join", others, (second) => ({ first: chosen.lesion, second: Number(second) })),
    choice("split", later, (at) => ({ lesion: chosen.lesion, at })),
    lesions.some((own) => own.corrected) && button(t("links.forget"), () => decide("forget", {})),
    h("p.faint", t("links.notice")),
  );
}

function patientPane(patient, { lesions, studies }, redraw) {
  const dated = studies.filter((study) => study.date);
  const [plot, rows, detail] = [h("div"), h("section.card"), h("section.card")];
  function choose(chosen) {
    held.lesion = chosen.lesion;
    state.queue = { from: "#/timeline", entries: chosen.points.map(entryOf) };
    fill(plot, chart(lesions, dated, chosen));
    const left = rows.firstChild?.scrollLeft;
    refill(rows, grid(lesions, dated, chosen, choose));
    rows.firstChild.scrollLeft = left;
    fill(detail, h("h3.name", nameOf(chosen)), table(POINTS, chosen.points));
    detail.append(linkControls(patient, lesions, chosen, redraw));
  }
  if (lesions.length)
    choose(
      lesions.find(({ lesion }) => lesion === held.lesion) ??
        lesions.find(({ trend }) => trend === "grown") ??
        lesions[0],
    );
  const facts = [patient.facility, t("count.reports", studies.length), t("count.lesions", lesions.length)].map(
    (fact) => fact && h("span.fact", fact),
  );
  const save = lesions.length > 0 && downloads((format) => download("/timeline/download", { ...patient, format }));
  return [
    h("div.bar", h("h2", t("patient.id", patient.patient), facts), h("div.actions", save)),
    dated.length < studies.length && note("info", t("left.without_date", studies.length - dated.length)),
    lesions.length ? [plot, rows, detail] : h("section.card", empty(t("lesions.none"))),
  ];
}

/** `key` names one of the patient's reports, which keeps the patient's id out of the address. */
export async function timelineView(key) {
  const [latestList, latestPatient] = [latestOnly(), latestOnly()];
  const [list, pane] = [h("div"), h("div.patient-pane")];
  let patients = [];

  function drawList() {
    const entry = (row, index) => {
      const chosen = row.patient_id === held.patient?.patient && row.facility === held.patient.facility;
      const about = [row.facility, t("count.reports", row.reports), row.last_date].filter(Boolean).join(" · ");
      const onclick = () => (hold(row), history.replaceState(null, "", "#/timeline"), open().then(() => reveal(pane)));
      return button([h("b", row.patient_id), h("span.faint", about)], onclick, {
        "aria-pressed": chosen,
        "data-focus": index,
      });
    };
    refill(
      list,
      patients.length ? patients.map(entry) : empty(t("patients.none")),
      patients.length === PAGE && empty(t("patients.more")),
    );
  }

  async function find(starting) {
    held.starting = starting;
    patients = await latestList(post("/patients", { starting, limit: PAGE }));
    drawList();
  }

  async function open() {
    const { patient } = held;
    drawList();
    fill(pane, patientPane(patient, await latestPatient(post("/timeline", patient)), open));
  }

  const { record } = key ? await get(`/reports/${key}`) : {};
  if (record?.patient_id) hold(record);
  await find(held.starting);
  if (!held.patient && patients.length) hold(patients[0]);
  if (held.patient) await open();
  const lookup = input({
    type: "search",
    value: held.starting,
    placeholder: t("filter.patient"),
    "aria-label": t("filter.patient"),
    oninput: (event) => find(event.target.value.trim()),
  });
  return h("div.beside", h("div", h("section.card.picker", lookup, list)), pane);
}

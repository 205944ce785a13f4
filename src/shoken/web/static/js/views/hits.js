// What a search found.

import { h } from "../dom.js";
import { millimetres, t } from "../i18n.js";
import { certaintyBadge, changeBadge, sizeOf } from "../report/findings.js";
import { languageOf, sentence } from "../report/sentence.js";
import { addedName, conceptName, scoreName } from "../state.js";
import { badge, button, empty, note, reportLink, table } from "../widgets.js";
import { timelineLink } from "./timeline.js";

function finding(row) {
  if (!row.finding) return row.advice ? badge("advice", t("type.advice")) : badge("absent", t("hit.text"));
  const own = { lang: languageOf(row.sentence) };
  const corrected = row.model === "correction" && badge("corrected", t("review.corrected"));
  const diagnoses = row.diagnoses?.replace(
    / \((suspected|absent|no_other)\)/g,
    (_, certainty) => ` (${t(`certainty.${certainty}`)})`,
  );
  const scores = row.scores?.replace(/([^:; ][^:;]*):([^;]*)/g, (_, name, value) => scoreName(name, value));
  const more = [addedName(row), !row.matched && diagnoses, row.number != null && scores].filter(Boolean).join(" · ");
  return [
    h(
      "span.name",
      h("span.site", own, row.site_text),
      h("b", own, row.finding),
      row.matched && h("b", own, `→ ${row.matched}`),
      certaintyBadge(row.certainty),
      corrected,
    ),
    more && h("small.faint", more),
  ];
}

const [report, date, facility] = [
  ["report", reportLink],
  ["date", (row) => row.date],
  ["facility", (row) => row.facility],
];
const patient = ["patient", (row) => row.patient_id && timelineLink(row)];
const totals = [
  ["findings", (row) => t("number", row.findings)],
  ["largest", (row) => millimetres(row.largest_mm)],
];
const advice = (row) => row.advice && h("small.faint", badge("advice", t("type.advice")), row.advice);
const COLUMNS = {
  finding: [
    report,
    date,
    patient,
    facility,
    ["finding", finding],
    ["size", sizeOf],
    ["change", (row) => changeBadge(row.change)],
    ["sentence", (row) => [sentence(row.matched ? { ...row, finding: row.matched } : row), advice(row)]],
  ],
  report: [report, date, patient, facility, ...totals],
  patient: [
    patient,
    facility,
    ["reports", (row) => t("number", row.reports)],
    ...totals,
    ["first", (row) => row.first_date],
    ["last", (row) => row.last_date],
  ],
};

export const hits = (rows, by) => (rows.length ? table(COLUMNS[by ?? "finding"], rows) : empty(t("search.none")));

export const counts = (found) =>
  h(
    "h2.counts",
    ["findings", "reports", "patients"].map((name) => h("span", t(`count.${name}`, found[name]))),
  );

/** What was left out, and how each term was read. */
export function notes(found, leftOut, replaceTerm, listLeftOut) {
  const several = new Set(found.terms.map(({ field }) => field)).size < found.terms.length;
  const reading = ({ text, concept, site, side, characteristics }) => {
    const parts = [side && t(`side.${side}`), ...[site, ...characteristics, concept].map(conceptName)].filter(Boolean);
    return (several || parts.join(" · ") !== text) && t("term.read", text, parts.join(" · "));
  };
  const unknown = (term) => {
    const others = found.terms.filter(({ field }) => field === term.field);
    const using = (name) => others.map((other) => (other === term ? name : other.text));
    const close = term.close.map((name) => button(name, () => replaceTerm(term.field, using(name)), { class: "chip" }));
    return note(
      "warning",
      h("span", t("term.unknown", term.text)),
      close.length > 0 && [h("span", t("term.close")), close],
    );
  };
  const chip = (name, kind) => button(t(name), () => listLeftOut(kind), { class: "chip" });
  const read = found.terms
    .filter((term) => term.known && term.field !== "label")
    .map(reading)
    .filter(Boolean);
  return [
    read.length > 0 &&
      h(
        "p.faint.small.reading",
        read.map((text) => h("span", text)),
      ),
    found.terms.filter((term) => !term.known).map(unknown),
    found.unknown_patients.length > 0 && note("warning", t("left.patients", found.unknown_patients.join(", "))),
    leftOut
      ? note("warning", t(`listed.${leftOut}`), chip("left.back", null))
      : ["size", "site", "date"].map(
          (kind) =>
            found[`without_${kind}`] > 0 &&
            note("info", h("span", t(`left.without_${kind}`, found[`without_${kind}`])), chip("left.list", kind)),
        ),
    ["unlabelled", "untraceable", "text_only"].map(
      (name) => found[name] > 0 && note("info", t(`left.${name}`, found[name])),
    ),
  ];
}

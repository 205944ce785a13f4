// A record to read: its text beside its findings and labels. Choosing on one side lights up the other.

import { h, refill } from "../dom.js";
import { has, t } from "../i18n.js";
import { reasonName } from "../state.js";
import { note, technical } from "../widgets.js";
import { entitiesOf, findingList, revealFinding } from "./findings.js";
import { labelList } from "./labels.js";
import { marksOf } from "./marks.js";
import { createText, legend } from "./text.js";

export const facts = (record) =>
  [record.patient_id && t("patient.id", record.patient_id), record.date, record.modality, record.facility].map(
    (fact) => fact && h("span.fact", fact),
  );

export function statusNote({ status, reason }) {
  if (status === "ok") return false;
  const worded = reasonName(reason);
  const why = has(`help.${status}`) && [h("span", worded ?? t(`help.${status}`)), !worded && technical(reason)];
  return note("warning", h("b", t(`status.${status}`)), why);
}

/** The lesion that holds the entity which starts at this offset. */
export const lesionAt = (record, offset) =>
  record.lesions?.find((lesion) => entitiesOf(record, lesion).some((i) => record.entities[i].start === offset));

/** The marks of a lesion, and the links between them. */
export function lighting(record, lesion, marks) {
  const starts = lesion ? entitiesOf(record, lesion).map((i) => record.entities[i].start) : [];
  const lit = marks.filter(({ start }) => starts.includes(start));
  const links = lit.flatMap(({ id, targets }) =>
    targets.filter((to) => lit.some((mark) => mark.id === to)).map((to) => [id, to]),
  );
  return { lit, links };
}

/** `number` is that of the lesion to start at; otherwise the first that is not denied. */
export function reader(record, labelNames, number) {
  const marks = marksOf(record);
  const side = h("div.side");
  const text = createText(
    record,
    (picked, dragged) => dragged || choose(picked && lesionAt(record, picked.start), side),
  );

  /** `span` is a stretch to show as well. */
  function choose(lesion, other, span) {
    const { lit, links } = lighting(record, lesion, marks);
    text.show({ marks, links, span, classOf: (mark) => (lit.includes(mark) ? "lit" : "") });
    const onchoose = (next) => choose(next === lesion ? null : next, text);
    refill(side, statusNote(record) || findingList(record, lesion, onchoose));
    if (other === text) text.reveal();
    if (other) revealFinding(side);
  }

  const lesions = record.lesions ?? [];
  choose(
    lesions.find((lesion) => lesion.number === number) ??
      lesions.find(({ certainty }) => ["present", "suspected"].includes(certainty)),
  );
  const showEvidence = (span) => choose(lesionAt(record, span.start) ?? lesions[span.lesion - 1], text, span);
  const element = h(
    "div.report",
    h("div", h("section.card.text", text.element, legend()), labelList(record, labelNames, showEvidence)),
    side,
  );
  element.reveal = () => (text.reveal(), revealFinding(side));
  return element;
}

// A report's entities and remarks as one list in text order: { id, label, start, end, sign, targets }.
// Offsets count code points, and targets are ids. No function here changes its arguments.

import { state } from "../state.js";

export const CERTAINTIES = { "-": "absent", "?": "suspected" };
const SENTENCE_END = /[。｡！？\n]/;

export const isRemark = (label) => state.about.remarks.includes(label);
export const isSigned = (label) => state.about.signed.includes(label);
export const classOf = (mark) => `${mark.label} ${CERTAINTIES[mark.sign] ?? ""}`;
const inOrder = (marks) => [...marks].sort((a, b) => a.start - b.start);
const mayPoint = (from, to) => state.about.links.some(([a, b]) => a === from.label && b === to.label);

export function marksOf({ entities = [], relations = [], remarks = [] }) {
  const marks = [...entities, ...remarks].map(({ label, start, end, factuality, hedged, about }, id) => {
    const sign = !factuality ? "" : factuality === "negative" ? "-" : hedged ? "?" : "+";
    return { id, label, start, end, sign, targets: [...(about ?? [])] };
  });
  for (const [subject, target] of relations) marks[subject].targets.push(target);
  return inOrder(marks);
}

export function annotationOf(marks) {
  const entities = marks.filter((mark) => !isRemark(mark.label));
  const indices = new Map(entities.map((mark, index) => [mark.id, index]));
  const targets = (mark) => mark.targets.map((id) => indices.get(id));
  const span = ({ label, start, end }) => ({ label, start, end });
  const sign = (mark) =>
    mark.sign && { factuality: mark.sign === "-" ? "negative" : "positive", hedged: mark.sign === "?" };
  return {
    entities: entities.map((mark) => ({ ...span(mark), ...sign(mark) })),
    relations: entities.flatMap((mark, index) => targets(mark).map((target) => [index, target])),
    remarks: marks.filter((mark) => isRemark(mark.label)).map((mark) => ({ ...span(mark), about: targets(mark) })),
  };
}

/** The mark and everything that its links lead to. */
export function reachedFrom(marks, mark) {
  const reached = new Set([mark]);
  for (const { targets } of reached) for (const id of targets) reached.add(marks.find((other) => other.id === id));
  return [...reached];
}

/** The attributes that lead to no finding. The schema has no place for them. */
export const orphans = (marks) =>
  marks.filter((mark) => !isRemark(mark.label) && !reachedFrom(marks, mark).some(({ label }) => label === "finding"));

/** The two as [subject, target], whichever way round they can be linked, or null. */
export function orient(marks, first, second) {
  if (second.targets.includes(first.id)) return [second, first];
  const allowed = ([from, to]) => mayPoint(from, to) && !reachedFrom(marks, to).includes(from);
  return (
    [
      [first, second],
      [second, first],
    ].find(allowed) ?? null
  );
}

export const changed = (marks, mark, change) =>
  inOrder(marks.map((other) => (other === mark ? { ...mark, ...change } : other)));

/** Without the links that the schema does not allow, or that lead nowhere. */
function pruned(marks) {
  const byId = new Map(marks.map((mark) => [mark.id, mark]));
  return marks.map((mark) => ({
    ...mark,
    targets: mark.targets.filter((id) => byId.has(id) && mayPoint(mark, byId.get(id))),
  }));
}

export const without = (marks, gone) => pruned(marks.filter((mark) => !gone.includes(mark)));

/** With a mark on this stretch. It replaces those that it overlaps, and keeps the links of one of them. */
export function withMark(marks, { start, end }, label, draft) {
  const covered = marks.filter((mark) => mark.start < end && start < mark.end);
  const old = covered.find((mark) => mark.label === label) ?? covered[0];
  const id = old?.id ?? marks.reduce((most, mark) => Math.max(most, mark.id), -1) + 1;
  const sign = isSigned(label) ? old?.sign || "+" : "";
  const all = pruned(
    inOrder([
      ...marks.filter((mark) => !covered.includes(mark)),
      { id, label, start, end, sign, targets: old?.targets ?? [] },
    ]),
  );
  const made = all.find((mark) => mark.id === id);
  // The new mark gets a link, and so does a loose attribute that was waiting for it.
  return all.map((mark) => {
    const loose = !mark.targets.length && (mark === made || !isRemark(mark.label));
    const target = loose && nearestTarget(all, mark, draft);
    return target && [mark, target].includes(made) ? { ...mark, targets: [target.id] } : mark;
  });
}

/** A first guess: the nearest in its sentence. A diagnosis or advice often has a sentence to itself, after its finding. */
function nearestTarget(marks, mark, draft) {
  const candidates = marks.filter(
    (other) => other.label !== "segment" && mayPoint(mark, other) && draft.inOneSection(mark, other),
  );
  const between = (other) =>
    draft.textOf({ start: Math.min(mark.end, other.end), end: Math.max(mark.start, other.start) });
  const before = candidates.findLast((other) => other.start < mark.start);
  const near = [candidates.find((other) => other.start > mark.start), before].filter(
    (other) => other && !SENTENCE_END.test(between(other)),
  );
  return (
    near.sort((a, b) => between(a).length - between(b).length)[0] ??
    (["diagnosis", "advice"].includes(mark.label) ? before : null)
  );
}

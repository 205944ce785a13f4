// A correction while it is being made: its marks and labels, the selection, and the way back.

import {
  annotationOf,
  changed,
  isSigned,
  marksOf,
  orient,
  orphans,
  withMark,
  without,
} from "./marks.js";

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Draft {
  /** The selected stretch of text: a mark if one lies exactly there. */
  span = null;
  /** The id of the mark that a link is being made from. */
  linking = null;
  adding = false;
  past = [];
  future = [];

  constructor({ record, revision }) {
    Object.assign(this, { id: record.id, revision, text: record.text, characters: [...record.text] });
    this.sections = record.sections ?? [];
    this.history = this.sections.filter((section) => section.label === "history");
    /** `labels` is null for as long as they follow the marks. */
    const labels = record.labels_by === "correction" ? record.certainty : null;
    this.now = this.first = { marks: marksOf(record), labels };
  }

  get marks() {
    return this.now.marks;
  }
  get mark() {
    return this.marks.find(({ start, end }) => start === this.span?.start && end === this.span.end);
  }
  get source() {
    return this.marks.find(({ id }) => id === this.linking);
  }
  get orphans() {
    return orphans(this.marks);
  }
  get marksChanged() {
    return !same(annotationOf(this.marks), annotationOf(this.first.marks));
  }
  get labelsChanged() {
    return !same(this.now.labels, this.first.labels);
  }
  get changed() {
    return this.labelsChanged || this.marksChanged;
  }
  /** Nothing in the history is a finding. */
  get markable() {
    return !!this.span && !!this.textOf(this.span).trim() && !this.inHistory(this.span) && this.inOneSection(this.span);
  }

  textOf({ start, end }) {
    return this.characters.slice(start, end).join("");
  }
  inHistory({ start, end }) {
    return this.history.some((section) => section.start < end && start < section.end);
  }
  /** The model reads each section alone, so no mark or link may reach into another. */
  inOneSection(...spans) {
    const sectionAt = (offset) => this.sections.findLastIndex(({ start }) => start <= offset);
    return new Set(spans.flatMap(({ start, end }) => [start, end - 1]).map(sectionAt)).size === 1;
  }
  canLink(mark) {
    return this.inOneSection(this.source, mark) && !!orient(this.marks, this.source, mark);
  }
  markAt(offset) {
    return this.marks.find(({ start, end }) => start <= offset && offset < end);
  }

  /** Only what was changed is vouched for; with no change, the marks are confirmed. `whole` gives both parts. */
  correction(whole) {
    const labels = whole || this.labelsChanged;
    return {
      annotation: whole || this.marksChanged || !this.changed ? annotationOf(this.marks) : null,
      labels: labels ? this.now.labels : null,
      release_labels: labels && !this.now.labels,
    };
  }

  commit(change) {
    this.past.push(this.now);
    [this.now, this.future, this.linking] = [{ ...this.now, ...change }, [], null];
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.now);
    [this.now, this.linking] = [from.pop(), null];
  }

  undo() {
    this.travel(this.past, this.future);
  }
  redo() {
    this.travel(this.future, this.past);
  }

  /** Select a stretch that was dragged over, less the edge of a neighbouring mark that it only grazed. */
  select(span) {
    const overlap = (mark) => Math.min(mark.end, span.end) - Math.max(mark.start, span.start);
    const touched = this.marks.filter((mark) => overlap(mark) > 0);
    const share = (mark) => overlap(mark) / (mark.end - mark.start);
    const grazed = (mark) => overlap(mark) < span.end - span.start && (overlap(mark) === 1 || share(mark) < 0.5);
    const main = touched.toSorted((a, b) => overlap(b) - overlap(a) || share(b) - share(a))[0];
    const spared = (mark) => mark && grazed(mark) && (share(mark) < 1 || mark !== main);
    const [first, last] = [span.start, span.end - 1].map((at) => this.markAt(at));
    const trimmed = { start: spared(first) ? first.end : span.start, end: spared(last) ? last.start : span.end };
    this.span = trimmed.start < trimmed.end ? trimmed : span;
  }

  setLabel(label) {
    if (!this.markable || this.mark?.label === label) return;
    const text = this.textOf(this.span);
    this.span = {
      start: this.span.start + text.length - text.trimStart().length,
      end: this.span.end - text.length + text.trimEnd().length,
    };
    this.commit({ marks: withMark(this.marks, this.span, label, this) });
  }

  setSign(sign) {
    if (isSigned(this.mark?.label) && this.mark.sign !== sign)
      this.commit({ marks: changed(this.marks, this.mark, { sign }) });
  }

  remove(marks = [this.mark]) {
    if (marks[0]) this.commit({ marks: without(this.marks, marks) });
  }

  unlink(first, second) {
    const [subject, target] = orient(this.marks, first, second);
    this.commit({ marks: changed(this.marks, subject, { targets: subject.targets.filter((id) => id !== target.id) }) });
  }

  /** Start a link from the selected mark, or end it there. It replaces the attribute's links, unless it is to `add`. */
  link(add = false) {
    const { source, mark } = this;
    if (!source) return void ([this.linking, this.adding] = [mark?.id ?? null, add]);
    if (mark && this.canLink(mark)) {
      const [subject, target] = orient(this.marks, source, mark);
      const targets = [...new Set([...(this.adding ? subject.targets : []), target.id])];
      this.commit({ marks: changed(this.marks, subject, { targets }) });
    }
    [this.linking, this.span] = [null, source];
  }

  /** Move one edge of the selection by a character. A mark stops at its neighbours. */
  resize(edge, step) {
    if (!this.span) return;
    const { mark } = this;
    const span = { start: this.span.start, end: this.span.end, [edge]: this.span[edge] + step };
    if (span.start < 0 || span.start >= span.end || span.end > this.characters.length) return;
    if (mark) {
      if (
        !this.inOneSection(span) ||
        this.marks.some((other) => other !== mark && other.start < span.end && span.start < other.end)
      )
        return;
      this.commit({ marks: changed(this.marks, mark, span) });
    }
    this.span = span;
  }

  /** Select the next character, or the mark that it is in. */
  step(direction) {
    if (this.source) return this.jump(direction);
    const at = !this.span ? 0 : direction > 0 ? this.span.end : this.span.start - 1;
    if (at >= 0 && at < this.characters.length) this.span = this.markAt(at) ?? { start: at, end: at + 1 };
  }

  /** Select the next mark; while linking, the next that can be linked. */
  jump(direction) {
    const marks = this.source ? this.marks.filter((mark) => this.canLink(mark)) : this.marks;
    const from = this.span?.start ?? -1;
    this.span =
      (direction > 0 ? marks.find(({ start }) => start > from) : marks.findLast(({ start }) => start < from)) ??
      this.span;
  }
}

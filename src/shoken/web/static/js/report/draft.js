// A correction while it is being made: its marks and labels, the selection, and the way back.

import {
  annotationOf,
  changed,
  isSigned,
  marksOf,
  orient,
  orphans,
  withLinkToggled,
  withMark,
  without,
} from "./marks.js";

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Draft {
  /** The selected stretch of text: a mark if one lies exactly there. */
  span = null;
  /** The id of the mark that a link is being made from. */
  linking = null;
  past = [];
  future = [];

  constructor({ record, revision }) {
    Object.assign(this, { id: record.id, revision, characters: [...record.text] });
    this.history = (record.sections ?? []).filter((section) => section.label === "history");
    /** `labels` is null for as long as nobody has touched them. */
    this.now = this.first = { marks: marksOf(record), labels: null };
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
  get changed() {
    return this.now.labels !== null || this.marksChanged;
  }
  /** Nothing in the history is a finding. */
  get markable() {
    return !!this.span && !!this.textOf(this.span).trim() && !this.inHistory(this.span);
  }

  textOf({ start, end }) {
    return this.characters.slice(start, end).join("");
  }
  inHistory({ start, end }) {
    return this.history.some((section) => section.start < end && start < section.end);
  }
  canLink(mark) {
    return !!orient(this.marks, this.source, mark);
  }
  markAt(offset) {
    return this.marks.find(({ start, end }) => start <= offset && offset < end);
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

  setLabel(label) {
    if (!this.markable || this.mark?.label === label) return;
    const text = this.textOf(this.span);
    this.span = {
      start: this.span.start + text.length - text.trimStart().length,
      end: this.span.end - text.length + text.trimEnd().length,
    };
    this.commit({ marks: withMark(this.marks, this.span, label, this.characters) });
  }

  setSign(sign) {
    if (isSigned(this.mark?.label) && this.mark.sign !== sign)
      this.commit({ marks: changed(this.marks, this.mark, { sign }) });
  }

  remove(marks = [this.mark]) {
    if (marks[0]) this.commit({ marks: without(this.marks, marks) });
  }

  toggleLink(first, second) {
    const pair = first && second && orient(this.marks, first, second);
    if (pair) this.commit({ marks: withLinkToggled(this.marks, ...pair) });
  }

  /** Start a link from the selected mark, or end the one that was started at it. */
  link() {
    const { source, mark } = this;
    if (!source) return void (this.linking = mark?.id ?? null);
    this.toggleLink(source, mark);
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
        this.inHistory(span) ||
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

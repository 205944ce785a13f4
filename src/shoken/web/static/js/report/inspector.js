// The controls for the selected mark or stretch of text. Each shows its key.

import { h, keyOf } from "../dom.js";
import { t } from "../i18n.js";
import { state } from "../state.js";
import { button, note } from "../widgets.js";
import { classOf, isRemark, isSigned } from "./marks.js";

const SIGNS = { "+": ["present", "1"], "?": ["suspected", "2"], "-": ["absent", "3"] };
const HELP = {
  "↑ ↓": "marks",
  "← →": "characters",
  "Shift + ← →": "end",
  "[ ]": "start",
  "Ctrl + Z": "undo",
  "Ctrl + S": "save",
};

/** What a key does to the draft, if anything. Letters are those of the markup. */
export function actionOf(event) {
  const { shiftKey, ctrlKey, metaKey, altKey } = event;
  const letter = keyOf(event);
  if (altKey) return null;
  if (ctrlKey || metaKey)
    return { Z: (draft) => (shiftKey ? draft.redo() : draft.undo()), Y: (draft) => draft.redo() }[letter];
  const sign = letter in SIGNS ? letter : Object.keys(SIGNS).find((sign) => SIGNS[sign][1] === letter);
  if (sign) return (draft) => draft.setSign(sign);
  if (letter in state.about.labels) return (draft) => draft.setLabel(state.about.labels[letter]);
  const across = (step) => (draft) => (shiftKey ? draft.resize("end", step) : draft.step(step));
  return {
    ARROWLEFT: across(-1),
    ARROWRIGHT: across(1),
    ARROWUP: (draft) => draft.jump(-1),
    ARROWDOWN: (draft) => draft.jump(1),
    "[": (draft) => draft.resize("start", -1),
    "]": (draft) => draft.resize("start", 1),
    L: (draft) => draft.link(shiftKey),
    DELETE: (draft) => draft.remove(),
    BACKSPACE: (draft) => draft.remove(),
    ESCAPE: (draft) => (draft.source ? (draft.linking = null) : (draft.span = null)),
  }[letter];
}

/** `act` runs a change to the draft, and shows the result. */
export function inspector(draft, language, act) {
  const { mark, source, span } = draft;
  const control = (label, change, attributes) => button(label, () => act(change), attributes);
  const row = (name, ...children) => h("div.row", h("span.faint", t(name)), h("div", children));
  const quote = (stretch) =>
    h(
      stretch.label ? "mark" : "span.picked",
      { class: stretch.label && classOf(stretch), lang: language },
      draft.textOf(stretch).slice(0, 40),
    );

  const type = ([key, label]) =>
    control(h("mark", { class: label }, t(`type.${label}`)), () => draft.setLabel(label), {
      key,
      "aria-pressed": mark?.label === label,
      disabled: !draft.markable,
    });
  const sign = ([value, [name, key]]) =>
    control(t(`certainty.${name}`), () => draft.setSign(value), {
      key,
      "aria-pressed": mark?.sign === value,
      disabled: !isSigned(mark?.label),
    });
  const linked = draft.marks.filter(
    (other) => mark && (mark.targets.includes(other.id) || other.targets.includes(mark.id)),
  );
  const link = (other) =>
    h(
      "span.link",
      quote(other),
      control("×", () => draft.unlink(mark, other), { "aria-label": t("edit.unlink", draft.textOf(other)) }),
    );
  const types = Object.entries(state.about.labels);

  const hint = source
    ? "edit.linking"
    : !span
      ? "edit.hint"
      : mark
        ? null
        : draft.inHistory(span)
          ? "edit.history"
          : draft.inOneSection(span)
            ? "edit.choose"
            : "edit.sections";
  return [
    draft.orphans.length > 0 &&
      note(
        "warning",
        h("span", t("edit.orphans"), " ", draft.orphans.map(quote)),
        control(t("edit.orphans.remove"), () => draft.remove(draft.orphans)),
      ),
    h(
      "div.selection",
      { "aria-live": "polite" },
      span && quote(source ?? mark ?? { start: span.start, end: span.end }),
      hint && h("span", { class: source ? "prompt" : "faint" }, t(hint)),
      mark && !source && control(t("edit.delete"), () => draft.remove(), { key: "Del", class: "end" }),
    ),
    row("edit.type", types.filter(([, label]) => !isRemark(label)).map(type)),
    row("edit.remark", types.filter(([, label]) => isRemark(label)).map(type)),
    row("edit.sign", Object.entries(SIGNS).map(sign)),
    row(
      "edit.links",
      control(t("edit.link"), () => draft.link(), { key: "L", "aria-pressed": !!source && !draft.adding, disabled: !mark }),
      control(t("edit.link.add"), () => draft.link(true), {
        key: "Shift + L",
        "aria-pressed": !!source && draft.adding,
        disabled: !mark,
      }),
      !source && linked.map(link),
    ),
    h(
      "p.keys",
      Object.entries(HELP).map(([keys, name]) => h("span", h("kbd", keys), t(`key.${name}`))),
    ),
  ];
}

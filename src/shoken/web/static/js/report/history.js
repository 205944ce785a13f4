// A report's earlier corrections.

import { h } from "../dom.js";
import { labelName, language, t } from "../i18n.js";
import { badge, button, note } from "../widgets.js";
import { marksOf } from "./marks.js";
import { createText } from "./text.js";

/** A correction as it was saved, on the text that it was made on. */
function saved(record, { labels: names }) {
  const text = createText(record, () => {});
  text.show({ marks: marksOf(record), links: [], classOf: () => "" });
  const labels = record.labels?.map((name) => labelName(name, names[name])).join(" · ");
  return [text.element, record.labels && h("p.small", `${t("labels")}: ${labels || t("labels.none")}`)];
}

export const when = ({ corrected_at }) => new Date(`${corrected_at}Z`).toLocaleString(language);

/** Drawn only once it is opened. */
function disclosure(summary, content) {
  const ontoggle = ({ target }) => target.open && target.children.length < 2 && target.append(h("div", content()));
  return h("details", { ontoggle }, h("summary", summary));
}

export function staleNote({ correction, scheme }, carry) {
  return note(
    "warning",
    h("b", t("review.stale")),
    h("span", t("stale.note")),
    carry && button(t("stale.carry"), () => carry(correction.record)),
    disclosure(t("stale.text"), () => saved(correction.record, scheme)),
  );
}

/** `restore` gets an entry's number, and `carry` a record that was made on another text. */
export function historyList({ history, prediction, scheme }, restore, carry) {
  if (!history.length) return null;
  const inForce = history.at(-1).source;
  function line({ number, action, source, author, record, ...entry }) {
    const name = number ? t(`history.${action}`, source || t("history.model")) : t("history.model");
    const about = [number > 0 && when(entry), author].filter(Boolean).join(" · ");
    const summary = [h("b", number > 0 && `${number}. `, name), h("span.faint", about)];
    if (number !== source || (number && !record)) return h("li", h("div", summary));
    const control =
      record.text !== prediction.text
        ? button(t("stale.carry"), () => carry(record))
        : number === inForce
          ? badge("corrected", t("history.current"))
          : button(t("history.restore"), () => restore(number));
    return h(
      "li",
      disclosure(summary, () => saved(record, scheme)),
      control,
    );
  }
  const entries = [{ number: 0, source: 0, record: prediction }, ...history].reverse();
  return h("section.card.saves", h("h3", t("history")), h("ul", entries.map(line)));
}

// A report's labels: with their evidence for reading, or as switches for correcting.

import { h } from "../dom.js";
import { labelName, t } from "../i18n.js";
import { button, empty } from "../widgets.js";
import { certaintyBadge } from "./findings.js";

const CHOICES = ["definite", "suspected", "negative"];

/** `names` maps each label of the scheme to its English name. `show` gets the evidence that was clicked. */
export function labelList(record, names, show) {
  if (!record.labels || record.status !== "ok") return null;
  const quote = (evidence) => {
    const site = evidence.site_text ?? record.lesions?.[evidence.lesion - 1]?.site_text;
    return button([site, evidence.text].filter(Boolean).join(" "), () => show(evidence), { class: "chip" });
  };
  const line = (name, certainty, evidence = []) =>
    h(
      "li",
      h("span.name", h("b", name), certainty === "suspected" && certaintyBadge(certainty)),
      h("span.evidence", { lang: record.language }, evidence.map(quote)),
    );
  const lines = [
    record.labels.map((name) => line(labelName(name, names[name]), record.certainty?.[name], record.evidence?.[name])),
    ["outside_scheme", "doubts"].map(
      (kind) => record[kind]?.length > 0 && line(t(`labels.${kind}`), null, record[kind]),
    ),
  ]
    .flat()
    .filter(Boolean);
  return h(
    "section.card.labels",
    h("h3", t("labels"), h("small", record.scheme), record.labels_by === "correction" && h("small", t("labels.fixed"))),
    lines.length ? h("ul", lines) : empty(t("labels.none")),
  );
}

/** `given` maps each positive label to its certainty. The normal label and the others rule each other out. */
export function labelSwitches(scheme, given, onchange) {
  function set(name, choice) {
    const stays = ([other]) => other !== name && (choice === "negative" || ![name, other].includes(scheme.normal));
    onchange(
      Object.fromEntries([...Object.entries(given).filter(stays), ...(choice === "negative" ? [] : [[name, choice]])]),
    );
  }
  const line = ([name, english]) => {
    const option = (choice) => {
      const attributes = {
        class: choice,
        "aria-pressed": (given[name] ?? "negative") === choice,
        "data-focus": `${name}-${choice}`,
      };
      return button(t(`labels.${choice}`), () => set(name, choice), attributes);
    };
    const title = labelName(name, english);
    return h(
      "li",
      h(name in given ? "b" : "span", title),
      h("div.tabs", { role: "group", "aria-label": title }, CHOICES.map(option)),
    );
  };
  return h("ul.switches", Object.entries(scheme.labels).map(line));
}

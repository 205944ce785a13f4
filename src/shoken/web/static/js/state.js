// What the views share. Search terms and patient ids stay here and out of the address, and so out of the history.

import { call } from "./api.js";
import { language } from "./i18n.js";

export const state = {
  /** From /api/about. */
  about: null,
  /** From /api/concepts, in the interface's language. */
  concepts: {},
  /** The list that a report was opened from: its address, and its entries as { key, number }. */
  queue: { from: "#/reports", entries: [] },
  /** The conditions of the last search, for the overview and for validating. */
  filters: {},
  /** Report key to its unsaved correction, which outlasts a change of view. */
  drafts: new Map(),
};

const tab = (sessionStorage.tab ??= crypto.randomUUID());
/** Add to what this tab keeps through a reload, and get all of it. The server's memory holds it, and no disk. */
export const remember = (values = {}) => call("PUT", `/tabs/${tab}`, values);

export const conceptName = (id) => (id ? (state.concepts[id]?.name ?? id.replaceAll("_", " ")) : "");
/** The concept's name, where it says more than the report's own words. */
export const addedName = ({ concept, site_text, finding }) =>
  `${site_text}${finding}`.includes(conceptName(concept)) ? "" : conceptName(concept);

/** A score or value, as `Wording` has it in a table. */
export function scoreName(name, value) {
  const shown = value.replace(/^[a-z]{1,3}$|[tnm](?=[\dx]|is)/g, (letters) => letters.toUpperCase());
  return `${state.about.words[language].scores[name] ?? name} ${shown}`;
}

/** A list of scores' ids as their names, in the order of the language. */
export function scoreNames(ids) {
  const names = ids.split(", ").map((id) => state.about.words[language].scores[id] ?? id);
  return names.sort(new Intl.Collator(language).compare).join(", ");
}

/** Why a report has no result, if there are words for it. */
export function reasonName(reason = "") {
  const { reasons, values } = state.about.words[language];
  const part = Object.keys(reasons).find((own) => reason.includes(own));
  const line = /\b(?:line|row) (\d+)/i.exec(reason);
  return part && (line ? values.at_line.replace("{}", line[1]) : "") + reasons[part];
}

export const reportAddress = ({ key, number }) => `#/report/${key}${number ? `/${number}` : ""}`;
export const entryOf = (row) => ({ key: row.report_key, number: row.number });

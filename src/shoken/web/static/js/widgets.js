import { fill, h } from "./dom.js";
import { has, language, t } from "./i18n.js";
import { entryOf, reportAddress, scoreNames } from "./state.js";

export const PAGE = 50;

/** The second click of a double click may land on a button that the first put there, so it counts only with `repeats`. */
export function button(label, act, { key, repeats, ...attributes } = {}) {
  const onclick = (event) => (repeats || event.detail < 2) && act(event);
  return h("button", { type: "button", onclick, ...attributes }, label, key && h("kbd", { "aria-hidden": true }, key));
}

/** No spelling service sees what is typed, and the browser does not remember it. */
export const PRIVATE = { spellcheck: "false", autocomplete: "off" };
export const input = (attributes) => h("input", { ...PRIVATE, ...attributes });
export const field = (label, control) => h("label.field", h("span", label), control);
export const badge = (kind, text) => h("span.badge", { class: kind }, text);
export const note = (kind, ...children) => h("div.note", { class: kind }, children);
export const empty = (text) => h("p.empty", text);

/** `options` are [value, text] pairs. */
export function select(options, chosen, attributes) {
  return h(
    "select",
    attributes,
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** A form's fields that are not blank. */
export const valuesOf = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));

export function tabs(options, chosen, onchoose) {
  const tab = ([value, text]) =>
    button(text, () => onchoose(value), { "aria-pressed": value === chosen, "data-focus": `tab-${value}` });
  return h("div.tabs", { role: "group" }, options.map(tab));
}

export function downloads(save, title = t("download")) {
  const formats = Object.entries({ xlsx: "Excel", csv: "CSV" });
  return h(
    "div.downloads",
    h("span.faint", title),
    formats.map(([format, name]) => button([h("span.faint", { "aria-hidden": true }, "↓"), name], () => save(format))),
  );
}

/** A table from [heading, cell of a row] pairs, without the columns that are empty throughout. */
export function table(columns, rows) {
  const cells = rows.map((row) => columns.map(([, cell]) => cell(row)));
  const used = columns.map((_, x) => x).filter((x) => cells.some((line) => line[x]));
  const follow = (event) => {
    if (!event.target.closest("a") && getSelection().isCollapsed) event.currentTarget.querySelector("a")?.click();
  };
  const head = h(
    "tr",
    used.map((x) => h("th", t(`column.${columns[x][0]}`))),
  );
  const lines = cells.map((line) =>
    h(
      "tr",
      { onclick: follow },
      used.map((x) => h("td", { "data-column": columns[x][0] }, line[x])),
    ),
  );
  return h("div.scroll", h("table.rows", h("thead", head), h("tbody", lines)));
}

export const reportLink = (row) => h("a", { href: reportAddress(entryOf(row)) }, row.report_id);

/** Without a total, a full page is taken to have another after it. */
export function pager(offset, shown, total, go) {
  const more = total == null ? shown === PAGE : offset + shown < total;
  if (!offset && !more) return null;
  return h(
    "div.pager",
    h("span.faint", t(total == null ? "range" : "range.of", offset + Math.min(shown, 1), offset + shown, total)),
    button(t("previous"), () => go(offset - PAGE), { disabled: !offset, repeats: true, "data-focus": "previous" }),
    button(t("next"), () => go(offset + PAGE), { disabled: !more, repeats: true, "data-focus": "next" }),
  );
}

/** The server's English, for what has no wording of its own in the interface's language. */
export const technical = (message) =>
  message && h("details", { open: language === "en" }, h("summary", t("technical")), h("span", { lang: "en" }, message));

export function errorNote(error) {
  if (!error.code) console.error(error);
  const key = has(`error.${error.code}`) ? `error.${error.code}` : "error.internal";
  const scores = { score: 1, score_value: 0 }[error.cause];
  const parameters = error.parameters?.map((value, at) => (at === scores ? scoreNames(value) : value));
  const cause = has(`cause.${error.cause}`) && t(`cause.${error.cause}`, ...parameters);
  const unexplained = ["error.invalid", "error.internal", "error.limit"].includes(key);
  return h(
    "div.note.error",
    { role: "alert" },
    h("b", t(key)),
    cause ? h("span", error.file && `${error.file}: `, cause) : unexplained && technical(error.message),
  );
}

let timer;

export function toast(content, seconds = 3) {
  const element = fill(document.getElementById("toast"), content);
  clearTimeout(timer);
  timer = setTimeout(() => fill(element), seconds * 1000);
}

// The archive at a glance, and the way from an unknown term to a file of terms.

import { download, post } from "../api.js";
import { fill, h } from "../dom.js";
import { language, t } from "../i18n.js";
import { state } from "../state.js";
import { button, input, note, tabs, toast } from "../widgets.js";
import { sheet } from "./sheet.js";

/** Unknown term to the name of the concept chosen for it. Outlasts a look at a report. */
const chosen = new Map();
let searched = true;

function offerTerms(page) {
  const concepts = Object.entries(state.concepts).filter(([, { kind }]) => ["finding", "diagnosis"].includes(kind));
  const ids = new Map(concepts.flatMap(([id, { name }]) => [[name, id], [id, id]]));
  for (const cell of page.querySelectorAll("[data-term]")) {
    const { term } = cell.dataset;
    const oninput = (event) => chosen.set(term, event.target.value.trim());
    const about = { value: chosen.get(term), placeholder: cell.textContent, "aria-label": t("overview.means", term) };
    fill(cell, input({ list: "concept-names", oninput, ...about }));
  }
  async function save() {
    const given = [...chosen].filter(([, name]) => name);
    const terms = given.map(([, name]) => name).filter((name) => !ids.has(name));
    const known = terms.length ? await post("/concepts/lookup", { terms }) : {};
    for (const [name, id] of Object.entries(known)) ids.set(name, id);
    if (!given.length || given.some(([, name]) => !ids.has(name))) return toast(note("warning", t("overview.choose")));
    const lines = given.map(([term, name]) => `"${term.replaceAll('"', '""')}",${ids.get(name)}\n`);
    const href = URL.createObjectURL(new Blob(["\ufeffterm,concept\n", ...lines]));
    h("a", { href, download: "terms.csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  const names = h("datalist", { id: "concept-names" }, concepts.map(([, { name }]) => h("option", { value: name })));
  const terms = page.querySelector(".terms");
  if (terms) fill(terms, names, h("p", t("overview.terms")), button(t("overview.save"), save));
}

export async function overviewView() {
  const view = h("div");
  async function show() {
    const asked = Object.keys(state.filters).length > 0;
    const body = { filters: searched ? state.filters : {} };
    const page = sheet((await post(`/archive?headings=${language}`, body)).page);
    offerTerms(page);
    const scopes = [[true, t("overview.search")], [false, t("overview.all")]];
    const scope = asked
      ? tabs(scopes, searched, (value) => ((searched = value), show()))
      : h("a", { href: "#/search" }, t("overview.hint"));
    const save = button(t("overview.file"), () => download("/archive/download", body));
    fill(view, h("div.bar", scope, h("div.actions", save)), page);
  }
  await show();
  return view;
}

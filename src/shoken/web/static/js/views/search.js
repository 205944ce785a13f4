// The search form.

import { download, get, post } from "../api.js";
import { fill, h, latestOnly, refill } from "../dom.js";
import { labelName, t } from "../i18n.js";
import { conceptName, entryOf, remember, state } from "../state.js";
import { PAGE, button, downloads, errorNote, field, input, pager, select, tabs, valuesOf } from "../widgets.js";
import { SEARCHES } from "./examples.js";
import { counts, hits, notes } from "./hits.js";

const TERMS = {
  finding: ["finding", "diagnosis"],
  site: ["anatomy"],
  diagnosis: ["diagnosis"],
  characteristic: ["characteristic"],
};
const CHOICES = {
  side: ["right", "left", "both"],
  certainty: ["present", "suspected", "absent", "no_other", "any"],
  change: ["new", "increased", "decreased", "stable", "resolved"],
  severity: ["mild", "moderate", "severe"],
  section: ["findings", "impression", "findings-only"],
  follow_up: ["advised", "missing", "overdue", "unaddressed"],
};
const MORE = [
  "diagnosis",
  "characteristic",
  "score",
  "severity",
  "text",
  "section",
  "follow_up",
  "label",
  "since",
  "until",
  "patient",
  "facility",
  "modality",
];

/** Outlasts a change of view. `values` are the form's, as they were typed. */
const asked = { values: {}, by: null, offset: 0 };

function controls(overview) {
  const text = (name, attributes) =>
    input({ name, value: asked.values[name], "aria-label": t(`filter.${name}`), ...attributes });
  const choice = (name, options) =>
    select([["", t(name === "certainty" ? "certainty.positive" : "all")], ...options], asked.values[name], { name });
  const own = (name, values, show = String) =>
    values.length > 0 &&
    field(
      t(`filter.${name}`),
      choice(
        name,
        values.map((value) => [value, show(value)]),
      ),
    );
  const fixed = (name) => own(name, CHOICES[name], (value) => t(`${name}.${value}`));
  const term = (name, placeholder) => {
    const names = Object.values(state.concepts)
      .filter(({ kind }) => TERMS[name].includes(kind))
      .map((concept) => concept.name);
    const list = h(
      "datalist",
      { id: `terms-${name}` },
      [...new Set(names)].map((value) => h("option", { value })),
    );
    return field(t(`filter.${name}`), [text(name, { list: list.id, placeholder }), list]);
  };
  const range = (title, names, attributes) =>
    h(
      "div.field.range",
      h("span", t(title)),
      h("div", text(names[0], attributes(0)), "–", text(names[1], attributes(1))),
    );
  return [
    h(
      "div.main",
      term("finding", t("filter.finding.hint")),
      term("site", t("filter.site.hint")),
      fixed("side"),
      range("filter.size", ["min_size", "max_size"], (end) => ({
        placeholder: t(end ? "most" : "least"),
      })),
      fixed("change"),
      fixed("certainty"),
      h("button.primary", t("tab.search")),
    ),
    h(
      "details",
      { open: MORE.some((name) => asked.values[name]) },
      h("summary", t("filter.more")),
      h(
        "div.more",
        term("diagnosis"),
        term("characteristic"),
        field(t("filter.score"), text("score", { placeholder: "BI-RADS 4, SUV>=5" })),
        fixed("severity"),
        field(t("filter.text"), text("text")),
        fixed("section"),
        fixed("follow_up"),
        range("filter.dates", ["since", "until"], (end) => ({
          placeholder: end ? overview.last_date : overview.first_date,
        })),
        field(t("filter.patient"), text("patient")),
        own("facility", overview.facilities),
        own("modality", overview.modalities),
        own("label", overview.labels, labelName),
      ),
    ),
  ];
}

export async function searchView() {
  const latest = latestOnly();
  const [overview, { search: earlier }] = await Promise.all([get("/overview"), remember()]);
  Object.assign(asked, earlier);
  const [fields, results] = [h("div", controls(overview)), h("div.results")];

  async function run(change) {
    const { by, offset } = Object.assign(asked, change);
    const query = { filters: asked.values, by };
    const load = async (page) => (await post("/search", { ...query, ...page })).rows;
    try {
      const [found] = await latest(
        Promise.all([post("/search", { ...query, offset, limit: PAGE }), remember({ search: asked })]),
      );
      const groupings = [null, "report", "patient"].map((value) => [value, t(`by.${value ?? "finding"}`)]);
      const total = found[`${by ?? "finding"}s`];
      state.filters = query.filters;
      state.queue = { from: "#/search", entries: by === "patient" ? [] : found.rows.map(entryOf), offset, total, load };
      const actions = [
        tabs(groupings, by, (by) => run({ by, offset: 0 })),
        total > 0 && downloads((format) => download("/search/download", { ...query, format })),
      ];
      const turn = async (offset) => (await run({ offset }), scrollTo(0, 0));
      refill(
        results,
        h("div.bar", counts(found), h("div.actions", actions)),
        notes(found, asked.values.left_out, replaceTerm, listLeftOut),
        h("section.card", hits(found.rows, by), pager(offset, found.rows.length, total, turn)),
      );
    } catch (error) {
      if (error.code === "token") throw error;
      fill(results, errorNote(error));
    }
  }

  function ask(values) {
    run({ values, offset: 0 });
    fill(fields, controls(overview));
  }

  function submit(event) {
    event.preventDefault();
    run({ values: valuesOf(form), offset: 0 });
  }

  const listLeftOut = (left_out) => run({ values: { ...asked.values, left_out }, offset: 0 });
  const replaceTerm = (field, terms) => ask({ ...asked.values, [field]: terms.join(", ") });
  const named = (values) =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [name, name in TERMS ? conceptName(value) : value]),
    );
  const examples = Object.entries(SEARCHES).map(([name, values]) =>
    button(t(`search.${name}`), () => ask(named(values)), { class: "chip" }),
  );
  const form = h(
    "form.card.search",
    { onsubmit: submit, onchange: (event) => event.target.matches("select") && submit(event) },
    fields,
    h(
      "div.actions",
      h("span.faint", t("examples")),
      examples,
      button(t("clear"), () => ask({}), { class: "quiet" }),
    ),
  );
  await run();
  return Object.assign(h("div", form, results), {
    onshown: () => form.elements.finding.focus({ preventScroll: true }),
  });
}

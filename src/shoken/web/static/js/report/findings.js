// The list of a report's findings. The chosen one opens into its graph.

import { h } from "../dom.js";
import { language, millimetres, t } from "../i18n.js";
import { conceptName } from "../state.js";
import { badge, button, empty } from "../widgets.js";
import { CERTAINTIES, classOf, marksOf } from "./marks.js";

const BRANCHES = ["segment", "measurement_result", "quantity", "characteristics", "temporal_change", "diagnosis"];
const groupOf = (graph) =>
  ["absent", "no_other"].includes(graph.certainty) && graph.change !== "resolved" ? "denied" : graph.section;

export const certaintyBadge = (certainty) =>
  certainty && certainty !== "present" && badge(certainty, t(`certainty.${certainty}`));
export const changeBadge = (change) => change && badge(change, t(`change.${change}`));

/** "11 → 14 mm", with the solid part and the number. */
export function sizeOf(row) {
  const before =
    row.previous_size_mm != null &&
    (row.size_mm == null ? t("size.was", row.previous_size_mm) : `${row.previous_size_mm} → `);
  const notes = [
    row.size_shared && t("size.shared"),
    row.solid_size_mm != null && t("size.solid", row.solid_size_mm),
    row.count > 1 ? `×${row.count}` : row.multiple && t("size.multiple"),
  ].filter(Boolean);
  if (!before && row.size_mm == null && !notes.length) return null;
  return h(
    "span.size",
    before && h("span.faint", before),
    millimetres(row.size_mm),
    notes.length > 0 && h("small", notes.join(" · ")),
  );
}

function graphOf(record, graph) {
  const marks = marksOf(record).filter(({ id }) => graph.entities.includes(id));
  const node = (mark) => h("mark", { class: classOf(mark), lang: record.language }, record.entities[mark.id].text);
  const sources = (target) => marks.filter(({ targets }) => targets.includes(target.id));
  const chain = (mark) => [
    sources(mark).map((source) => [chain(source), h("span.faint", "›")]),
    node(mark),
    certaintyBadge(CERTAINTIES[mark.sign]),
  ];
  const root = marks.find(({ id }) => id === graph.entities[0]);
  const branches = BRANCHES.flatMap((label) => {
    const chains = sources(root)
      .filter((mark) => mark.label === label)
      .map((mark) => h("span.chain", chain(mark)));
    return chains.length ? h("li", h("span.relation", t(`type.${label}`)), h("span.chains", chains)) : [];
  });
  const concepts = [graph.concept, graph.site].filter(Boolean).map(conceptName);
  return h(
    "div.detail",
    branches.length > 0 && h("div.graph", node(root), h("ul", branches)),
    h("p.concepts", concepts.length ? t("concepts", concepts.join(" · ")) : t("concepts.none")),
  );
}

function item(record, graph, index, chosen, onchoose) {
  const own = { lang: record.language };
  const attribute = ({ text, certainty }) => h("span", own, text, certaintyBadge(certainty));
  const translated = language !== record.language && graph.concept && h("span.faint", conceptName(graph.concept));
  const more = [translated, ...[...graph.diagnoses, ...graph.characteristics].map(attribute)].filter(Boolean);
  const summary = [
    h("span.name", h("span.site", own, graph.site_text), h("b", own, graph.text), certaintyBadge(graph.certainty)),
    h("span.measures", sizeOf(graph), changeBadge(graph.change)),
    !chosen && more.length > 0 && groupOf(graph) !== "denied" && h("span.more", more),
  ];
  const attributes = { "aria-expanded": chosen, "data-focus": `graph-${index}` };
  return h(
    "li",
    { class: groupOf(graph) },
    button(summary, () => onchoose(graph), attributes),
    chosen && graphOf(record, graph),
  );
}

export function findingList(record, chosen, onchoose) {
  const items = { findings: [], impression: [], denied: [] };
  record.findings?.forEach((graph, index) =>
    items[groupOf(graph)].push(item(record, graph, index, graph === chosen, onchoose)),
  );
  const remarks = (record.remarks ?? []).filter(({ label }) => ["advice", "unassessable"].includes(label));
  const remark = ({ label, text }) =>
    h("li", badge(label, t(`type.${label}`)), h("span", { lang: record.language }, text));
  const group = (name) => items[name].length > 0 && [h("h3", t(`section.${name}`)), h("ul.graphs", items[name])];
  return h(
    "section.card.findings",
    group("findings"),
    group("impression"),
    !record.findings?.length && empty(t("findings.none")),
    remarks.length > 0 && h("ul.remarks", remarks.map(remark)),
    group("denied"),
  );
}

/** Scroll the column, and not the page, to the finding that is open. */
export function revealFinding(side) {
  const open = side.querySelector(".detail")?.parentElement.getBoundingClientRect();
  const { top, bottom } = side.getBoundingClientRect();
  if (open) side.scrollTop += Math.min(open.top - top, Math.max(0, open.bottom - Math.min(bottom, innerHeight)));
}

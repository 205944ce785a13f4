// The list of a report's lesions. The chosen one opens into its graphs.

import { h } from "../dom.js";
import { language, millimetres, t } from "../i18n.js";
import { conceptName, scoreName } from "../state.js";
import { badge, button, empty } from "../widgets.js";
import { CERTAINTIES, classOf, marksOf } from "./marks.js";

const BRANCHES = ["segment", "measurement_result", "quantity", "characteristics", "temporal_change", "diagnosis"];
const isDenial = ({ certainty, change }) => ["absent", "no_other"].includes(certainty) && change !== "resolved";
const groupOf = (lesion) => (isDenial(lesion) ? "denied" : lesion.in_findings ? "findings" : "impression");

/** The indices of the entities of all of a lesion's graphs, its own finding first. */
export const entitiesOf = (record, lesion) => lesion.graphs.flatMap((graph) => record.findings[graph].entities);

export const certaintyBadge = (certainty) =>
  certainty && certainty !== "present" && badge(certainty, t(`certainty.${certainty}`));
export const changeBadge = (change) => change && badge(change, t(`change.${change}`));

/** "11 → 14 mm", with the solid part and the number. */
export function sizeOf(row) {
  const before =
    row.previous_size_mm != null &&
    (row.size_mm == null ? t("size.was", row.previous_size_mm) : `${row.previous_size_mm} → `);
  const bound = row.size_below_mm != null ? ["< ", row.size_below_mm] : row.size_above_mm != null && ["> ", row.size_above_mm];
  const notes = [
    row.size_shared && t("size.shared"),
    row.solid_size_mm != null && t("size.solid", row.solid_size_mm),
    row.count > 1 ? `×${row.count}` : row.multiple && t("size.multiple"),
  ].filter(Boolean);
  if (!before && row.size_mm == null && !bound && !notes.length) return null;
  return h(
    "span.size",
    before && h("span.faint", before),
    row.size_mm == null && bound ? [bound[0], millimetres(bound[1])] : millimetres(row.size_mm),
    notes.length > 0 && h("small", notes.join(" · ")),
  );
}

function graphOf(record, entities, finding) {
  const marks = marksOf(record).filter(({ id }) => entities.includes(id));
  const node = (mark) => h("mark", { class: classOf(mark), lang: record.language }, record.entities[mark.id].text);
  const sources = (target) => marks.filter(({ targets }) => targets.includes(target.id));
  const chain = (mark) => [
    sources(mark).map((source) => [chain(source), h("span.faint", "›")]),
    node(mark),
    certaintyBadge(CERTAINTIES[mark.sign]),
  ];
  const root = marks.find(({ id }) => id === finding);
  const branches = BRANCHES.flatMap((label) => {
    const chains = sources(root)
      .filter((mark) => mark.label === label)
      .map((mark) => h("span.chain", chain(mark)));
    return chains.length ? h("li", h("span.relation", t(`type.${label}`)), h("span.chains", chains)) : [];
  });
  return (branches.length > 0 || finding !== entities[0]) && h("div.graph", node(root), h("ul", branches));
}

function detail(record, lesion) {
  const entities = entitiesOf(record, lesion);
  const findings = new Set(lesion.graphs.map((graph) => record.findings[graph].entities[0]));
  const concepts = [lesion.concept, lesion.site].filter(Boolean).map(conceptName);
  return h(
    "div.detail",
    [...findings].map((finding) => graphOf(record, entities, finding)),
    h("p.concepts", concepts.length ? t("concepts", concepts.join(" · ")) : t("concepts.none")),
  );
}

const scoresOf = (record, number) =>
  [...(record.scores ?? []), ...(record.values ?? [])]
    .filter(({ lesion }) => lesion === number)
    .map(({ name, value }) => ({ text: scoreName(name, value) }));

function item(record, lesion, chosen, onchoose) {
  const own = { lang: record.language };
  const attribute = ({ text, certainty }) => h("span", own, text, certaintyBadge(certainty));
  const translated = language !== record.language && lesion.concept && h("span.faint", conceptName(lesion.concept));
  const renamed = lesion.restatements.filter(({ concept }) => concept !== lesion.concept);
  const said = [...renamed, ...lesion.diagnoses, ...lesion.characteristics, ...scoresOf(record, lesion.number)];
  const more = [translated, ...said.map(attribute)].filter(Boolean);
  const site = lesion.site_text ? h("span.site", own, lesion.site_text) : null;
  const summary = [
    h("span.name", site, h("b", own, lesion.text), certaintyBadge(lesion.certainty)),
    h("span.measures", sizeOf(lesion), changeBadge(lesion.change)),
    !chosen && more.length > 0 && !isDenial(lesion) && h("span.more", more),
  ];
  const attributes = { "aria-expanded": chosen, "data-focus": `lesion-${lesion.number}` };
  return h(
    "li",
    { class: groupOf(lesion) },
    button(summary, () => onchoose(lesion), attributes),
    chosen && detail(record, lesion),
  );
}

export function findingList(record, chosen, onchoose) {
  const items = { findings: [], impression: [], denied: [] };
  for (const lesion of record.lesions ?? []) items[groupOf(lesion)].push(item(record, lesion, lesion === chosen, onchoose));
  const remarks = [
    ...scoresOf(record, null).map(({ text }) => ({ label: "value", text })),
    ...(record.remarks ?? []).filter(({ label }) => ["advice", "unassessable"].includes(label)),
  ];
  const remark = ({ label, text }) =>
    h("li", badge(label, t(`type.${label}`)), h("span", { lang: record.language }, text));
  const group = (name) => items[name].length > 0 && [h("h3", t(`section.${name}`)), h("ul.graphs", items[name])];
  return h(
    "section.card.findings",
    group("findings"),
    group("impression"),
    !record.lesions?.length && empty(t("findings.none")),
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

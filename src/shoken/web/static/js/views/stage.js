// Lung cancer T, N and M of a pasted report.

import { post } from "../api.js";
import { fill, h, latestOnly } from "../dom.js";
import { millimetres, t } from "../i18n.js";
import { statusNote } from "../report/reader.js";
import { PRIVATE, button, empty, select, table } from "../widgets.js";

/** Outlasts a change of view. */
const held = { text: "", edition: 8 };
const code = (of) => [of.t, of.n, of.m, of.stage && t("stage.group", of.stage)].filter(Boolean).join(" ");
const CRITERIA = [
  ["category", (c) => h("b", c.category)],
  ["rule", (c) => t(`rule.${c.rule}`)],
  ["finding", (c) => c.text],
  ["size", (c) => millimetres(c.size_mm)],
  ["sentence", (c) => c.sentence],
];

export async function stageView() {
  const [latest, result] = [latestOnly(), h("div")];
  const oninput = (event) => (held.text = event.target.value);
  const area = h("textarea", { ...PRIVATE, rows: 7, oninput, "aria-label": t("report.text"), placeholder: t("paste.placeholder") }, held.text);
  async function derive() {
    if (!held.text.trim()) return fill(result);
    const [own] = await latest(post("/stage", { reports: [held.text], edition: held.edition }));
    const stated = code(own.stated) && h("span.fact", `${t("column.stated")}: ${code(own.stated)}`);
    fill(
      result,
      statusNote(own),
      h("div.bar", h("h2", code(own), stated), h("span.faint", t("oncology.check"))),
      h("section.card", own.t ? table(CRITERIA, own.evidence) : empty(t("stage.none"))),
      own.doubts.length > 0 && h("section.card", h("h3", t("stage.doubts")), table(CRITERIA, own.doubts)),
    );
  }
  const onchange = (event) => ((held.edition = Number(event.target.value)), derive());
  const editions = select([8, 9].map((n) => [n, `TNM ${n}`]), held.edition, { onchange, "aria-label": "TNM" });
  await derive();
  const actions = h("div.actions", button(t("stage.go"), derive, { class: "primary" }), editions);
  return h("div", h("section.card.paste", area, actions, h("p.faint.small", t("paste.privacy"))), result);
}

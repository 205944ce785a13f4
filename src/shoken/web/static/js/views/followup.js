// The follow-up worklist.

import { download, post } from "../api.js";
import { fill, h, latestOnly, refill } from "../dom.js";
import { language, millimetres, t } from "../i18n.js";
import { entryOf, reportAddress, state } from "../state.js";
import { PAGE, badge, button, downloads, empty, field, input, note, pager, select, tabs } from "../widgets.js";
import { timelineLink } from "./timeline.js";

const STATES = ["open", "waiting", "late", "done", "closed"];
const REASONS = ["suspected_malignancy", "advice", "guideline"];
const CLOSING = ["seen_elsewhere", "biopsied", "declined", "died", "misread", "other"];
/** Outlasts a change of view. */
const held = { state: "open", offset: 0, as_of: "", patient: "", reason: "", by: "" };

const link = (row, text) => h("a", { href: reportAddress(entryOf(row)) }, text);
const dated = (row) => [link(row, row.date), row.modality && h("span.faint", ` ${t(`study.${row.modality}`)}`)];

function decisionForm(item, redraw) {
  const by = input({ required: true, maxlength: 200, value: held.by });
  const reason = select([["", ""], ...CLOSING.map((name) => [name, t(`closing.${name}`)])], "", { required: true });
  const remark = input({ maxlength: 2000 });
  reason.addEventListener("change", () => (remark.required = reason.value === "other"));
  async function onsubmit(event) {
    event.preventDefault();
    const body = { item: item.item, by: (held.by = by.value) };
    if (item.closed) await post("/followup/reopen", body);
    else await post("/followup/close", { ...body, reason: reason.value, note: remark.value });
    await redraw();
  }
  return h(
    "form.decision",
    { onsubmit },
    !item.closed && [field(t("followup.reason"), reason), field(t("followup.note"), remark)],
    field(t("followup.by"), by),
    h("button.primary", { type: "submit" }, t("followup.confirm")),
  );
}

function card(item, redraw) {
  const { closed } = item;
  const form = h("div");
  const decide = () => fill(form, decisionForm(item, redraw)).querySelector("select, input").focus();
  const study = (own) => h("li", dated(own), ` ${t(`verdict.${own.verdict}`)}`);
  const due = [t("followup.due", item.due), item.days_overdue && t("followup.days_overdue", item.days_overdue)];
  return h(
    "section.card.owed",
    h(
      "div.bar",
      h(
        "h3.name",
        badge(item.state, t(`state.${item.state}`)),
        item.patient_id && timelineLink(item),
        h("span.site", item.site_text),
        h("b", item.finding),
        h("span", millimetres(item.size_mm)),
        item.cancer_suspected && badge("suspected", t("followup.cancer")),
      ),
      h("span.faint", [item.department, ...due].filter(Boolean).join(" · ")),
      button(t(closed ? "followup.reopen" : "followup.close"), decide),
    ),
    h("p", h("b", t(`owed.${item.reason}`)), ` ${item.why} `, h("span.faint", item.citation)),
    h("p", dated(item), ` ${item.sentence}`),
    ![null, item.sentence].includes(item.finding_sentence) && h("p.faint", item.finding_sentence),
    item.considered.length ? h("ul", item.considered.map(study)) : h("p.faint", t("followup.no_later")),
    closed &&
      h("p", [t(`closing.${closed.reason}`), closed.note, closed.by, closed.at.slice(0, 10)].filter(Boolean).join(" · ")),
    form,
  );
}

export async function followupView() {
  const [latest, list] = [latestOnly(), h("div")];
  const asked = () => ({ as_of: held.as_of || null, patient: held.patient || null, reason: held.reason || null });
  const change = (values) => (Object.assign(held, { offset: 0 }, values), draw());

  async function draw() {
    const body = { ...asked(), state: held.state, offset: held.offset, limit: PAGE };
    const { items, total, counts } = await latest(post(`/followup?headings=${language}`, body));
    if (!items.length && held.offset) return change({});
    counts.open = (counts.overdue ?? 0) + (counts.unmentioned ?? 0);
    state.queue = { from: "#/followup", entries: items.map(entryOf) };
    const names = STATES.map((name) => [name, `${t(`state.${name}`)} ${counts[name] ?? 0}`]);
    refill(
      list,
      tabs(names, held.state, (name) => change({ state: name })),
      items.length ? items.map((item) => card(item, draw)) : h("section.card", empty(t("followup.none"))),
      pager(held.offset, items.length, total, (offset) => change({ offset })),
    );
  }

  const control = (name, type) =>
    input({ type, value: held[name], onchange: (event) => change({ [name]: event.target.value.trim() }) });
  const reasons = [["", t("followup.any_reason")], ...REASONS.map((name) => [name, t(`owed.${name}`).replace(/[:：]$/, "")])];
  await draw();
  return h(
    "div",
    note("info", t("followup.notice")),
    h(
      "div.decision",
      field(t("filter.patient"), control("patient", "search")),
      field(t("followup.opened_by"), select(reasons, held.reason, { onchange: (event) => change({ reason: event.target.value }) })),
      field(t("followup.as_of"), control("as_of", "date")),
      downloads((format) => download("/followup/download", { ...asked(), format })),
    ),
    list,
  );
}

// One stored report, to read or to correct.

import { call, get } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { t } from "../i18n.js";
import { Draft } from "../report/draft.js";
import { editor } from "../report/editor.js";
import { facts, reader } from "../report/reader.js";
import { reportAddress, state } from "../state.js";
import { badge, button, errorNote, input, note, toast } from "../widgets.js";

export async function reportView(key, number) {
  let report = await get(`/reports/${key}`);
  let body, saving;
  const [actions, notes, holder, heading] = [h("div.actions"), h("div"), h("div"), h("h2")];
  const author = input({
    value: localStorage.getItem("author"),
    placeholder: t("author"),
    "aria-label": t("author"),
    maxlength: 200,
    class: "author",
  });
  const { entries, from } = state.queue;
  const at = entries.findIndex((entry) => entry.key === key && (entry.number ?? undefined) === number);
  const neighbours = at < 0 ? [] : [entries[at - 1], entries[at + 1]];
  const go = (entry) => entry && location.replace(reportAddress(entry));
  const draft = () => state.drafts.get(key);

  if (draft() && draft().revision !== report.revision) toast(errorNote({ code: "amended" }), 10);
  if (draft()?.revision !== report.revision || !draft().changed) state.drafts.delete(key);

  function show(next = report) {
    report = next;
    const { record, correction, scheme } = report;
    body = draft() ? editor(report, draft(), drawActions) : reader(record, scheme.labels, number);
    const corrected =
      correction &&
      !correction.stale &&
      badge("corrected", [t("review.corrected"), correction.author].filter(Boolean).join(" · "));
    fill(heading, record.id, facts(record), corrected);
    fill(notes, correction?.stale && staleNote(correction));
    fill(holder, body);
    drawActions();
    if (holder.isConnected) body.reveal();
  }

  function edit() {
    state.drafts.set(key, new Draft(report));
    show();
  }

  function close(next) {
    state.drafts.delete(key);
    show(next);
  }

  async function save() {
    if (saving || draft().orphans.length) return;
    localStorage.setItem("author", author.value);
    const correction = { ...body.correction(), author: author.value.trim() || null, revision: report.revision };
    holder.inert = saving = true; // a save may wait for a load, and a change made meanwhile would be lost
    try {
      close(await call("PUT", `/reports/${key}/correction`, correction));
      toast(note("success", t("saved")));
    } catch (error) {
      if (error.code === "token") throw error;
      fill(notes, errorNote(error)).scrollIntoView({ block: "nearest" });
      if (error.code === "amended")
        notes.firstChild.append(button(t("reopen"), async () => close(await get(`/reports/${key}`))));
    } finally {
      holder.inert = saving = false;
    }
  }

  const cancel = () => (!draft().changed || confirm(t("discard.ask"))) && close();
  const withdraw = async () => confirm(t("withdraw.ask")) && show(await call("DELETE", `/reports/${key}/correction`));

  function drawActions() {
    const { record, correction } = report;
    if (draft()) {
      const { past, future, changed, orphans } = draft();
      const press = (letter) => () => body.onkey(new KeyboardEvent("keydown", { key: letter, ctrlKey: true }));
      return refill(
        actions,
        button(t("undo"), press("z"), { disabled: !past.length }),
        button(t("redo"), press("y"), { disabled: !future.length }),
        author,
        button(t("cancel"), cancel),
        button(t(changed ? "save" : "confirm"), save, { class: "primary", disabled: orphans.length > 0 }),
      );
    }
    refill(
      actions,
      entries.length > 1 &&
        at >= 0 && [
          h("span.faint", `${at + 1} / ${entries.length}`),
          button(t("previous"), () => go(neighbours[0]), { key: "K", disabled: !neighbours[0] }),
          button(t("next"), () => go(neighbours[1]), { key: "J", disabled: !neighbours[1] }),
        ],
      record.patient_id && h("a.button", { href: `#/timeline/${key}` }, t("tab.timeline")),
      correction && button(t("withdraw"), withdraw),
      button(t("edit"), edit, { key: "E", class: "primary" }),
    );
  }

  function onkey(event) {
    const letter = event.key.toUpperCase();
    const command = event.ctrlKey || event.metaKey;
    if (draft() && command && letter === "S") return (event.preventDefault(), save());
    if (saving || event.target.closest("input, select")) return;
    if (draft()) return body.onkey(event);
    if (!command && !event.altKey) ({ E: edit, K: () => go(neighbours[0]), J: () => go(neighbours[1]) })[letter]?.();
  }

  show();
  const bar = h(
    "div.bar",
    h("a.button.back", { href: from, "aria-label": t("back"), title: t("back") }, "←"),
    heading,
    actions,
  );
  return Object.assign(h("div.stored", bar, notes, holder), { onkey, onshown: () => body.reveal() });
}

function staleNote({ record }) {
  const earlier = h(
    "details",
    h("summary", t("stale.text")),
    h("p.report-text", { lang: record.language }, record.text),
  );
  return note("warning", h("b", t("review.stale")), h("span", t("stale.note")), earlier);
}

// One stored report, to read or to correct.

import { call, get, post } from "../api.js";
import { fill, h, keyOf, refill } from "../dom.js";
import { t } from "../i18n.js";
import { placeIn } from "../queue.js";
import { Draft } from "../report/draft.js";
import { editor } from "../report/editor.js";
import { historyList, staleNote, when } from "../report/history.js";
import { annotationOf, marksOf } from "../report/marks.js";
import { facts, reader } from "../report/reader.js";
import { state } from "../state.js";
import { badge, button, errorNote, input, note, toast } from "../widgets.js";

export async function reportView(key, number) {
  const path = `/reports/${key}`;
  let report = await get(path);
  let body, busy;
  const [notes, holder, heading, saves] = [h("div"), h("div"), h("h2"), h("div")];
  // The name stays outside what is drawn again, which would take its focus and end an input method's composition.
  const author = input({
    value: localStorage.getItem("author"),
    placeholder: t("author"),
    "aria-label": t("author"),
    maxlength: 200,
    class: "author",
  });
  const buttons = h("div.actions");
  const actions = h("fieldset.actions", author, buttons);
  const place = placeIn(state.queue, { key, number });
  const go = (step) => place.go(step, () => holder.isConnected);
  const draft = () => state.drafts.get(key);
  const correctable = () => !state.about.uncorrectable.includes(report.prediction.status);
  const confirmable = () => report.record.status === "ok";

  function show(next = report) {
    report = next;
    const { record, correction, scheme } = report;
    body = draft() ? editor(report, draft(), drawActions) : reader(record, scheme.labels, number);
    const corrected =
      correction &&
      !correction.stale &&
      badge("corrected", [t("review.corrected"), correction.author].filter(Boolean).join(" · "));
    fill(heading, record.id, facts(record), corrected);
    fill(notes, correction?.stale && staleNote(report, !draft() && correctable() && carrySaved));
    fill(holder, body);
    fill(saves, !draft() && historyList(report, (number) => change("POST", "restore", { number }), carrySaved));
    drawActions();
    if (holder.isConnected) body.reveal();
  }

  function edit() {
    if (!correctable()) return;
    state.drafts.set(key, new Draft(report));
    show();
  }

  function close(next) {
    state.drafts.delete(key);
    show(next);
  }

  /** Start a draft from the marks and labels that were made on an earlier text. */
  async function carry(text, marks, labels) {
    const [now, carried] = await Promise.all([
      get(path),
      marks && post(`${path}/carry`, { text, ...annotationOf(marks) }),
    ]);
    const next = new Draft(now);
    next.commit({ marks: carried ? marksOf(carried) : next.marks, labels });
    state.drafts.set(key, next);
    show(now);
    fill(notes, note("info", t("stale.carried")));
  }
  const carrySaved = (record) => carry(record.text, record.entities && marksOf(record), record.certainty ?? null);
  const carryDraft = () => carry(draft().text, draft().marks, draft().now.labels);

  /** Whether it went through. It may wait for a load, and cannot be called back, so nothing else is offered meanwhile. */
  async function change(method, operation, content) {
    if (busy) return false;
    localStorage.setItem("author", author.value);
    const signed = { author: author.value.trim() || null, revision: draft()?.revision ?? report.revision, ...content };
    holder.inert = notes.inert = actions.disabled = busy = true;
    try {
      close(await call(method, `${path}/${operation}`, signed));
      toast(note("success", t("saved")));
      return true;
    } catch (error) {
      if (error.code === "token") throw error;
      await refused(error);
      return false;
    } finally {
      holder.inert = notes.inert = actions.disabled = busy = false;
    }
  }

  /** Nothing is lost by a refusal: the draft stays, and the user chooses. */
  async function refused(error) {
    const message = errorNote(error);
    if (["amended", "conflict"].includes(error.code)) {
      const now = await get(path);
      const last = now.history.at(-1);
      const overwrite = () => change("PUT", "correction", { ...draft().correction(true), revision: now.revision });
      if (error.code === "conflict") message.append(h("span", [last.author, when(last)].filter(Boolean).join(" · ")));
      if (!draft()?.changed) close(now);
      else if (error.code === "amended")
        message.append(button(t("stale.carry"), carryDraft), button(t("reopen"), () => close(now)));
      else message.append(button(t("conflict.theirs"), () => close(now)), button(t("conflict.mine"), overwrite));
    }
    fill(notes, message).scrollIntoView({ block: "nearest" });
  }

  const savable = () => (draft()?.changed ? !draft().orphans.length : confirmable());
  const save = () => savable() && change("PUT", "correction", (draft() ?? new Draft(report)).correction(false));
  const saveAndNext = async () => (await save()) && go(1);
  const cancel = () => (!draft().changed || confirm(t("discard.ask"))) && close();
  const withdraw = () => confirm(t("withdraw.ask")) && change("DELETE", "correction");

  function drawActions() {
    const { record, correction } = report;
    const verb = draft()?.changed ? "save" : "confirm";
    const saving = (key) => ({ key, disabled: !savable(), class: draft() && "primary" });
    const onward = place.has(1) && button(t(`${verb}.next`), saveAndNext, saving("Ctrl + Enter"));
    if (draft()) {
      const { past, future } = draft();
      const press = (letter) => () => body.onkey(new KeyboardEvent("keydown", { key: letter, ctrlKey: true }));
      return refill(
        buttons,
        button(t("undo"), press("z"), { disabled: !past.length, repeats: true }),
        button(t("redo"), press("y"), { disabled: !future.length, repeats: true }),
        button(t(verb), save, saving()),
        onward,
        button(t("cancel"), cancel),
      );
    }
    const step = (name, by, key) => button(t(name), () => go(by), { key, disabled: !place.has(by), repeats: true });
    refill(
      buttons,
      place.label && [h("span.faint", place.label), step("previous", -1, "K"), step("next", 1, "J")],
      record.patient_id && h("a.button", { href: `#/timeline/${key}` }, t("tab.timeline")),
      correction && button(t("withdraw"), withdraw),
      confirmable() && (onward || button(t("confirm"), save, saving("Ctrl + Enter"))),
      correctable() && button(t("edit"), edit, { key: "E", class: "primary" }),
    );
  }

  function onkey(event) {
    const letter = keyOf(event);
    const command = event.ctrlKey || event.metaKey;
    const saver = command && { S: draft() && save, ENTER: saveAndNext }[letter];
    if (saver) return (event.preventDefault(), event.repeat || saver());
    if (busy || event.target.closest("input:not([type=checkbox]), select")) return;
    if (draft()) return body.onkey(event);
    if (!command && !event.altKey) ({ E: edit, K: () => go(-1), J: () => go(1) })[letter]?.();
  }

  if (!draft()?.changed) state.drafts.delete(key);
  if (draft() && draft().text !== report.record.text) await carryDraft();
  else show();
  const bar = h(
    "div.bar",
    h("a.button.back", { href: state.queue.from, "aria-label": t("back"), title: t("back") }, "←"),
    heading,
    actions,
  );
  return Object.assign(h("div.stored", bar, notes, holder, saves), { onkey, onshown: () => body.reveal() });
}

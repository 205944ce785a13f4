// Reports that are pasted or uploaded.

import { ApiError, download, post } from "../api.js";
import { fill, h, isComposing, latestOnly, reveal, whenTyped } from "../dom.js";
import { t } from "../i18n.js";
import { facts, reader } from "../report/reader.js";
import { state } from "../state.js";
import { PRIVATE, button, downloads, errorNote, select } from "../widgets.js";
import { readingOptions } from "./columns.js";
import { EXAMPLES } from "./examples.js";
import { uploadedList } from "./uploaded.js";

/** `files` are the uploads that `reports` came from, if any, and `options` how they were read. */
const workOf = (given) => ({ text: "", files: [], options: [], columns: {}, reports: [], statuses: [], at: 0, ...given });
/** Outlasts a change of view. `earlier` is the work that an example, an upload or a pasted text took the place of. */
const held = { scheme: "", work: workOf(), earlier: null };

export async function pasteView() {
  const [latest, latestUpload] = [latestOnly(), latestOnly()];
  const [list, result, reading, back] = [h("div"), h("div.result"), h("div"), h("span")];
  const area = h("textarea", {
    ...PRIVATE,
    rows: 5,
    placeholder: t("paste.placeholder"),
    "aria-label": t("report.text"),
    ...whenTyped(() => result.inert && area.isConnected && submit(), 500),
  });
  const chooser = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange: () => upload([...chooser.files]),
  });
  const scheme = () => held.scheme || null;

  async function open(at) {
    const work = Object.assign(held.work, { at });
    list.firstChild?.choose(at);
    result.inert = true;
    try {
      const {
        records: [record],
        scheme_labels,
      } = await latest(post("/structure", { reports: [work.reports[at]], scheme: scheme() }));
      fill(
        result,
        h("div.bar", h("h2", work.files.length ? record.id : t("paste.result"), facts(record)), actions(work, record)),
        reader(record, scheme_labels[record.scheme] ?? {}),
      );
    } catch (error) {
      fill(result, explained(error));
    }
    result.inert = isStale();
  }

  const isStale = () => !held.work.files.length && held.work.reports.some((text) => text !== area.value);

  function explained(error) {
    if (error.code === "token") throw error;
    return errorNote(error);
  }

  function actions({ reports, at }, record) {
    const save = (table) => (format) => download("/structure/download", { reports, scheme: scheme(), table, format });
    async function store() {
      const { report_key } = await post("/reports", { report: reports[at], scheme: scheme() });
      state.queue = { from: "#/paste", entries: [] };
      location.hash = `#/report/${report_key}`;
    }
    const storable = state.about.database && record.status === "ok";
    return h(
      "div.actions",
      record.labels && downloads(save("labels"), t("labels")),
      downloads(save("findings"), t("section.findings")),
      storable && button(t("paste.store"), store),
    );
  }

  /** Put other work on screen, and keep the user's own to go back to. */
  function replace(work) {
    const { text, files } = held.work;
    if (files.length || (text.trim() && !Object.values(EXAMPLES).includes(text))) held.earlier = held.work;
    else if (work === held.earlier) held.earlier = null;
    return show(work);
  }

  function show(work) {
    const { text, files, options, columns, reports, at } = (held.work = work);
    if (area.value !== text) area.value = text;
    const pick = async (index) => (await open(index), reveal(result));
    fill(list, reports.length > 1 && uploadedList(work, pick)).firstChild?.check();
    fill(reading, files.length > 0 && readingOptions(columns, options, (given) => upload(files, given), false));
    fill(back, held.earlier && button(t("paste.back"), () => replace(held.earlier), { class: "chip" }));
    if (reports.length) return open(at);
    latest(Promise.resolve());
    fill(result).inert = false;
  }

  const pasted = (text) => workOf({ text, reports: text.trim() ? [text] : [] });

  function submit() {
    const work = pasted(area.value);
    if (!work.reports.length) area.focus();
    if (!held.work.files.length) show(work);
    else if (work.reports.length) replace(work);
  }

  /** What is on screen stays until the files have been read. */
  async function upload(files, options = []) {
    if (!files.length) return;
    chooser.value = "";
    const form = new FormData();
    for (const [name, value] of [...files.map((file) => ["files", file]), ...options]) form.append(name, value);
    const { max_bytes } = state.about;
    const again = files === held.work.files;
    try {
      if (files.reduce((sum, file) => sum + file.size, 0) > max_bytes)
        throw new ApiError("limit", { cause: "bytes", parameters: [max_bytes / 1e6] });
      const { reports, columns } = await latestUpload(post("/read", form));
      (again ? show : replace)(workOf({ files, options, columns, reports }));
    } catch (error) {
      const listed = error.columns?.length && Object.fromEntries(error.columns.map((name) => [name, null]));
      const columns = listed || (again ? held.work.columns : {});
      const retry = (given) => upload(files, given);
      const mendable = ["invalid", "choose_column"].includes(error.code);
      fill(reading, explained(error), mendable && readingOptions(columns, options, retry, true));
    }
  }

  area.addEventListener("input", (event) => {
    held.work.text = area.value;
    result.inert = isStale();
    if (event.inputType === "insertFromPaste") submit();
  });
  area.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !isComposing(event)) submit();
  });
  const schemes = [["", t("scheme.automatic")], ...state.about.schemes.map((name) => [name, t(`scheme.${name}`)])];
  const onchange = (event) => ((held.scheme = event.target.value), held.work.reports.length && open(held.work.at));
  const form = h(
    "section.card.paste",
    area,
    h(
      "div.actions",
      button(t("paste.go"), () => submit(), { class: "primary", key: "Ctrl + Enter" }),
      button(t("paste.upload"), () => chooser.click()),
      select(schemes, held.scheme, { onchange, "aria-label": t("labels") }),
      back,
      h("span.faint.end", t("examples")),
      Object.entries(EXAMPLES).map(([code, text]) =>
        button(t(`example.${code}`), () => replace(pasted(text)), { class: "chip" }),
      ),
    ),
    h("p.faint.small", t("paste.privacy")),
    chooser,
  );
  await show(held.work.files.length || !held.work.reports.length ? held.work : pasted(held.work.text));
  const view = h(
    "div.fills",
    { ondrop: (event) => upload([...event.dataTransfer.files]) },
    form,
    reading,
    h("div.beside", list, result),
  );
  return Object.assign(view, { onshown: () => (list.firstChild?.check(), held.work.reports.length || area.focus()) });
}

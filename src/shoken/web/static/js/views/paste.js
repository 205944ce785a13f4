// Reports that are pasted or uploaded.

import { ApiError, download, post } from "../api.js";
import { fill, h, latestOnly } from "../dom.js";
import { t } from "../i18n.js";
import { facts, reader } from "../report/reader.js";
import { state } from "../state.js";
import { PRIVATE, button, downloads, errorNote, field, input, select } from "../widgets.js";
import { EXAMPLES } from "./examples.js";

/** Outlasts a change of view. `files` are the uploads that `reports` came from, if any. */
const held = { text: "", scheme: "", files: [], reports: [], at: 0 };

export async function pasteView() {
  const latest = latestOnly();
  const [list, result] = [h("div"), h("div")];
  const area = h(
    "textarea",
    { ...PRIVATE, rows: 5, placeholder: t("paste.placeholder"), "aria-label": t("report.text") },
    held.text,
  );
  const chooser = h("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange: () => upload([...chooser.files]),
  });
  const scheme = () => held.scheme || null;

  async function open(at) {
    held.at = at;
    list
      .querySelectorAll("button")
      .forEach((entry, index) => (index === at || entry.ariaPressed === "true") && (entry.ariaPressed = index === at));
    try {
      const {
        records: [record],
        scheme_labels,
      } = await latest(post("/structure", { reports: [held.reports[at]], scheme: scheme() }));
      fill(
        result,
        h("div.bar", h("h2", held.files.length ? record.id : t("paste.result"), facts(record)), actions(record)),
        reader(record, scheme_labels[record.scheme] ?? {}),
      );
    } catch (error) {
      fail(error);
    }
  }

  function fail(error, ...more) {
    if (error.code === "token") throw error;
    fill(result, errorNote(error), more);
  }

  function actions(record) {
    const save = (table) => (format) =>
      download("/structure/download", { reports: held.reports, scheme: scheme(), table, format });
    async function store() {
      const { report_key } = await post("/reports", { report: held.reports[held.at], scheme: scheme() });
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

  function show(reports, files = [], at = 0) {
    Object.assign(held, { reports, files });
    const entry = (report, index) =>
      button([h("b", report.id), h("span.faint", report.text.slice(0, 60))], () => open(index), {
        "aria-pressed": false,
      });
    fill(
      list,
      reports.length > 1 &&
        h("section.card.picker", h("h3", t("count.reports", reports.length)), h("div", reports.map(entry))),
    );
    return reports.length ? open(at) : fill(result);
  }

  function submit(text = area.value) {
    area.value = held.text = text;
    if (text.trim()) show([text]);
    else area.focus();
  }

  async function upload(files, options = []) {
    if (!files.length) return;
    chooser.value = "";
    const form = new FormData();
    for (const [name, value] of [...files.map((file) => ["files", file]), ...options])
      if (value) form.append(name, value);
    show([]);
    if (files.reduce((sum, file) => sum + file.size, 0) > state.about.max_bytes) {
      return fail(new ApiError("limit", `At most ${state.about.max_bytes / 1e6} MB. For more, run shoken structure.`));
    }
    try {
      const { reports } = await latest(post("/read", form));
      area.value = held.text = "";
      show(reports, files);
    } catch (error) {
      fail(
        error,
        error.code === "invalid" && readingOptions(Object.fromEntries(options), (given) => upload(files, given)),
      );
    }
  }

  area.addEventListener(
    "input",
    (event) => ((held.text = area.value), event.inputType === "insertFromPaste" && submit()),
  );
  area.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit());
  const schemes = [["", t("scheme.automatic")], ...state.about.schemes.map((name) => [name, t(`scheme.${name}`)])];
  const onchange = (event) => ((held.scheme = event.target.value), held.reports.length && open(held.at));
  const form = h(
    "section.card.paste",
    area,
    h(
      "div.actions",
      button(t("paste.go"), () => submit(), { class: "primary", key: "Ctrl + Enter" }),
      button(t("paste.upload"), () => chooser.click()),
      select(schemes, held.scheme, { onchange, "aria-label": t("labels") }),
      h("span.faint.end", t("examples")),
      Object.entries(EXAMPLES).map(([code, text]) =>
        button(t(`example.${code}`), () => submit(text), { class: "chip" }),
      ),
    ),
    h("p.faint.small", t("paste.privacy")),
    chooser,
  );
  await show(held.reports, held.files, held.at);
  const view = h(
    "div.fills",
    { ondrop: (event) => upload([...event.dataTransfer.files]) },
    form,
    h("div.beside", list, result),
  );
  return Object.assign(view, { onshown: () => held.reports.length || area.focus() });
}

/** What the reader may have to be told before it can read a file. */
function readingOptions(given, retry) {
  const orders = [["", t("automatic")], ...["ymd", "dmy", "mdy"].map((order) => [order, t(`order.${order}`)])];
  return h(
    "form.card.options",
    { onsubmit: (event) => (event.preventDefault(), retry([...new FormData(event.target)])) },
    field(t("read.column"), input({ name: "text_column", value: given.text_column, placeholder: t("automatic") })),
    field(t("read.encoding"), input({ name: "encoding", value: given.encoding, placeholder: "cp932, gb18030, utf-8" })),
    field(t("read.order"), select(orders, given.date_order, { name: "date_order" })),
    h("button", t("read.again")),
  );
}

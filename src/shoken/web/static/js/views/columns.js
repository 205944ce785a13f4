// How uploaded files are read: which column is what, and what else the reader may have to be told.

import { h } from "../dom.js";
import { t } from "../i18n.js";
import { field, input, select } from "../widgets.js";

const FIELDS = ["text", "findings", "impression", "history", "id", "patient_id", "date", "modality", "facility"];
const ENCODINGS = ["utf-8", "cp932", "euc-jp", "gb18030", "big5", "utf-16"];

/** `columns` maps each name to the field that it was read as. `given` and `retry`'s argument are form fields. */
export function readingOptions(columns, given, retry, open) {
  const asked = new URLSearchParams(given);
  const automatic = (options, text = t("automatic")) => [["", text], ...options];
  const names = Object.keys(columns);

  function column(own) {
    const found = names.find((name) => columns[name] === own);
    const options = names.map((name) => [`${own}=${name}`, name]);
    const chosen = asked.getAll("column").find((value) => value.startsWith(`${own}=`));
    const unchosen = found && !chosen ? t("read.found", found) : undefined;
    return field(t(`read.${own}`), select(automatic(options, unchosen), chosen, { name: "column" }));
  }

  const choice = (name, options) => field(t(`read.${name}`), select(automatic(options), asked.get(name), { name }));
  const unused = names.filter((name) => !columns[name]);
  return h(
    "details.card.reading-options",
    { open },
    h("summary", t("read.options"), unused.length > 0 && h("span.faint", t("read.unused", unused.join(", ")))),
    h(
      "form.options",
      { onsubmit: (event) => (event.preventDefault(), retry([...new FormData(event.target)].filter(([, v]) => v))) },
      names.length > 0 && FIELDS.map(column),
      field(t("read.sheet"), input({ name: "sheet", value: asked.get("sheet"), placeholder: t("automatic") })),
      choice(
        "encoding",
        ENCODINGS.map((name) => [name, name]),
      ),
      choice(
        "date_order",
        ["ymd", "dmy", "mdy"].map((order) => [order, t(`order.${order}`)]),
      ),
      h("button", t("read.again")),
    ),
  );
}

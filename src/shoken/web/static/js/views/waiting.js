// What stands in for a view that cannot be shown yet.

import { setToken } from "../api.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { input } from "../widgets.js";

export function signInView(retry) {
  const token = input({ type: "password", required: true, "aria-label": t("token"), placeholder: t("token") });
  const onsubmit = (event) => (event.preventDefault(), setToken(token.value.split("token=").at(-1)), retry());
  const view = h(
    "form.card.notice",
    { onsubmit },
    h("h2", t("error.token")),
    h("p", t("token.help")),
    h("div.actions", token, h("button.primary", t("token.go"))),
  );
  return Object.assign(view, { onshown: () => token.focus() });
}

export function noDatabaseView() {
  const commands = "shoken structure reports.csv -o findings.duckdb\nshoken serve findings.duckdb";
  return h("section.card.notice", h("h2", t("error.no_database")), h("p", t("no_database.help")), h("pre", commands));
}

// What stands in for a view that cannot be shown yet.

import { adoptToken } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { input, note } from "../widgets.js";

export function signInView(retry, linkRefused) {
  const token = input({ type: "password", required: true, "aria-label": t("token"), placeholder: t("token") });
  const wrong = () => note("error", h("span", { role: "alert" }, t("token.wrong")));
  const message = h("div", linkRefused && wrong());
  async function onsubmit(event) {
    event.preventDefault();
    if (await adoptToken(token.value.normalize("NFKC").split("token=").at(-1))) return retry();
    fill(message, wrong());
    token.select();
  }
  const view = h(
    "form.card.notice",
    { onsubmit },
    h("h2", t("error.token")),
    h("p", t("token.help")),
    message,
    h("div.actions", token, h("button.primary", t("token.go"))),
  );
  return Object.assign(view, { onshown: () => token.focus() });
}

export function noDatabaseView() {
  const commands = "shoken structure reports.csv -o findings.duckdb\nshoken serve findings.duckdb";
  return h("section.card.notice", h("h2", t("error.no_database")), h("p", t("no_database.help")), h("pre", commands));
}

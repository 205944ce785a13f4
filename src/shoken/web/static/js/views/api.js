// The API's documentation, drawn from its OpenAPI description. Each operation can be tried.

import { request } from "../api.js";
import { fill, h } from "../dom.js";
import { t } from "../i18n.js";
import { PRIVATE, field, input } from "../widgets.js";

const SHOWN = 20_000;
const prose = (text = "") => text.split(/`+/).map((part, index) => (index % 2 ? h("code", part) : part));

export async function apiView() {
  const spec = await (await request("GET", "/openapi.json")).json();
  const resolve = (schema) => (schema.$ref ? spec.components.schemas[schema.$ref.split("/").pop()] : schema);
  const options = (schema) => (schema.anyOf ?? [schema]).map(resolve).filter(({ type }) => type !== "null");

  function typeOf(schema) {
    const name = (one) =>
      one.enum?.map((value) => `"${value}"`).join(" | ") ??
      (one.items ? `[${typeOf(one.items)}]` : one.contentMediaType ? "file" : (one.format ?? one.type));
    return options(schema).map(name).join(" | ");
  }

  function rows(schema, prefix = "") {
    return Object.entries(schema.properties ?? {}).map(([name, own]) => [
      h(
        "tr",
        h("td", h("code", prefix + name), schema.required?.includes(name) && " *"),
        h("td.faint", typeOf(own)),
        h("td", prose(own.description)),
      ),
      options(own).map((one) =>
        one.items ? rows(resolve(one.items), `${prefix}${name}[].`) : rows(one, `${prefix}${name}.`),
      ),
    ]);
  }

  function operation(path, method, { description, parameters = [], requestBody }) {
    const [[type, content] = []] = Object.entries(requestBody?.content ?? {});
    const schema = content && resolve(content.schema);
    const examples = Object.entries(schema?.properties ?? {})
      .filter(([, own]) => own.examples)
      .map(([name, own]) => [name, own.examples[0]]);
    const json =
      type === "application/json" &&
      h(
        "textarea",
        { ...PRIVATE, rows: 6, "aria-label": "JSON" },
        JSON.stringify(Object.fromEntries(examples), null, 2),
      );
    const files = type && !json && h("input", { type: "file", name: "files", multiple: true });
    const inputs = parameters.map((own) => input({ required: own.required, value: own.schema.default }));
    const output = h("div");

    async function onsubmit(event) {
      event.preventDefault();
      const query = new URLSearchParams();
      let address = path;
      parameters.forEach(({ name, in: place }, index) => {
        if (place === "path") address = address.replace(`{${name}}`, encodeURIComponent(inputs[index].value));
        else if (inputs[index].value) query.set(name, inputs[index].value);
      });
      const response = await request(
        method.toUpperCase(),
        `${address}?${query}`,
        json ? JSON.parse(json.value) : files ? new FormData(event.target) : undefined,
      );
      const isJson = response.headers.get("Content-Type") === "application/json";
      const text = isJson ? JSON.stringify(await response.json(), null, 2) : `${(await response.blob()).size} bytes`;
      fill(
        output,
        h(
          "pre",
          `${response.status} ${response.statusText}\n${text.slice(0, SHOWN)}${text.length > SHOWN ? "\n…" : ""}`,
        ),
      );
    }

    const form = h(
      "form",
      { onsubmit },
      parameters.map(({ name }, index) => field(name, inputs[index])),
      json,
      files,
      h("button", t("api.send")),
    );
    const summary = h(
      "summary",
      h("b.method", method.toUpperCase()),
      h("code", path),
      h("span.faint", prose(description)),
    );
    return h("details", summary, schema && h("table", h("tbody", rows(schema))), form, output);
  }

  const groups = {};
  for (const [path, methods] of Object.entries(spec.paths)) {
    for (const [method, own] of Object.entries(methods))
      (groups[own.tags[0]] ??= []).push(operation(path, method, own));
  }
  return h(
    "div.api",
    { lang: "en" },
    h(
      "div.bar",
      h("h2", "shoken API", h("span.fact", spec.info.version)),
      h("a", { href: "/openapi.json" }, "openapi.json"),
    ),
    h("p", prose(spec.info.description)),
    Object.entries(groups).map(([name, operations]) => h("section.card", h("h3", name), operations)),
  );
}

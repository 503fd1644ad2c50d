// The API's reference, drawn from the OpenAPI document. Each route can be tried from here.

import { get, hasToken, request } from "./api.js";
import { command, field, form, h, loading, put, withCode } from "./dom.js";
import { scope } from "./scope.js";

const EXAMPLES = { question: "Give me an overview of this repository", query: "read the settings", path: "README.md", symbol: "main", source: "https://github.com/OWNER/NAME" };
const LONGEST_REPLY = 100_000; // Characters. More would be slow to lay out.
const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export async function referenceView() {
  const { paths, components, info } = await get("openapi.json");
  const nameOf = (schema) => schema.$ref?.split("/").pop();
  const resolve = (schema) => components.schemas[nameOf(schema)] ?? schema;
  const options = (schema) => schema.anyOf ?? [schema];
  const typeOf = (schema) => options(schema).map((one) =>
    nameOf(one) ?? (one.enum ?? (one.const && [one.const]))?.map((value) => JSON.stringify(value)).join(" | ") ??
    (one.items ? `${typeOf(one.items)}[]` : one.type ?? "any")).join(" | ");
  const row = (name, about, required) => h("tr", null,
    h("td", null, h("code", null, name), required && " *"), h("td", null, typeOf(about)),
    h("td", null, withCode(about.description ?? ""), "default" in about && h("span.faint", null, ` Default: ${JSON.stringify(about.default)}`)));
  const table = (caption, rows) => h("div.table", null, h("table", null, caption && h("caption", null, caption), rows));

  /** A record's fields, then those of the records inside it. */
  function fields(schema, shown = new Set()) {
    return options(schema).map((one) => {
      if (one.items) return fields(one.items, shown);
      const { properties, required = [] } = resolve(one);
      if (!properties || shown.has(nameOf(one))) return null;
      shown.add(nameOf(one));
      const requiredFirst = ([a], [b]) => required.includes(b) - required.includes(a);
      return [
        table(nameOf(one), Object.entries(properties).sort(requiredFirst).map(([name, about]) => row(name, about, required.includes(name)))),
        Object.values(properties).map((about) => fields(about, shown)),
      ];
    });
  }

  function operation({ path, method, description, parameters = [], requestBody, responses }) {
    const [status, success] = Object.entries(responses)[0], body = requestBody?.content["application/json"].schema;
    const part = (title, schema) => schema && [h("h3", null, title), fields(schema)];
    return h("details.card.padded.prose", null,
      h("summary", null, h("code", null, `${method} ${path}`), " ", withCode(description)),
      parameters.length > 0 && [h("h3", null, "Parameters"), table(null, parameters.map((one) => row(one.name, one.schema, one.required)))],
      part("Request", body),
      h("h3", null, "Try it"), trial(method, path, parameters, body && exampleOf(resolve(body))),
      part(`Response ${status}`, success.content["application/json"]?.schema));
  }

  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, about]) => ({ path, method: method.toUpperCase(), ...about })));
  return h("div.scroll", null, h("div.column", null,
    h("h1", null, `HTTP API ${info.version}`),
    h("p", null, withCode('Send JSON, and `Authorization: Bearer TOKEN` where the server has tokens. A failure is `{"error": {"code", "message"}}`. Fields marked * are required. '),
      h("a", { href: "openapi.json" }, "openapi.json")),
    [...Map.groupBy(operations, ({ tags }) => tags[0])].map(([tag, group]) => [h("h2", null, tag), group.map(operation)])));
}

/** A body with the required fields, about the repositories that are chosen in the bar. */
function exampleOf({ properties, required = [] }) {
  const chosen = Object.entries({ repo: scope.repos[0], repos: scope.repos }).filter(([name]) => name in properties);
  return JSON.stringify(Object.fromEntries([...required.map((name) => [name, EXAMPLES[name] ?? ""]), ...chosen]), null, 2);
}

/** A form that sends the request, and shows the curl line that would send the same. */
function trial(method, pattern, parameters, example) {
  const curl = h("div"), reply = h("div");
  const inputs = parameters.map((one) => field(one.name, one.name, one.schema.default ?? "", { required: one.required }));
  const body = example && h("textarea", { "aria-label": "Request body", spellcheck: "false" }, example);

  function target() {
    const valueOf = (name) => inputs.find((input) => input.name === name).value;
    const query = new URLSearchParams(parameters.filter((one) => one.in === "query" && valueOf(one.name)).map(({ name }) => [name, valueOf(name)]));
    const path = pattern.slice(1).replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(valueOf(name)) || name.toUpperCase());
    return query.size ? `${path}?${query}` : path;
  }

  function drawCurl() {
    put(curl, command([
      "curl", method !== "GET" && `-X ${method}`, shellQuoted(new URL(target(), location).href),
      hasToken() && '-H "Authorization: Bearer $CODECITE_API_TOKEN"',
      body && `-H 'Content-Type: application/json' -d ${shellQuoted(body.value.replace(/\s*\n\s*/g, " "))}`,
    ].filter(Boolean).join(" ")));
  }

  function send() {
    if (method === "DELETE" && !confirm(`Really send DELETE /${target()}?`)) return;
    loading(reply, "Waiting for the reply", async () => {
      const response = await request(method, target(), body?.value), text = await response.text();
      const shown = response.headers.get("Content-Type") === "application/json" ? JSON.stringify(JSON.parse(text), null, 2) : text;
      return [
        h(response.ok ? "p.faint" : "p.problem", { role: "status" }, `Status ${response.status}`, shown.length > LONGEST_REPLY && ". Only its start is shown"),
        h("pre.reply", { tabindex: 0 }, shown.slice(0, LONGEST_REPLY)),
      ];
    });
  }

  const node = form("form.trial", send, inputs, body, curl, h("button.primary", null, "Send"), reply);
  node.addEventListener("input", drawCurl);
  drawCurl();
  return node;
}

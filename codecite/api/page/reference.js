// The API's reference, drawn from the OpenAPI document.

import { get } from "./api.js";
import { h, withCode } from "./dom.js";

export async function referenceView() {
  const { paths, components, info } = await get("openapi.json");
  const nameOf = (schema) => schema.$ref?.split("/").pop();
  const resolve = (schema) => components.schemas[nameOf(schema)] ?? schema;
  const options = (schema) => schema.anyOf ?? [schema];
  const typeOf = (schema) => options(schema).map((one) =>
    nameOf(one) ?? (one.enum ?? (one.const && [one.const]))?.map((value) => JSON.stringify(value)).join(" | ") ??
    (one.items ? `${typeOf(one.items)}[]` : one.type ?? "any")).join(" | ");

  /** A record's fields, then those of the records inside it. */
  function fields(schema, shown = new Set()) {
    return options(schema).map((one) => {
      if (one.items) return fields(one.items, shown);
      const { properties, required = [] } = resolve(one);
      if (!properties || shown.has(nameOf(one))) return null;
      shown.add(nameOf(one));
      const requiredFirst = ([a], [b]) => required.includes(b) - required.includes(a);
      const row = ([name, about]) => h("tr", null,
        h("td", null, h("code", null, name), required.includes(name) && " *"), h("td", null, typeOf(about)),
        h("td", null, withCode(about.description ?? ""), "default" in about && h("span.faint", null, ` Default: ${JSON.stringify(about.default)}`)));
      return [
        h("div.table", null, h("table", null, h("caption", null, nameOf(one)), Object.entries(properties).sort(requiredFirst).map(row))),
        Object.values(properties).map((about) => fields(about, shown)),
      ];
    });
  }

  function operation({ path, method, description, requestBody, responses }) {
    const [status, success] = Object.entries(responses)[0];
    const part = (title, schema) => schema && [h("h3", null, title), fields(schema)];
    return h("details.card.padded.prose", null,
      h("summary", null, h("code", null, `${method.toUpperCase()} ${path}`), " ", withCode(description)),
      part("Request", requestBody?.content["application/json"].schema),
      part(`Response ${status}`, success.content["application/json"]?.schema));
  }

  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, about]) => ({ path, method, ...about })));
  return h("div.scroll", null, h("div.column", null,
    h("h1", null, `HTTP API ${info.version}`),
    h("p", null, withCode('Send JSON, and `Authorization: Bearer TOKEN` where the server has tokens. A failure is `{"error": {"code", "message"}}`. Fields marked * are required. '),
      h("a", { href: "openapi.json" }, "openapi.json")),
    [...Map.groupBy(operations, ({ tags }) => tags[0])].map(([tag, group]) => [h("h2", null, tag), group.map(operation)])));
}

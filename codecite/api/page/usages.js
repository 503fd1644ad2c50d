// Where a symbol is used, what it calls and which tests reach it, from the code graph.

import { post } from "./api.js";
import { button, count, field, form, h, loading, notes } from "./dom.js";
import { coloured, tokenLines } from "./highlight.js";
import { link, scope } from "./scope.js";
import { opens } from "./viewer.js";

const RELATIONS = { usages: "usage", callers: "caller", callees: "call", tests: "test" };

export function usagesView(query) {
  const symbol = query.get("symbol");
  const relation = Object.keys(RELATIONS).find((name) => name === query.get("relation")) ?? "usages";
  const tab = (name) =>
    h("a", { href: link("usages", { symbol, relation: name }), "aria-current": name === relation && "page" }, name);
  const results = (repo) => {
    const node = h("div");
    loading(node, "Following references", () => page(repo, symbol, relation, 0));
    return [scope.repos.length > 1 && h("h2", null, repo), node];
  };
  return h("div.scroll", null, h("div.column", null,
    form("form.query", (fields) => (location.hash = link("usages", { ...fields, relation })),
      field("symbol", "A name, such as Class.method", symbol, { required: true }),
      h("button.primary", null, "Find")),
    symbol
      ? [h("nav.tabs", { "aria-label": "Relation" }, Object.keys(RELATIONS).map(tab)), scope.repos.map(results)]
      : h("p.faint", null, "Every use of a function, class or attribute, computed from the code graph.")));
}

async function page(repo, symbol, relation, offset) {
  const { ref } = scope;
  const body = { repo, ref, symbol: symbol.trim(), offset };
  const found = await (relation === "tests" ? post("v1/graph/tests", body) : post("v1/graph/refs", { ...body, relation }));
  const byName = (name) => h("a.plain", { href: link("usages", { symbol: name, relation }) }, name);
  const row = (use) => opens("button.use", { repo, path: use.path, start_line: use.line, end_line: use.line, symbol: use.within }, ref,
    h("span.faint", null, String(use.line)),
    h("code", null, use.name ?? coloured(tokenLines(use.text, use.path)[0])),
    h("span.faint", null, use.via ? use.via.length > 0 && `via ${use.via.join(" → ")}` : use.within),
    use.certainty === "possible" && h("span.badge.extract", { title: "The name matches, but the target is not proven." }, "possible"),
    use.role && h("span.badge", null, use.role));
  const files = Map.groupBy(found.references ?? found.tests, (use) => use.path);
  const rest = h("div", null, found.next_offset &&
    button("Show more", () => loading(rest, "Following references", () => page(repo, symbol, relation, found.next_offset)), "plain"));
  return [
    !offset && [
      notes(found.warnings),
      h("p.faint", { role: "status" }, `${count(found.total, RELATIONS[relation])}. ${found.note ?? ""}`),
      found.near.length > 0 && h("p.actions", null, "Similar names:", found.near.map(byName)),
      found.candidates.length > 1 &&
        h("p.actions", null, "This name has several definitions:", found.candidates.slice(0, 20).map((one) => byName(one.full_name))),
    ],
    [...files].map(([path, uses]) => h("section.card", null, h("h3", null, path), uses.map(row))),
    rest,
  ];
}

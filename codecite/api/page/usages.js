// Where a symbol is used, what it calls and which tests reach it, from the code graph.

import { post } from "./api.js";
import { coloured, highlight } from "./code.js";
import { button, count, field, form, h, loading, notes } from "./dom.js";
import { link, scope } from "./scope.js";
import { opens } from "./viewer.js";

const RELATIONS = { usages: "usage", callers: "caller", callees: "call", tests: "test" };
const MATCH_KINDS = { skipped: "skipped file", unparsed: "unparsed file", config: "configuration", other: "other code" };
const MOST_CANDIDATES = 20;

/** `of` and `of_ref` narrow the list to where a name was clicked, and leave the scope as it is. */
export function usagesView(query) {
  const symbol = query.get("symbol")?.trim(), of = query.get("of");
  const relation = Object.keys(RELATIONS).find((name) => name === query.get("relation")) ?? "usages";
  const [repos, ref] = of ? [[of], query.get("of_ref")] : [scope.repos, scope.ref];
  const tab = (name) =>
    h("a", { href: link("usages", { symbol, relation: name, of, of_ref: of && ref }), "aria-current": name === relation && "page" }, name);
  const results = (repo) => [(of || repos.length > 1) && h("h2", null, repo), pageIn(h("div"), { repo, ref, symbol, offset: 0 }, relation)];
  return h("div.scroll", null, h("div.column", null,
    form("form.query", (fields) => (location.hash = link("usages", { ...fields, relation })),
      field("symbol", "A name, such as Class.method", symbol, { required: true }),
      h("button.primary", null, "Find")),
    symbol
      ? [h("nav.tabs", { "aria-label": "Relation" }, Object.keys(RELATIONS).map(tab)), repos.map(results)]
      : h("p.faint", null, "Every use of a function, class or attribute, computed from the code graph.")));
}

const pageIn = (node, body, relation) => loading(node, "Following references", () => page(body, relation));

async function page(body, relation) {
  const { repo, ref, offset } = body;
  const found = await (relation === "tests" ? post("v1/graph/tests", body) : post("v1/graph/refs", { ...body, relation }));
  const byName = (symbol) => h("a.plain", { href: link("usages", { symbol, relation, of: repo, of_ref: ref }) }, symbol);
  const rest = h("div", null, found.next_offset &&
    button("Show more", () => pageIn(rest, { ...body, offset: found.next_offset }, relation), "plain"));
  const [uses, matches] = await Promise.all([found.references ?? found.tests, found.text_matches].map((list) => byFile(list, body)));
  const more = found.total_text_matches - found.text_matches.length;
  return [
    !offset && [
      notes(found.warnings),
      h("p.faint", { role: "status" }, `${count(found.total, RELATIONS[relation])}. ${found.note ?? ""}`),
      found.near.length > 0 && h("p.actions", null, "Similar names:", found.near.map(byName)),
      found.candidates.length > 1 &&
        h("p.actions", null, "This name has several definitions:", found.candidates.slice(0, MOST_CANDIDATES).map((one) => byName(one.full_name))),
    ],
    uses,
    rest,
    matches.length > 0 && h("section.mentions", null,
      h("h2", null, "Also in the text"),
      h("p.faint", null, `The name stands on ${count(found.total_text_matches, "more line")}, which the code graph cannot account for.`,
        more > 0 && ` The first ${found.text_matches.length} are shown.`),
      matches),
  ];
}

/** References, tests or text matches, in a card for each file. */
async function byFile(uses, { repo, ref }) {
  const texts = uses.length ? await highlight(uses.map(({ text = "", path }) => ({ text, language: path }))) : [];
  const row = (use) => opens("button.use", { repo, path: use.path, start_line: use.line, end_line: use.line, symbol: use.within }, ref,
    h("span.faint", null, String(use.line)),
    h("code", null, use.name ?? coloured(use.tokens)),
    h("span.faint", null, use.via ? use.via.length > 0 && `via ${use.via.join(" → ")}` : use.within),
    use.certainty === "possible" && h("span.badge.extract", { title: "The name matches, but the target is not proven." }, "possible"),
    (use.role ?? use.kind) && h("span.badge", null, use.role ?? MATCH_KINDS[use.kind] ?? use.kind));
  const files = Map.groupBy(uses.map((use, index) => ({ ...use, tokens: texts[index][0] })), (use) => use.path);
  return [...files].map(([path, own]) => h("section.card", null, h("h3", null, path), own.map(row)));
}

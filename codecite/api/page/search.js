// Search: the code that a question would be answered from, with no model.

import { post } from "./api.js";
import { codeBlock, codeLine, highlight, textOf } from "./code.js";
import { count, field, form, h, loading, notes } from "./dom.js";
import { markdownEach } from "./markdown.js";
import { link, scope } from "./scope.js";
import { address, opens } from "./viewer.js";

const PREVIEW = 8; // Lines.
const STOP_WORDS = /^(does|from|that|this|what|when|where|which|with)$/;

export function searchView(query) {
  const [q, path] = [query.get("q"), query.get("path")];
  const results = h("div", null, h("p.faint", null, "Words, a symbol, path:10-20, a permalink or a traceback."));
  if (q) loading(results, "Searching", () => search(q, path));
  return h("div.scroll", null, h("div.column", null,
    form("form.query", (fields) => (location.hash = link("search", fields)),
      field("q", "Search the code", q, { required: true }),
      field("path", "Folder or glob", path),
      h("button.primary", null, "Search")),
    results));
}

async function search(query, path) {
  const { repos, ref } = scope;
  const found = await post("v1/search", { query, repos, ref, paths: path ? [path] : [] });
  const place = (span) => opens("button.place", span, ref,
    h("code", null, (repos.length > 1 ? `${span.repo}:` : "") + address(span)), h("span.faint", null, span.symbol));
  const near = found.near.map((q) => h("a.plain", { href: link("search", { q, path }) }, q));
  const highlighted = await highlight(found.spans.map(({ text, path: language }) => ({ text, language })));
  const finding = async ({ title, facts }) => {
    const [heading, ...texts] = await markdownEach([`### ${title}`, ...facts.map((fact) => fact.text)]);
    return h("section.card.prose.padded", null, heading, facts.map((fact, index) => [texts[index], fact.spans.map(place)]));
  };
  return [
    notes(found.warnings),
    !found.found && notes([`The code does not seem to hold this. ${found.unknown.length ? `Not in it: ${found.unknown.join(", ")}` : ""}`]),
    near.length > 0 && h("p.actions", null, "Similar names:", near),
    await Promise.all(found.findings.map(finding)),
    h("p.faint", { role: "status" }, count(found.spans.length, "result")),
    found.spans.map((span, index) => h("section.card", null, place(span), preview(span, highlighted[index], query))),
  ];
}

/** The run of lines that holds most of the query's words, with those words marked. */
function preview(span, lines, query) {
  const words = query.toLowerCase().match(/[\p{L}\p{N}_]{4,}/gu) ?? [];
  const stems = words.filter((word) => !STOP_WORDS.test(word)).map((word) => word.replace(/(?<=.{4})(ing|ed|es|s)$/, ""));
  const score = (start) => {
    const text = lines.slice(start, start + PREVIEW).map(textOf).join("\n").toLowerCase();
    return stems.filter((stem) => text.includes(stem)).length;
  };
  let best = 0;
  for (let start = 1; start <= lines.length - PREVIEW; start++) if (score(start) > score(best)) best = start;
  const pattern = new RegExp(`(${stems.join("|") || "(?!)"})`, "iu");
  const marked = (tokens) => tokens.flatMap(([kind, text]) => text.split(pattern).map((piece, index) => [index % 2 ? "hit" : kind, piece]));
  return codeBlock(lines.slice(best, best + PREVIEW).map((line, index) => codeLine(marked(line), span.start_line + best + index)));
}

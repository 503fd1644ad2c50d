// Markdown to elements. There is no HTML and no image in this dialect, and the caller decides what
// a link or a citation becomes, so text from a model or from code can only ever be shown.

import { diagram } from "./diagram.js";
import { h } from "./dom.js";
import { codeBlock, codeLine, tokenLines } from "./highlight.js";

const INLINE = new RegExp([
  /\\(?<escaped>[!-/:-@[-`{-~])/,
  /(?<!`)(?<ticks>`+)(?!`)(?<code>.+?)(?<!`)\k<ticks>(?!`)/,
  /!?\[(?<label>(?:\\.|`[^`]*`|[^[\]\\`])*)\]\((?:<(?<wide>[^<>]*)>|(?<target>[^\s()]*))\)/,
  /\[(?<cite>\d+)\]/,
  /&(?<entity>amp|lt|gt|quot);/,
  /(?<stress>\*{1,3}|(?<![\p{L}\p{N}_])_(?!_)|(?<!_)_(?![\p{L}\p{N}_]))/u,
].map((part) => part.source).join("|"), "gsu");
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"' };
const FENCE = /^( *)(`{3,}(?!.*`)|~{3,}) *([\w+#-]*)/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])( *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +/;
const UNDER_HEAD = /^(?=.*\|)(?=.*-)[ :|-]+$/;
const NUMBERED = /^ *\d+(  |$)|^ +\.\.\.$/;
const DEEPEST = 12;

/** `cite(n)` and `link(target, label)` give a node, or nothing to leave the text as it is. */
export function markdown(text, hooks = {}) {
  return blocks(text.split(/\r?\n/), hooks, 0);
}

export function inline(text, hooks = {}) {
  const nodes = [], open = [];
  let end = 0;
  for (const found of text.matchAll(INLINE)) {
    const { escaped, code, label, wide, target, cite, entity, stress } = found.groups;
    nodes.push(text.slice(end, found.index));
    end = found.index + found[0].length;
    if (stress && open.at(-1)?.stress === stress && /\S/.test(text[found.index - 1])) {
      const [, ...inside] = nodes.splice(open.pop().at);
      nodes.push(h(stress.length > 1 ? "strong" : "em", null, inside));
    } else if (stress) {
      if (/\S/.test(text[end] ?? "")) open.push({ stress, at: nodes.length });
      nodes.push(stress);
    } else if (code) nodes.push(h("code", null, code.replace(/^ (.+) $/s, "$1")));
    else if (cite) nodes.push(hooks.cite?.(Number(cite)) ?? found[0]);
    else if (label !== undefined) nodes.push(hooks.link?.(wide ?? target, inline(label)) ?? found[0]);
    else nodes.push(escaped ?? ENTITIES[entity]);
  }
  return [...nodes, text.slice(end)];
}

function blocks(lines, hooks, depth) {
  if (depth > DEEPEST) return [h("p", null, lines.join("\n"))];
  const nodes = [];
  let at = 0;
  const takeWhile = (test) => {
    const start = at;
    while (at < lines.length && test(lines[at], at)) at++;
    return lines.slice(start, at);
  };
  const startsTable = (index) => lines[index].includes("|") && UNDER_HEAD.test(lines[index + 1] ?? "");
  const startsBlock = (line, index) =>
    !line.trim() || startsTable(index) || [FENCE, HEADING, RULE, QUOTE, ITEM].some((start) => start.test(line));

  function list([, indent, marker]) {
    const ordered = /\d/.test(marker), items = [];
    for (let item; (item = ITEM.exec(lines[at] ?? "")) && /\d/.test(item[2]) === ordered; ) {
      const margin = new RegExp(`^ {0,${item[0].length}}`);
      const first = lines[at++].slice(item[0].length);
      const rest = takeWhile((line) => !line.trim() || line.search(/\S/) > indent.length + 1);
      items.push(h("li", null, blocks([first, ...rest.map((line) => line.replace(margin, ""))], hooks, depth + 1)));
    }
    return ordered ? h("ol", { start: parseInt(marker) }, items) : h("ul", null, items);
  }

  while (at < lines.length) {
    const line = lines[at];
    let found;
    if (!line.trim() || /^<!--.*-->$/.test(line)) at++;
    else if ((found = FENCE.exec(line))) {
      const [, indent, ticks, language] = found;
      const closing = new RegExp(`^ *${ticks}+ *$`), margin = new RegExp(`^ {0,${indent.length}}`);
      at++;
      nodes.push(fenced(takeWhile((row) => !closing.test(row)).map((row) => row.replace(margin, "")), language));
      at++;
    } else if ((found = HEADING.exec(line))) {
      nodes.push(h(`h${found[1].length}`, null, inline(found[2], hooks)));
      at++;
    } else if (RULE.test(line)) {
      nodes.push(h("hr"));
      at++;
    } else if (QUOTE.test(line)) {
      const quoted = takeWhile((row) => QUOTE.test(row)).map((row) => row.replace(QUOTE, ""));
      nodes.push(h("blockquote", null, blocks(quoted, hooks, depth + 1)));
    } else if ((found = ITEM.exec(line))) nodes.push(list(found));
    else if (startsTable(at)) nodes.push(table(takeWhile((row) => row.includes("|")), hooks));
    else nodes.push(h("p", null, inline(takeWhile((row, index) => !startsBlock(row, index)).join("\n"), hooks)));
  }
  return nodes;
}

function fenced(rows, language) {
  const drawn = language === "mermaid" && diagram(rows);
  if (drawn) return drawn;
  // An extract writes each line's number before it. Those go to the gutter.
  const gutter = rows.every((row) => NUMBERED.test(row)) && /^ *\d+  /.exec(rows[0])?.[0].length;
  const lines = tokenLines(rows.map((row) => row.slice(gutter)).join("\n"), language);
  return codeBlock(lines.map((pairs, index) => codeLine(pairs, gutter && rows[index].slice(0, gutter).trim())));
}

function table([head, , ...body], hooks) {
  const cells = (row) => row.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
  const draw = (row, tag) =>
    h("tr", null, cells(row).map((cell) => h(tag, null, inline(cell.trim().replaceAll("\\|", "|"), hooks))));
  return h("div.table", { tabindex: 0 },
    h("table", null, h("thead", null, draw(head, "th")), h("tbody", null, body.map((row) => draw(row, "td")))));
}

// Colours for code, from the few things that most languages share. A miss costs only a colour.

import { h } from "./dom.js";

const SHARED = `as assert async await break case class continue else false finally for if import in return
  self super true try while yield`;
const SCRIPT_WORDS = `and def del do done elif elsif end esac except False fi from global is lambda nil None
  nonlocal not or pass raise rescue then True unless when with`;
const BRACED_WORDS = `abstract catch chan const constexpr default defer do enum export extends extern final fn
  foreach from fun func function go goto impl implements inline instanceof interface let loop match mod mut
  namespace new nil null nullptr override package private protected pub public range readonly static struct
  switch template this throw throws trait type typedef typeof union use using var virtual void where`;
const DEFINERS = /^(class|def|enum|fn|fun|func|function|interface|struct|trait|type)$/;

const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const syntax = (words, comment, string) => ({
  keywords: new Set(`${SHARED} ${words}`.split(/\s+/)),
  pattern: new RegExp(String.raw`(${comment})|(${string})|(\b\d[\w.]*)|(@?[\p{L}_$][\p{L}\p{N}_$]*)`, "gu"),
});
const SLASHES = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const HASHED = syntax(SCRIPT_WORDS, String.raw`(?<![\w$\{])#.*`, String.raw`"""[^]*?"""|'''[^]*?'''|${QUOTED}`);
const BRACED = syntax(BRACED_WORDS, SLASHES, `${QUOTED}|\`(?:\\\\.|[^\`\\\\])*\``);
const RUST = syntax(BRACED_WORDS, SLASHES, String.raw`"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\\n])'`);
const SYNTAXES = [
  [/^(py[iwx]?|python|ipynb|rb|ruby|sh|bash|zsh|ya?ml|toml|cfg|makefile|dockerfile)$/, HASHED],
  [/^(rs|rust)$/, RUST],
  [/^([cm]?[jt]sx?|(java|type)script|json|go|java|kts?|kotlin|php|cs|csharp|swift|scala|[ch](c|h|pp|xx)?|cuh?|cuda)$/, BRACED],
];
// These could make a line read differently from how it runs.
const INVISIBLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const LONGEST = 2000;

function* tokens(text, { keywords, pattern } = {}) {
  let end = 0, previous = "";
  for (const found of pattern ? text.matchAll(pattern) : []) {
    const [token, comment, string, number] = found;
    let kind = comment ? "comment" : string ? "string" : number ? "number" : "name";
    if (keywords.has(token) && text[found.index - 1] !== ".") kind = "keyword";
    else if (kind === "name" && (token[0] === "@" || DEFINERS.test(previous))) kind = "name.defined";
    yield ["", text.slice(end, found.index)];
    yield [kind, token];
    [end, previous] = [found.index + token.length, kind === "keyword" ? token : ""];
  }
  yield ["", text.slice(end)];
}

/** Each line as [kind, text] pairs. `language` is a name or a path. */
export function tokenLines(text, language) {
  const suffix = language.toLowerCase().split(/[./]/).pop();
  const known = SYNTAXES.find(([names]) => names.test(suffix))?.[1];
  const shown = text.split("\n").map((line) =>
    (line.length > LONGEST ? `${line.slice(0, LONGEST)}…` : line.replace(/\r$/, ""))
      .replace(INVISIBLE, (char) => `\\u${char.charCodeAt().toString(16).padStart(4, "0")}`));
  const lines = [[]];
  for (const [kind, token] of tokens(shown.join("\n"), known)) {
    token.split("\n").forEach((piece, index) => {
      if (index) lines.push([]);
      if (piece) lines.at(-1).push([kind, piece]);
    });
  }
  return lines;
}

export const coloured = (pairs) => pairs.map(([kind, text]) => (kind ? h(`span.${kind}`, null, text) : text));

/** One row of code. Its number is drawn by the style sheet, so that copying leaves it out. */
export function codeLine(pairs, number, marked) {
  return h(marked ? "div.line.marked" : "div.line", { "data-line": number }, coloured(pairs), "\n");
}

export const codeBlock = (rows) => h("div.code", { tabindex: 0 }, h("div", null, rows));

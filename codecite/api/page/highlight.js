// Colours for code, from the few things that most languages share. A miss costs only a colour.

import { h } from "./dom.js";

const KEYWORDS = new Set(`abstract and as assert async await break case catch chan class const constexpr
  continue def default defer del do done elif else elsif end enum esac except export extends extern false
  False fi final finally fn for foreach from fun func function go goto if impl implements import in inline
  instanceof interface is lambda let loop match mod module mut namespace new nil None nonlocal not null
  nullptr or override package pass private protected pub public raise readonly return self static struct
  super switch template then this throw throws trait true True try type typedef typeof union unless use
  using val var virtual void when where while with yield`.split(/\s+/));
const DEFINERS = /^(class|def|enum|fn|fun|func|function|interface|struct|trait|type)$/;

const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const syntax = (comment, string) =>
  new RegExp(String.raw`(${comment})|(${string})|(\b\d[\w.]*)|(@?[\p{L}_$][\p{L}\p{N}_$]*)`, "gu");
const SLASHES = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const HASHED = syntax(String.raw`(?<![\w$\{])#.*`, String.raw`"""[^]*?"""|'''[^]*?'''|${QUOTED}`);
const BRACED = syntax(SLASHES, `${QUOTED}|\`(?:\\\\.|[^\`\\\\])*\``);
const RUST = syntax(SLASHES, String.raw`"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\\n])'`);
const SYNTAXES = [
  [/^(py[iwx]?|python|ipynb|rb|ruby|sh|bash|zsh|ya?ml|toml|cfg|makefile|dockerfile)$/, HASHED],
  [/^(rs|rust)$/, RUST],
  [/^([cm]?[jt]sx?|(java|type)script|json|go|java|kts?|kotlin|php|cs|csharp|swift|scala|[ch](c|h|pp|xx)?|cuh?|cuda)$/, BRACED],
];
// These could make a line read differently from how it runs.
const INVISIBLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const LONGEST = 2000;

function* tokens(text, pattern) {
  let end = 0, previous = "";
  for (const found of pattern ? text.matchAll(pattern) : []) {
    const [token, comment, string, number] = found;
    let kind = comment ? "comment" : string ? "string" : number ? "number" : "name";
    if (KEYWORDS.has(token) && text[found.index - 1] !== ".") kind = "keyword";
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
  const pattern = SYNTAXES.find(([names]) => names.test(suffix))?.[1];
  const shown = text.split("\n").map((line) =>
    (line.length > LONGEST ? `${line.slice(0, LONGEST)}…` : line.replace(/\r$/, ""))
      .replace(INVISIBLE, (char) => `\\u${char.charCodeAt().toString(16).padStart(4, "0")}`));
  const lines = [[]];
  for (const [kind, token] of tokens(shown.join("\n"), pattern)) {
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

// Lines of code as elements. A line is a list of [kind, text] tokens, which the server makes.

import { post } from "./api.js";
import { h } from "./dom.js";

/** The lines of each `{text, language}`. The language may be given as a file's path. */
export const highlight = (excerpts) => post("ui/highlight", { excerpts });

export const textOf = (tokens) => tokens.map(([, text]) => text).join("");
export const coloured = (tokens) => tokens.map(([kind, text]) => (kind ? h(`span.${kind}`, null, text) : text));

/** A line's number is drawn by the style sheet, so that copying leaves it out. */
export const numberedLine = (pieces, number) =>
  h("div.line", { "data-line": number }, number != null && h("span.gutter", { "data-line": number }), pieces, "\n");
export const codeLine = (tokens, number) => numberedLine(coloured(tokens), number);

export const codeBlock = (rows) => h("div.code", { tabindex: 0 }, h("div", null, rows));

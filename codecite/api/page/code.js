// Lines of code as elements. A line is a list of [kind, text] tokens, which the server makes.

import { h } from "./dom.js";

export const textOf = (tokens) => tokens.map(([, text]) => text).join("");
export const coloured = (tokens) => tokens.map(([kind, text]) => (kind ? h(`span.${kind}`, null, text) : text));

/** One row of code. Its number is drawn by the style sheet, so that copying leaves it out. */
export const codeLine = (tokens, number) => h("div.line", { "data-line": number }, coloured(tokens), "\n");

export const codeBlock = (rows) => h("div.code", { tabindex: 0 }, h("div", null, rows));

// A whole file as lines of code, in which a name is followed by a click or with the keyboard.

import { codeBlock, numberedLine, textOf } from "./code.js";
import { h } from "./dom.js";

const WORD = /([\p{L}\p{N}_]+)/u;
const NAMED_KINDS = ["", "title", "macro"];
const LINE_HEIGHT = 20; // Pixels, as in the style sheet.
const CHUNK = 200; // Lines that the browser lays out together, and only when they come into view.

/**
 * `actions.follow(name)` gets a name as `LINE:WORD:NTH`, where NTH counts the same word earlier on
 * the line. `actions.mark(start, end)` gets the lines that the reader chose.
 */
export function sourceView({ lines, start_line: first = 1, has_names: hasNames }, actions) {
  const rows = lines.map((tokens, index) => row(tokens, first + index, hasNames));
  const chunks = [];
  for (let start = 0; start < rows.length; start += CHUNK) {
    const chunk = h("div.chunk", null, rows.slice(start, start + CHUNK));
    chunk.style.containIntrinsicHeight = `${chunk.children.length * LINE_HEIGHT}px`;
    chunks.push(chunk);
  }
  const node = codeBlock(rows.length ? chunks : h("p.line.faint", null, "This file is empty."));
  node.role = "group";
  node.ariaLabel = "Code. The arrow keys move between names, Enter goes to a definition, and L marks a line";
  let anchor = null; // Where a range of marked lines begins.

  const rowAt = (line) => rows[line - first];
  const lineOf = (element) => Number(element.closest(".line").dataset.line);
  const namesOn = (line) => [...rowAt(line)?.querySelectorAll(".name") ?? []];
  const find = (name) => namesOn(parseInt(name)).find((one) => one.dataset.name === name);
  const mark = (line, extend) => {
    if (!extend || !anchor) anchor = line;
    actions.mark(Math.min(anchor, line), Math.max(anchor, line));
  };

  function focus(name, options) {
    if (!name) return;
    Object.assign(name, { tabIndex: -1, role: "link" }).focus(options);
  }

  /** The nearest line with names from `line` on, in the direction `step`. */
  function namesFrom(line, step) {
    while (rowAt(line) && !namesOn(line).length) line += step;
    return namesOn(line);
  }

  function next(from, key) {
    if (!from.matches(".name")) {
      const top = first + Math.ceil(node.scrollTop / LINE_HEIGHT);
      return namesFrom(anchor >= top && anchor < top + node.clientHeight / LINE_HEIGHT ? anchor : top, 1)[0];
    }
    const line = lineOf(from), own = namesOn(line), index = own.indexOf(from);
    if (key === "ArrowRight") return own[index + 1] ?? namesFrom(line + 1, 1)[0];
    if (key === "ArrowLeft") return own[index - 1] ?? namesFrom(line - 1, -1).at(-1);
    const step = key === "ArrowDown" ? 1 : -1, others = namesFrom(line + step, step);
    return others[index] ?? others.at(-1);
  }

  node.addEventListener("click", ({ target, shiftKey }) => {
    if (target.matches(".gutter")) mark(lineOf(target), shiftKey);
    else if (target.matches(".name") && getSelection().isCollapsed) {
      focus(target, { preventScroll: true });
      actions.follow(target.dataset.name);
    }
  });
  node.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (key.startsWith("Arrow") && hasNames) focus(next(target, key));
    else if (!target.matches(".name")) return;
    else if (key === "Enter") actions.follow(target.dataset.name);
    else if (key.toLowerCase() === "l") mark(lineOf(target), event.shiftKey);
    else return;
    event.preventDefault();
  });

  function setClass(name, elements) {
    for (const old of node.querySelectorAll(`.${name}`)) old.classList.remove(name);
    for (const element of elements) element?.classList.add(name);
  }

  return {
    node,
    position: () => ({ top: node.scrollTop, left: node.scrollLeft, name: document.activeElement.dataset.name }),
    highlight: (names) => setClass("same", names.map(find)),
    textOf: (line) => textOf(lines[line - first]),
    /** Mark the address's lines. Scroll to them, unless there is a `position` to return to. */
    show({ lines: range, name }, position) {
      const [start, end = start] = range?.split("-").map(Number) ?? [];
      setClass("marked", start ? rows.slice(Math.max(0, start - first), Math.max(0, end - first + 1)) : []);
      if (anchor !== end) anchor = start;
      node.scrollTo(position?.left ?? 0, position?.top ?? (start - first) * LINE_HEIGHT - node.clientHeight / 5);
      if (document.activeElement.closest(".scope")) return;
      node.focus({ preventScroll: true });
      focus(find(position?.name ?? name), { preventScroll: true });
    },
  };
}

function row(tokens, line, hasNames) {
  const seen = new Map();
  const pieces = tokens.map(([kind, text]) => {
    const parts = text.split(WORD).map((part, index) => {
      if (index % 2 === 0) return part;
      const nth = seen.get(part) ?? 0;
      seen.set(part, nth + 1);
      const isName = hasNames && NAMED_KINDS.includes(kind) && !/^\d/.test(part);
      return isName ? h("span.name", { "data-name": `${line}:${part}:${nth}` }, part) : part;
    });
    return kind ? h(`span.${kind}`, null, parts) : parts;
  });
  return numberedLine(pieces, line);
}

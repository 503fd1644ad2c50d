// Markdown to elements. The server parses it into a tree, with no HTML and no image in it.

import { post } from "./api.js";
import { codeBlock, codeLine, textOf } from "./code.js";
import { button, copy, h, notes } from "./dom.js";

const SMALLEST_SCALE = 0.7; // A diagram that would have to shrink more than this scrolls instead.

/** The elements of a text. See `elements` for the hooks. */
export async function markdown(text, hooks) {
  return (await markdownEach([text], hooks))[0];
}

/** The elements of each of several texts, in one request. */
export async function markdownEach(texts, hooks) {
  const trees = texts.length ? await post("ui/markdown", { texts }) : [];
  return trees.map((tree) => elements(tree, hooks));
}

/** The hooks `cite(n)` and `link(target, label)` give a node, or nothing to leave it as text. */
export function elements(nodes = [], hooks = {}) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const children = elements(node.children, hooks);
    switch (node.tag) {
      case "cite": return hooks.cite?.(node.id) ?? `[${node.id}]`;
      case "a": return hooks.link?.(node.href, children) ?? ["[", children, `](${node.href})`];
      case "pre": return fenced(node);
      case "table": return h("div.table", { tabindex: 0 }, h("table", null, children));
      default: return h(node.tag, { start: node.start }, children);
    }
  });
}

function fenced({ lines, numbers, diagram }) {
  const source = lines.map(textOf).join("\n");
  const code = h("div.fenced", null,
    codeBlock(lines.map((tokens, index) => codeLine(tokens, numbers?.[index]))),
    button("Copy code", () => copy(source, "Copied the code"), "quiet.copy"));
  if (!diagram) return code;
  if (diagram.problem) return h("div.undrawn", null, code, notes([`This diagram cannot be drawn: ${diagram.problem}`]));
  const image = h("img", { src: diagram.image, width: diagram.width, height: diagram.height, alt: "A diagram. Its source follows." });
  image.style.width = `clamp(${diagram.width * SMALLEST_SCALE}px, 100%, ${diagram.width}px)`;
  return h("figure.diagram", null,
    h("div", { tabindex: 0 }, image), h("details", null, h("summary.faint", null, "Mermaid source"), code));
}

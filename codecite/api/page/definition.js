// Go to definition, and the bar under a file that says what the chosen name is.

import { openFile } from "./address.js";
import { post } from "./api.js";
import { button, count, h, loading, toast } from "./dom.js";
import { link } from "./scope.js";

function resolve(file, name) {
  const [line, word, nth] = name.split(":");
  return post("ui/definition", { repo: file.in, ref: file.at, path: file.file, line: Number(line), name: word, nth: Number(nth) });
}

const wordOf = (name) => name.split(":")[1];
const bareName = (qualified) => qualified.split(".").pop();

function openDefinition(file, { path, name, line }) {
  openFile({ ...file, file: path, lines: name && String(line), name: name && `${line}:${bareName(name)}:0` });
}

const openOccurrence = (file, word, { line, nth }) => openFile({ ...file, lines: String(line), name: `${line}:${word}:${nth}` });

/** Go to a name's definition. Where there is no single one elsewhere, stay and let the bar explain. */
export async function followName(file, name, source) {
  const from = location.hash;
  try {
    const { kind, definitions, occurrences: [declaration] } = await resolve(file, name);
    if (location.hash !== from) return;
    const line = parseInt(name), [only] = definitions.length === 1 ? definitions : [];
    if (only && kind === "possible") toast("Matched by its name: the type here is not known");
    if (declaration && declaration.line !== line) openOccurrence(file, wordOf(name), declaration);
    else if (only && (only.path !== file.file || only.line !== line)) openDefinition(file, only);
    else openFile({ ...file, name }, { state: { place: history.state.place, position: source.position() } });
  } catch (error) {
    toast(error.message);
  }
}

/** Leads to the usages of one definition, or without a `path` of a name. The scope of the next question stays as it is. */
export function usagesLink(file, path, name) {
  const href = link("usages", { symbol: path ? `${path}::${name}` : bareName(name), of: file.in, of_ref: file.at });
  return h("a.quiet", { href }, "Usages of ", h("code", null, bareName(name)));
}

export function definitionBar(file, source) {
  source.highlight(file.name ? [file.name] : []);
  if (!file.name) return h("footer", { hidden: true });
  const word = wordOf(file.name), bar = h("footer", { "aria-label": `About ${word}` });
  const heading = (name, text, ...more) => h("div.actions", { role: "status" }, h("code", null, name), h("span.faint", null, text), more);
  const choice = (definition) => button([
    h("code", null, definition.name || definition.path), h("span.faint", null, `${definition.path}:${definition.line}`),
  ], () => openDefinition(file, definition), "place");
  const use = (occurrence) => button([
    h("span.faint", null, String(occurrence.line)), h("code", null, source.textOf(occurrence.line).trim()),
  ], () => openOccurrence(file, word, occurrence), "use");

  return loading(bar, `Looking up ${word}`, async () => {
    const { kind, definitions, occurrences, external_name: external } = await resolve(file, file.name);
    const search = h("a.quiet", { href: link("search", { q: word }) }, "Search for it");
    if (kind === "local") {
      if (bar.isConnected) source.highlight(occurrences.map(({ line, nth }) => `${line}:${word}:${nth}`));
      const lines = [...Map.groupBy(occurrences, ({ line }) => line).values()].map(([firstOnLine]) => firstOnLine);
      return [heading(word, `local variable, with ${count(occurrences.length - 1, "use")}`), h("div.list", null, lines.map(use))];
    }
    if (kind === "external") return heading(external, "comes from outside this repository", search);
    if (kind === "unknown") return heading(word, "has no definition that the index knows", search);
    const [{ path, name, kind: sort }] = definitions;
    if (kind === "resolved" && definitions.length === 1) return heading(name || path, sort, name && usagesLink(file, sort !== "field" && path, name));
    const doubt = kind === "possible" ? "is not proven to be any one definition. These have its name:" : "is one of these on this line:";
    return [heading(word, doubt), h("div.list", null, definitions.map(choice))];
  });
}

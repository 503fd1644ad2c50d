// The pane that shows the file that the address names, with some of its lines marked.

import { absolute, hashOf, openFile, where } from "./address.js";
import { post } from "./api.js";
import { highlight } from "./code.js";
import { definitionBar, followName, usagesLink } from "./definition.js";
import { busy, button, copy, h, notes, problem, put } from "./dom.js";
import { commitLabel, link, scope } from "./scope.js";
import { sourceView } from "./source.js";

const pane = document.getElementById("viewer");
const main = document.getElementById("view");
const narrow = matchMedia("(max-width: 900px)");
let opener = null, latest = 0;
/** The file that is drawn: its `key`, its `content` from the server, and its `source` view. */
let drawn = null;

const range = (start, end) => (start ? `${start}${end > start ? `-${end}` : ""}` : "");
export const address = ({ path, start_line: start, end_line: end }) => (start ? `${path}:${range(start, end)}` : path);

/** A button that opens `place`: a span, or only its repo, path and lines. */
export function opens(spec, place, ref, ...label) {
  const { repo, path, commit, start_line: start, end_line: end } = place;
  const onclick = ({ currentTarget }) => {
    setOpener(currentTarget);
    currentTarget.setAttribute("aria-current", "true");
    openFile({ file: path, lines: range(start, end), in: repo, at: ref, commit }, { state: { place } });
  };
  return h(spec, { type: "button", title: address(place), onclick }, label);
}

/** A link to a file in the code browser. */
export function fileLink(spec, file, ...label) {
  const href = hashOf({ ...where(link("code")), file });
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setOpener(event.currentTarget);
    openFile(file);
  };
  return h(spec, { href, title: file.file, onclick }, label);
}

function setOpener(node) {
  if (opener?.matches("button")) opener.removeAttribute("aria-current");
  if (!pane.contains(node)) opener = node;
}

export function closeViewer() {
  if (!pane.hidden) openFile(null);
}

export const viewerIsOpen = () => !pane.hidden;
export const viewerPosition = () => (pane.hidden ? null : drawn?.source.position());

/** Show `file`, or with null nothing. `position` is where the reader was when they left this step. */
export async function showFile(file, position) {
  const turn = ++latest, wasOpen = !pane.hidden;
  pane.hidden = !file;
  main.inert = narrow.matches && !pane.hidden;
  if (!file) {
    if (wasOpen) opener?.focus({ preventScroll: true });
    setOpener(null);
    drawn = null;
    return put(pane);
  }
  file.in ??= scope.repos[0];
  const place = history.state?.place, key = JSON.stringify([file.in, file.file, file.at, file.commit]);
  if (!wasOpen) opener?.scrollIntoView({ block: "nearest" });
  try {
    if (!scope.has(file.in)) throw new Error(`${file.in} is not indexed, or your token may not see it.`);
    if (key !== drawn?.key || !holds(drawn.content, file, place)) {
      drawn = null;
      put(pane, header(file), h("div.source", null, busy("Reading")));
      const content = await read(file, place);
      if (turn !== latest) return;
      drawn = { key, content, source: sourceView(content, actions) };
      put(pane, h("header"), h("div.source", null, notes(content.warning ? [content.warning] : []), drawn.source.node), h("footer"));
    }
    pane.firstChild.replaceWith(header(file, drawn.content, place));
    pane.lastChild.replaceWith(definitionBar(openHere(), drawn.source));
    drawn.source.show(file, position ?? history.state.position);
  } catch (error) {
    if (turn !== latest) return;
    drawn = null;
    put(pane, header(file), h("div.source", null, problem(error)));
  }
}

/** The open file, at the ref that it was really read from. */
const openHere = () => ({ ...where().file, in: where().file.in ?? scope.repos[0], at: drawn.content.ref });
const actions = {
  follow: (name) => followName(openHere(), name, drawn.source),
  // Marking lines is no step of its own, and moves nothing.
  mark: (start, end) => openFile({ ...openHere(), lines: range(start, end), name: null }, { replace: true, state: { place: null } }),
};

/** Whether this is the file as it was cited. A branch may have moved since. */
function holds(content, file, place) {
  if (content.warning) return false;
  if (place?.text === undefined) return !file.commit || content.commit === file.commit;
  return content.text.split("\n").slice(place.start_line - 1, place.end_line).join("\n") === place.text;
}

async function read(file, place) {
  let failure;
  for (const ref of new Set([file.at, file.commit ?? file.at])) {
    try {
      const content = await post("ui/file", { repo: file.in, path: file.file, ref });
      if (holds(content, file, place)) return { ...content, ref };
    } catch (error) {
      failure = error;
    }
  }
  const cause = failure?.message ?? "The file has changed since.";
  if (place?.text === undefined) throw new Error(cause);
  const [lines] = await highlight([{ text: place.text, language: place.path }]);
  return { ...place, lines, ref: file.at, warning: `Only the cited lines are shown. ${cause}` };
}

function header(file, content, place) {
  const title = file.lines ? `${file.file}:${file.lines}` : file.file;
  const close = h("button.quiet.close", { "aria-label": "Close the source", title: "Close (Esc)", onclick: closeViewer }, "✕");
  if (!content) return h("header", null, h("h2", null, title), close);
  const url = place?.url ?? content.url?.split("#")[0];
  const symbol = content.has_names && /^[\p{L}\p{N}_$.]+$/u.test(place?.symbol ?? "") && place.symbol;
  const inScope = scope.repos.includes(file.in);
  const conversation = where(document.querySelector('.bar [data-view="ask"]').hash);
  const query = [...(inScope ? [] : [["repo", file.in], ["ref", file.at]]), ["draft", `${title} `]];
  const permanent = { ...file, commit: !content.uncommitted && content.commit, name: null };
  return h("header", null, h("h2", null, title), close, h("div.actions", null,
    h("span.faint", null, file.in, content.commit && [" at ", commitLabel(file.in, content.commit)], content.uncommitted && ", with uncommitted edits"),
    symbol && usagesLink(file, file.file, symbol),
    h("a.quiet", { href: hashOf({ ...conversation, query }) }, "Ask about this"),
    where().name !== "code" && h("a.quiet", { href: hashOf({ ...where(link("code", {}, inScope ? scope.repos : [file.in])), file: narrow.matches ? null : file }) }, "Files"),
    button("Copy link", () => copy(absolute(hashOf({ ...where(link("code", {}, [file.in], file.at)), file: permanent })), "Copied a link to these lines")),
    /^https?:\/\//.test(url) && h("a.quiet", { href: url, target: "_blank", rel: "noreferrer" }, `${new URL(url).host} ↗`)));
}

narrow.addEventListener("change", () => (main.inert = narrow.matches && !pane.hidden));

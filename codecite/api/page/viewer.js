// The pane that shows a file, with the cited lines marked.

import { post } from "./api.js";
import { busy, button, h, notes, problem, put } from "./dom.js";
import { codeBlock, codeLine, tokenLines } from "./highlight.js";
import { link } from "./scope.js";

const pane = document.getElementById("viewer");
const main = document.getElementById("view");
const narrow = matchMedia("(max-width: 900px)");
const AROUND = 600; // Lines drawn on each side at a time, so that a huge file opens at once.
let opener = null, showing = null;

export function address({ path, start_line: start, end_line: end }) {
  return start ? `${path}:${start}${end > start ? `-${end}` : ""}` : path;
}

/** A button that opens `place`: a span, or only its repo, path and lines. */
export function opens(spec, place, ref, ...label) {
  const onclick = (event) => show(place, ref, event.currentTarget);
  return h(spec, { type: "button", title: address(place), onclick }, label);
}

export function closeViewer() {
  if (pane.hidden) return;
  pane.hidden = true;
  main.inert = false;
  showing = null;
  opener.removeAttribute("aria-current");
  opener.focus();
}

/** The file as it was cited. A branch may have moved since, so the lines are compared. */
async function fileOf(place, ref) {
  const { repo, path, commit, text } = place;
  const holds = (file) =>
    text === undefined
      ? !commit || file.commit === commit
      : file.text.split("\n").slice(place.start_line - 1, place.end_line).join("\n") === text;
  let failure;
  for (const wanted of new Set([ref, commit ?? ref])) {
    try {
      const file = await post("v1/read", { repo, path, ref: wanted });
      if (holds(file)) return file;
    } catch (error) {
      failure = error;
    }
  }
  const cause = failure?.message ?? "The file has changed since.";
  if (text === undefined) throw new Error(cause);
  return { ...place, warning: `Only the cited lines are shown. ${cause}` };
}

async function show(place, ref, from) {
  opener?.removeAttribute("aria-current");
  from.setAttribute("aria-current", "true");
  [opener, showing] = [from, place];
  const usages = h("a.quiet"), facts = h("span.faint", null, place.repo), body = h("div.source", null, busy("Reading"));
  const offerUsages = (symbol) => {
    usages.hidden = !symbol;
    usages.href = link("usages", { symbol }, [place.repo], ref);
    put(usages, "Usages of ", h("code", null, symbol?.split(".").pop()));
  };
  offerUsages(/^[\p{L}\p{N}_$.]+$/u.test(place.symbol ?? "") ? place.symbol : null);
  const question = `${address(place)} `;
  const actions = h("div.actions", null,
    facts, usages, h("a.quiet", { href: link("ask", { draft: question }, [place.repo], ref) }, "Ask about this"));
  const close = h("button.quiet.close", { "aria-label": "Close the source", title: "Close (Esc)", onclick: closeViewer }, "✕");
  put(pane, h("header", null, h("h2", null, address(place)), close, actions), body);
  pane.hidden = false;
  main.inert = narrow.matches;
  close.focus();
  from.scrollIntoView({ block: "nearest" });

  try {
    const file = await fileOf(place, ref);
    if (showing !== place) return;
    facts.append(file.commit ? ` at ${file.commit.slice(0, 10)}` : "", file.uncommitted ? ", with uncommitted edits" : "");
    const url = place.url ?? file.url?.split("#")[0];
    if (/^https?:\/\//.test(url)) {
      actions.append(h("a.quiet", { href: url, target: "_blank", rel: "noreferrer" }, `${new URL(url).host} ↗`));
    }
    const code = drawFile(file, place);
    code.addEventListener("click", ({ target }) => {
      if (!target.matches(".name")) return;
      for (const name of code.querySelectorAll(".name")) {
        name.classList.toggle("same", name.textContent === target.textContent);
      }
      offerUsages(target.textContent.replace("@", ""));
    });
    put(body, notes(file.warning ? [file.warning] : []), code);
    code.scrollTop = (code.querySelector(".marked")?.offsetTop ?? 0) - code.clientHeight / 5;
    code.focus({ preventScroll: true });
  } catch (error) {
    put(body, problem(error));
  }
}

function drawFile(file, { start_line: start, end_line: end }) {
  const lines = tokenLines(file.text, file.path);
  const row = (pairs, number) => codeLine(pairs, number, start <= number && number <= end);
  const rows = (from, to) => lines.slice(from, to).map((pairs, index) => row(pairs, file.start_line + from + index));
  function more(label, draw) {
    const node = button(label, () => node.replaceWith(...draw()), "quiet.more");
    return node;
  }
  const before = (to, from = Math.max(0, to - AROUND)) =>
    [...(from ? [more("Earlier lines", () => before(from))] : []), ...rows(from, to)];
  const after = (from, to = from + AROUND) =>
    [...rows(from, to), ...(to < lines.length ? [more("Later lines", () => after(to))] : [])];
  const first = (start ?? 1) - file.start_line;
  return codeBlock([before(first), after(first)]);
}

narrow.addEventListener("change", () => (main.inert = narrow.matches && !pane.hidden));
pane.addEventListener("click", ({ target }) => narrow.matches && target.closest('a[href^="#"]') && closeViewer());

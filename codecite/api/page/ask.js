// The conversation: questions, answers as they stream, and their citations.

import { events, get } from "./api.js";
import { busy, button, copy, count, focusUnlessTouch, form, h, notes, problem, put } from "./dom.js";
import { markdown } from "./markdown.js";
import { choose, scope } from "./scope.js";
import { address, closeViewer, opens } from "./viewer.js";

const STATUSES = {
  answered: ["Citations checked", "A model wrote this. Each citation was checked against the indexed code."],
  extract: ["Extract", "Taken from the code. No model wrote it."],
  not_found: ["Not found", "The code does not seem to hold the answer."],
};
const STARTERS = ["Give me an overview of this repository", "Where are the entry points?", "Are there circular imports?"];
const REMEMBERED = 20; // Messages sent as history.

const thread = h("div.thread");
const input = h("textarea", { name: "question", rows: 1, "aria-label": "Question", onkeydown: sendOnEnter });
const submit = h("button.primary", null, "Ask");
const deep = h("input", { type: "checkbox" });
const restart = button("New conversation", () => {
  reset();
  history.pushState(null, "", "#/ask");
  input.focus();
});
const composer = form("form.composer", ({ question }) => (running ? running.abort() : ask(question.trim())),
  input,
  h("div.actions", null,
    h("label.quiet", { title: "Let the model search and read in several steps. Slower." }, deep, "Deep"),
    restart, submit));
const scroller = h("div.scroll", null, thread);
let turns = [], running = null, shownId = null;

export async function askView(query, id) {
  if (id && id !== shownId) await openSaved(id);
  else if (!thread.querySelector(".turn")) reset();
  if (query.has("draft")) input.value += query.get("draft");
  return [scroller, composer];
}

function sendOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  if (!running) composer.requestSubmit();
}

function reset() {
  running?.abort();
  closeViewer();
  [turns, shownId, restart.hidden] = [[], null, true];
  input.placeholder = "Ask a question, or paste a permalink or a traceback";
  put(thread, h("div.welcome", null,
    h("h1", null, `Ask ${scope.repos.join(" and ")} a question`),
    h("p.faint", null, "Answers cite the lines they rest on. Select a citation to read them beside the answer."),
    h("div.actions", null, STARTERS.map((text) => button(text, () => ask(text), "plain")))));
}

async function openSaved(id) {
  const saved = await get(`v1/answers/${encodeURIComponent(id)}`);
  reset();
  choose(saved.repos, saved.ref);
  const turn = addTurn(saved);
  if (saved.earlier.length) thread.prepend(h("p.faint", null, `This follows: ${saved.earlier.join(" → ")}`));
  turn.finish({ ...saved.answer, id });
}

async function ask(question) {
  if (!question) return;
  const asked = { question, repos: scope.repos, ref: scope.ref };
  const body = { ...asked, history: turns.slice(-REMEMBERED), deep: deep.checked, stream: true, save: true };
  const turn = addTurn(asked);
  const { signal } = (running = new AbortController());
  [input.value, submit.textContent] = ["", "Stop"];
  focusUnlessTouch(input);
  try {
    for await (const [name, data] of events("v1/ask", body, signal)) {
      if (name === "error") throw new Error(data.error.message);
      if (name !== "answer") turn[name]?.(data);
      else {
        turn.finish(data);
        if (thread.isConnected) history.replaceState(null, "", `#/answers/${data.id}`);
        return;
      }
    }
    throw new Error("The connection closed before the answer was complete.");
  } catch (error) {
    turn.fail(signal.aborted ? new Error("Stopped. The answer is not complete.") : error);
  } finally {
    [running, submit.textContent] = [null, "Ask"];
  }
}

/** Add a question to the thread, and return what each kind of event does to its answer. */
function addTurn({ question, repos, ref }) {
  const state = h("div", null, busy("Searching the code")), prose = h("div.prose"), foot = h("div");
  const read = h("details.read", { hidden: true });
  const where = repos.join(", ") + (ref ? ` at ${ref}` : "");
  const node = h("article.turn", { "aria-busy": "true" },
    h("h2.question", null, question), h("p.faint", null, where), read, prose, state, foot);
  thread.querySelector(".welcome")?.remove();
  thread.append(node);
  node.scrollIntoView({ block: "start" });
  [restart.hidden, input.placeholder] = [false, "Ask a follow-up"];

  const cited = new Map();
  let written = "", frame = 0;
  const cite = (id) => {
    const chip = cited.has(id) ? opens("button.cite", cited.get(id), ref, String(id)) : null;
    chip?.setAttribute("aria-label", `Citation ${id}: ${chip.title}`);
    return chip;
  };
  const draw = async () => {
    cancelAnimationFrame(frame);
    // Blocks that are the same stay, so that a click, a selection or the focus outlives the stream.
    const text = written, blocks = await markdown(text, { cite });
    if (text !== written) return;
    blocks.forEach((block, index) => {
      const old = prose.children[index];
      const same = old?.textContent === block.textContent && old.tagName === block.tagName;
      if (!old) prose.append(block);
      else if (!same || !node.ariaBusy) old.replaceWith(block);
    });
    while (prose.children.length > blocks.length) prose.lastChild.remove();
  };
  const row = (span, number) => h("li", null, opens("button.place", span, ref,
    number && h("span.cite", null, String(span.id)),
    h("code", null, (repos.length > 1 ? `${span.repo}:` : "") + address(span)),
    h("span.faint", null, span.symbol)));
  const again = () => {
    if (running) return;
    node.remove();
    ask(question);
  };

  return {
    sources({ sources }) {
      read.hidden = !(read.open = sources.length > 0);
      put(read, h("summary", null, `Read ${count(sources.length, "source")}`),
        h("ul.places", null, sources.map((span) => row(span, false))));
      put(state, busy("Writing"));
    },
    step: ({ message }) => put(state, busy(message)),
    text({ text, citations }) {
      if (!written) read.open = false;
      written += text;
      for (const citation of citations) cited.set(citation.id, citation);
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(draw);
    },
    finish({ answer, status, model, citations, warnings, usage, id }) {
      [written, shownId, read.open, node.ariaBusy] = [answer, id, false, null];
      cited.clear();
      for (const citation of citations) cited.set(citation.id, citation);
      draw();
      turns.push({ role: "user", content: question }, { role: "assistant", content: answer.slice(0, 100_000) });
      const [label, title] = STATUSES[status];
      const sources = citations.map((span) => `[${span.id}]: ${span.url ?? address(span)}`).join("\n");
      put(state, notes(warnings));
      put(foot,
        citations.length > 0 && h("ul.places.citations", { "aria-label": "Citations" }, citations.map((span) => row(span, true))),
        h("footer.actions", null,
          h(`span.badge.${status}`, { title, role: "status" }, label),
          h("span.faint", null, [model, `${usage.seconds.toFixed(1)} s`].filter(Boolean).join(" · ")),
          button("Copy", () => copy(`${answer.trim()}\n\n${sources}`, "Copied the answer")),
          button("Share", () => copy(new URL(`./#/answers/${id}`, location).href, "Copied a link to this answer"))));
    },
    fail(error) {
      draw();
      node.ariaBusy = null;
      put(state, problem(error), button("Try again", again, "plain"));
    },
  };
}

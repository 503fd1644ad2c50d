// One question and its answer: as it streams, when it is finished, and when it has failed.

import { post } from "./api.js";
import { busy, button, copy, count, h, notes, problem, put, toast, withCode } from "./dom.js";
import { elements } from "./markdown.js";
import { describeScope } from "./scope.js";
import { address, opens } from "./viewer.js";

const BADGES = {
  answered: ["Citations checked", "A model wrote this. Each citation was checked against the indexed code."],
  extract: ["Extract", "Taken from the code. No model wrote it."],
  not_found: ["Not found", "The code does not seem to hold the answer."],
  failed: ["Model failed", "The model gave no answer, so this is taken from the code."],
  cut_off: ["Cut off", "The model stopped before it had finished."],
};
const VOTES = [["Helpful", 1], ["Not helpful", -1]];

/** The card's `node`, and a method for each event that changes it. */
export function exchangeCard(exchange, { conversation, retry, share }) {
  const { question, repos, ref } = exchange;
  const alert = h("div"), prose = h("div.prose"), end = h("div");
  const summary = h("summary"), sourceList = h("ul.places"), stepList = h("ol.steps");
  const work = h("details.read", { hidden: true }, summary, sourceList, stepList);
  const node = h("article.turn", null,
    h("h2.question", null, question.includes("\n") ? question : withCode(question)), h("p.faint", null, describeScope(exchange)), alert, work, prose, end);
  const cited = new Map();

  const row = (span, numbered) => h("li", null, opens("button.place", span, ref,
    numbered && h("span.cite", null, String(span.id)),
    h("code", null, (repos.length > 1 ? `${span.repo}:` : "") + address(span)),
    h("span.faint", null, span.symbol)));

  function cite(id) {
    const chip = cited.has(id) ? opens("button.cite", cited.get(id), ref, String(id)) : null;
    chip?.setAttribute("aria-label", `Citation ${id}: ${chip.title}`);
    return chip;
  }

  /** Blocks that are the same stay, so that a selection or the focus outlives the stream. */
  function drawBlocks(start, blocks, citations) {
    for (const citation of citations) cited.set(citation.id, citation);
    blocks.forEach((block, index) => {
      const old = prose.children[start + index];
      const ids = [...JSON.stringify(block).matchAll(/"tag":"cite","id":(\d+)/g)];
      const key = JSON.stringify([block, ids.map(([, id]) => cited.get(Number(id)))]);
      if (old?.key === key) return;
      const drawn = Object.assign(elements([block], { cite })[0], { key });
      if (old) old.replaceWith(drawn);
      else prose.append(drawn);
    });
    while (prose.children.length > start + blocks.length) prose.lastChild.remove();
  }

  function summarize() {
    const [sources, steps] = [sourceList.children.length, stepList.children.length];
    work.hidden = !sources && !steps;
    put(summary, [sources && `Found ${count(sources, "source")}`, steps && `Took ${count(steps, "step")}`].filter(Boolean).join(" · "));
  }

  const tryAgain = () => conversation.mine !== false && button("Try again", retry, "plain");

  function fail(message) {
    [node.ariaBusy, work.open] = [null, false];
    put(end, problem({ message: message ?? "Stopped. The answer is not complete." }), tryAgain());
  }

  function voteButtons() {
    const buttons = VOTES.map(([label, value]) => button(label, async () => {
      const vote = exchange.vote === value ? 0 : value;
      await post(`ui/conversations/${conversation.id}/votes`, { exchange: exchange.id, vote })
        .then(() => (exchange.vote = vote), (error) => toast(error.message));
      mark();
    }));
    const mark = () => buttons.forEach((one, index) => (one.ariaPressed = exchange.vote === VOTES[index][1]));
    mark();
    return buttons;
  }

  function finish({ result, blocks, vote, model_failure: failure, cut_off: cutOff, notes: others }) {
    const { answer, status, model, citations = [], usage, steps = [], error } = result;
    cited.clear();
    drawBlocks(0, blocks, citations);
    put(stepList, steps.map((message) => h("li", null, message)));
    summarize();
    if (!status) return fail(error);
    [node.ariaBusy, work.open, exchange.vote] = [null, false, vote];
    const state = failure ? "failed" : cutOff ? "cut_off" : status, [label, title] = BADGES[state];
    const sources = citations.map((span) => `[${span.id}]: ${span.url ?? address(span)}`).join("\n");
    put(alert, failure && [problem({ message: `The model failed, so what follows is only an extract from the code. ${failure}` }), tryAgain()]);
    put(end,
      cutOff && [problem({ message: cutOff }), tryAgain()],
      notes(others),
      citations.length > 0 && h("ul.places.citations", { "aria-label": "Citations" }, citations.map((span) => row(span, true))),
      h("footer.actions", null,
        h(`span.badge.${state}`, { title, role: "status" }, label),
        h("span.faint", null, [model, `${usage.seconds.toFixed(1)} s`].filter(Boolean).join(" · ")),
        h("span", null,
          exchange.id && voteButtons(),
          button("Copy", () => copy(`${answer.trim()}\n\n${sources}`, "Copied the answer")),
          button("Share", share))));
  }

  return {
    node, end, exchange, finish, fail,
    begin() {
      for (const part of [alert, prose, sourceList, stepList]) put(part);
      [node.ariaBusy, work.open] = ["true", true];
      summarize();
      put(end, busy("Searching the code"));
    },
    sources({ sources }) {
      put(sourceList, sources.map((span) => row(span, false)));
      summarize();
      put(end, busy("Thinking"));
    },
    step({ message }) {
      stepList.append(h("li", null, message));
      summarize();
      put(end, busy(message));
    },
    blocks({ start, blocks, citations }) {
      if (!prose.firstChild) work.open = false;
      drawBlocks(start, blocks, citations);
      if (end.textContent !== "Writing") put(end, busy("Writing"));
    },
  };
}

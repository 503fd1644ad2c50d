// The conversation: its exchanges, and the box for the next question.

import { absolute, go, hashOf, where } from "./address.js";
import { events, get } from "./api.js";
import { button, copy, count, focusUnlessTouch, form, h, put } from "./dom.js";
import { exchangeCard } from "./exchange.js";
import { choose, describeScope, scope } from "./scope.js";
import { askWelcome } from "./welcome.js";

const NEAR_THE_END = 60; // Pixels. A reader who has scrolled further up is left there.
const tab = document.querySelector('.bar [data-view="ask"]');
const thread = h("div.thread"), scroller = h("div.scroll", null, thread);
const input = h("textarea", { name: "question", rows: 1, "aria-label": "Question", onkeydown: sendOnEnter });
const deep = h("input", { type: "checkbox" }), about = h("span.faint.about");
// Stop is a button of its own, so that a double click on Ask does not reach it.
const submit = h("button.primary", null, "Ask"), stop = button("Stop", () => running.abort(), "plain");
const restart = h("a.quiet", { href: "#/ask" }, "New conversation");
const composer = form("form.composer", send, input, h("div.actions", null,
  h("label.quiet", { title: "Let the model search and read for longer." }, deep, "Deep"), restart, about, stop, submit));

/** The conversation on the screen. It has no `id` until its first question is saved. */
let current = { cards: [] };
let running = null;

export async function askView(query, id) {
  if (!id) reset();
  else if (id !== current.id || current.stale) await open(id);
  if (query.has("draft")) {
    // Only a form of this page sets `send`, so a link from elsewhere cannot spend the model's tokens.
    const draft = query.get("draft");
    if (history.state?.send) setTimeout(ask, 0, draft);
    else if (!input.value.includes(draft)) input.value += draft;
    query.delete("draft");
    history.replaceState({ ...history.state, send: false }, "", hashOf({ ...where(), query }));
  }
  drawControls();
  return [scroller, composer];
}

/** Take a deleted conversation off the screen. */
export function forgetConversation(id) {
  if (id === current.id) reset();
}

function reset(conversation = {}) {
  running?.abort();
  running = null;
  current = { ...conversation, cards: [] };
  put(thread, !current.id && askWelcome(ask));
  drawControls();
}

async function open(id) {
  const { exchanges, earlier, hidden, mine } = await get(`ui/conversations/${encodeURIComponent(id)}`).catch((error) => {
    forgetConversation(id);
    throw error;
  });
  reset({ id, mine });
  choose(exchanges.at(-1).repos, exchanges.at(-1).ref);
  put(thread, h("div.preface", null,
    !mine && h("p.faint", null, "This was shared with you. A follow-up continues it in a copy of your own."),
    hidden > 0 && h("p.note", null, `Hidden: ${count(hidden, "question")} about repositories that your token may not see.`),
    earlier.length > 0 && h("p.faint", null, `This follows: ${earlier.join(" → ")}`)));
  for (const exchange of exchanges) addCard(exchange).finish(exchange);
}

function drawControls() {
  const started = current.cards.length > 0;
  [restart.hidden, stop.hidden, submit.disabled] = [!started || Boolean(running), !running, Boolean(running)];
  input.placeholder = started ? "Ask a follow-up" : "Ask a question, or paste a permalink or a traceback";
  about.textContent = about.title = `About ${describeScope(scope)}`;
  tab.href = hashOf(current.id ? { name: "conversations", id: current.id } : { name: "ask" });
}

function sendOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
}

function send({ question }) {
  if (running || !question.trim()) return;
  input.value = "";
  ask(question.trim());
}

function addCard(exchange) {
  const conversation = current;
  const card = exchangeCard(exchange, {
    conversation,
    retry: () => running || answer(card),
    share: () => copy(absolute(`#/conversations/${conversation.id}`), "Copied a link to this conversation"),
  });
  current.cards.push(card);
  thread.querySelector(".welcome")?.remove();
  thread.append(card.node);
  return card;
}

function ask(question) {
  answer(addCard({ question, repos: scope.repos, ref: scope.ref }));
}

async function answer(card) {
  const { question, repos, ref, id } = card.exchange;
  const body = { question, repos, ref, deep: deep.checked, conversation: current.id, retry: id };
  const controller = (running = new AbortController());
  card.begin();
  card.node.scrollIntoView({ block: "start" });
  drawControls();
  focusUnlessTouch(input);
  try {
    for await (const [name, data] of events("ui/ask", body, controller.signal)) {
      if (name === "error") throw new Error(data.error.message);
      if (name === "saved") adopt(data, card);
      else if (name !== "answer") following(card, () => card[name](data));
      else {
        following(card, () => card.finish(data));
        // An extract or a failure arrives all at once, and is read from its top.
        if (data.result.status !== "answered") card.node.scrollIntoView({ block: "start" });
        return;
      }
    }
    throw new Error("The connection closed before the answer was complete.");
  } catch (error) {
    following(card, () => card.fail(controller.signal.aborted ? null : error.message));
  } finally {
    if (running === controller) running = null;
    drawControls();
  }
}

/** The server has saved the question, perhaps in a new conversation or a copy of a shared one. */
function adopt({ conversation: id, exchanges }, card) {
  card.exchange.id ??= exchanges.at(-1);
  if (id === current.id) return;
  Object.assign(current, { id, mine: true });
  current.cards.filter(({ exchange }) => "id" in exchange).forEach(({ exchange }, index) => (exchange.id = exchanges[index]));
  thread.querySelector(".preface")?.remove();
  drawControls();
  if (thread.isConnected) go(hashOf({ name: "conversations", id, file: where().file }), { replace: true });
}

/** Make a change to an answer, and keep its end in view if it was. */
function following(card, change) {
  const below = () => card.end.getBoundingClientRect().bottom - scroller.getBoundingClientRect().bottom;
  const wasInView = below() < NEAR_THE_END;
  change();
  if (wasInView && card.node.isConnected) scroller.scrollTop += Math.max(0, below() + NEAR_THE_END / 4);
}

scope.addEventListener("removed", () => {
  const gone = current.cards.filter(({ exchange }) => !exchange.repos.every(scope.has));
  if (gone.length && gone.length === current.cards.length) reset();
  else if (gone.length) current.stale = true;
});

// What a newcomer sees first: how to add a repository and a model, and questions to begin with.

import { get, post } from "./api.js";
import { ago, button, command, h, put, withCode } from "./dom.js";
import { scope } from "./scope.js";

const RECENT = 3;

/** An element that gets its content later. The page works without it, so a failure leaves it empty. */
function extra(spec, content) {
  const node = h(spec);
  content.then((children) => put(node, children), () => {});
  return node;
}

export function modelStatus({ model }) {
  if (model) return h("p.faint", null, "Answers are written by ", h("code", null, model), ".");
  return [
    h("p.faint", null, "No model is set, so answers are extracts from the code. For written answers, run this on the server's machine and start the server again:"),
    command("codecite setup"),
  ];
}

/** The repository in which the server was started, unless it is indexed. */
export const offered = ({ started_in: path }) => !scope.indexed.some(({ source }) => source === path) && path;

/** The start of an empty conversation. `ask` takes a question. */
export function askWelcome(ask) {
  const { repos, ref } = scope;
  const starter = (question) => button(withCode(question), () => ask(question), "plain");
  const recent = ({ id, title, updated_at: updated }) =>
    h("li.actions", null, h("a.grows", { href: `#/conversations/${id}` }, withCode(title)), h("span.faint", null, ago(updated)));
  return h("div.welcome", null,
    h("h1", null, `Ask ${repos.join(" and ")} a question`),
    h("p.faint", null, "Answers cite the lines they rest on. Select a citation to read them beside the answer."),
    repos.length > 0 && extra("div.actions.starters", post("ui/suggestions", { repo: repos[0], ref }).then((questions) => questions.map(starter))),
    extra("div.setup", get("ui/server").then((server) => [
      modelStatus(server),
      offered(server) && h("p.faint", null, "The server was started in ", h("code", null, server.started_in), ". ", h("a", { href: "#/repos" }, "Add that repository")),
    ])),
    extra("div.recent", get("ui/conversations").then(({ conversations }) => conversations.length > 0 && [
      h("h2.faint", null, "Recent conversations"), h("ul.card.rows", null, conversations.slice(0, RECENT).map(recent)),
    ])));
}

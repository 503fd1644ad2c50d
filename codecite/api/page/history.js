// The user's earlier conversations: find, open, rename and delete them.

import { get, post, remove } from "./api.js";
import { forgetConversation } from "./ask.js";
import { ago, button, count, field, form, h, problem, put, toast, withCode } from "./dom.js";

const TYPING_PAUSE = 200; // Milliseconds.

export async function historyView(query) {
  const list = h("div"), search = field("q", "Search your conversations", query.get("q"), { type: "search" });
  let timer;

  async function update() {
    const q = search.value, suffix = q && `?${new URLSearchParams({ q })}`;
    const { conversations, more } = await get(`ui/conversations${suffix}`);
    if (q !== search.value) return;
    if (list.isConnected) history.replaceState(history.state, "", `#/history${suffix}`);
    put(list,
      h("p.faint", { role: "status" }, conversations.length || q ? count(conversations.length, "conversation") : "What you ask is kept here.",
        more && ", the latest. Search to find older ones."),
      conversations.length > 0 && h("ul.card.rows", null, conversations.map(row)));
  }

  const refresh = () => update().catch((error) => put(list, problem(error)));
  const act = (call) => call.then(refresh, (error) => toast(error.message));

  function row({ id, title, repos, questions, updated_at: updated }) {
    const path = `ui/conversations/${id}`, node = h("li.actions", { "aria-label": title });
    const focusTitle = () => list.querySelector(`a[href$="${id}"]`)?.focus();
    const drop = () => confirm(`Delete “${title}”? Links to it will stop working.`) &&
      act(remove(path).then(() => forgetConversation(id))).then(() => search.focus());
    const show = () => put(node,
      h("div.grows", null,
        h("a", { href: `#/conversations/${id}` }, withCode(title)),
        h("div.faint", null, `${repos.join(", ")} · ${count(questions, "question")} · `, ago(updated))),
      button("Rename", edit), button("Delete", drop));
    function edit() {
      const cancel = () => show() && focusTitle();
      const name = field("title", "Title", title, { required: true, maxlength: 200, pattern: ".*\\S.*", onkeydown: ({ key }) => key === "Escape" && cancel() });
      put(node, form("form.actions.grows", (fields) => act(post(`${path}/title`, fields)).then(focusTitle),
        name, h("button.primary", null, "Save"), button("Cancel", cancel)));
      name.select();
    }
    return show();
  }

  search.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_PAUSE);
  });
  await update();
  return h("div.scroll", null, h("div.column", null,
    form("form.query", refresh, search, h("a.plain", { href: "#/ask" }, "New conversation")), list));
}

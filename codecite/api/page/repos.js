// The indexed repositories: add, refresh and remove them, and watch their jobs.

import { get, post, remove } from "./api.js";
import { button, count, field, form, h, problem, put } from "./dom.js";
import { drawJobs, unfinished, whileShown } from "./jobs.js";
import { link, loadRepos, scope } from "./scope.js";

const FINISHED_SHOWN = 3;

export async function reposView() {
  const list = h("div"), jobList = h("div"), failure = h("div");
  const { admin, repos: limited } = scope.rights;
  const withResult = new Map();
  let seen = null, drawn = null;

  async function update(always) {
    const jobs = (await get("v1/jobs")).jobs.filter((job) => job.cause !== "poll" || job.state === "failed");
    const ended = jobs.filter((job) => !unfinished(job)).slice(0, FINISHED_SHOWN);
    for (const { id } of ended) if (!withResult.has(id)) withResult.set(id, await get(`v1/jobs/${id}`));
    drawJobs(jobList, [...jobs.filter(unfinished), ...ended.map(({ id }) => withResult.get(id))]);
    const stages = JSON.stringify(jobs.map((job) => [job.id, job.state, job.progress?.stage]));
    if (stages === seen && !always) return;
    seen = stages;
    await loadRepos();
    if (drawn !== (drawn = JSON.stringify(scope.indexed))) put(list, scope.indexed.map(card));
    if (!scope.indexed.length) put(list, h("p.faint", null, "No repository is indexed yet."));
  }

  async function act(call) {
    try {
      await call;
      put(failure);
      await update(true);
    } catch (error) {
      put(failure, problem(error));
    }
  }

  function card({ name, source, refs }) {
    const drop = () => confirm(`Remove the index of ${name}, with its saved answers?`) &&
      act(remove(`v1/repos/${encodeURIComponent(name)}`));
    const row = (state) => h("div.actions.state", null,
      h("a", { href: link("ask", {}, [name], state.ref) }, state.ref ?? "default ref"),
      state.commit && h("code", null, state.commit.slice(0, 10)),
      state.uncommitted && h("span.badge", null, "uncommitted edits"),
      !state.vectors && h("span.badge.extract", null, "no vectors"),
      h("span.faint", null, `${count(state.files, "file")} · ${new Date(state.indexed_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`),
      admin && button("Refresh", () => act(post("v1/repos", { source: name, ref: state.ref }))));
    return h("section.card.padded.repo", { "aria-label": name },
      h("div.actions", null, h("h2", null, name), h("span.faint", null, source), admin && button("Remove", drop)),
      refs.map(row));
  }

  const add = form("form.query",
    ({ source, name, ref }) => act(post("v1/repos", { source: source.trim(), name: name.trim() || null, ref: ref.trim() || null })
      .then(() => add.reset())),
    field("source", "Git URL, or a path on the server", "", { required: true }),
    field("name", "Name"), field("ref", "Ref"), h("button.primary", null, "Add"));
  const node = h("div.scroll", null, h("div.column", null,
    h("h1", null, "Repositories"), admin && !limited && add, failure, jobList, list));
  await update(true);
  whileShown(node, update);
  return node;
}

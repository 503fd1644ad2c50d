// The indexed repositories: add, refresh and remove them, and watch their jobs. With none, the welcome.

import { get, post, remove } from "./api.js";
import { ago, button, command, count, field, form, h, problem, put } from "./dom.js";
import { drawJobs, unfinished, whileShown } from "./jobs.js";
import { commitLabel, link, loadRepos, scope } from "./scope.js";
import { modelStatus, offered } from "./welcome.js";

const FINISHED_SHOWN = 3;
const BEFORE_SEARCHABLE = [undefined, "wait", "fetch", "parse"];

export async function reposView() {
  const server = await get("ui/server"), isEmpty = !scope.indexed.length;
  const list = h("div"), offer = h("div"), jobList = h("div"), failure = h("div");
  const firstStep = h("span");
  const activity = h("section.activity", null, h("h2.faint", null, "Activity"), jobList);
  const { admin, repos: limited } = scope.rights, mayAdd = admin && !limited;
  const withResult = new Map();
  let seen = null, drawn = null;

  async function update(always) {
    const jobs = (await get("v1/jobs")).jobs.filter((job) => job.cause !== "poll" || job.state === "failed");
    const stages = JSON.stringify(jobs.map((job) => [job.id, job.state, job.progress?.stage]));
    if (stages !== seen || always) await loadRepos();
    seen = stages;
    const ended = jobs.filter((job, index) => !unfinished(job) && isCurrent(job, jobs.slice(0, index))).slice(0, FINISHED_SHOWN);
    for (const { id } of ended) if (!withResult.has(id)) withResult.set(id, await get(`v1/jobs/${id}`));
    const active = jobs.filter(unfinished);
    drawJobs(jobList, [...active, ...ended.map(({ id }) => withResult.get(id))], (job) => act(post("v1/repos", job.task)));
    activity.hidden = !jobList.firstChild;
    if (drawn === (drawn = JSON.stringify([scope.indexed, scope.damaged, active.map(({ id }) => id)]))) return;
    put(firstStep, scope.indexed.length ? "You can ask now: select Ask a question below."
      : mayAdd ? "First, add a repository." : "No repository that your token may see is indexed yet. An admin can add one.");
    put(list, scope.damaged.map(damagedCard), scope.indexed.map((repo) => card(repo, active)));
    const path = !active.some(({ task }) => task.source === server.started_in) && offered(server);
    put(offer, path && h("div.card.padded.actions", null,
      h("span.grows", null, "This server was started in ", h("code", null, path)),
      button("Index this repository", () => act(post("v1/repos", { source: path })), "primary")));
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

  const removeButton = (name) => button("Remove", () =>
    confirm(`Remove the index of ${name}, with the conversations and reports about it?`) && act(remove(`v1/repos/${encodeURIComponent(name)}`)));

  const damagedCard = ({ name, problem: message }) => h("section.card.padded.repo", { "aria-label": name },
    h("div.actions", null, h("h2", null, name), h("span.faint", null, "damaged"),
      button("Rebuild", () => act(post("v1/repos", { source: name })), "plain"), removeButton(name)),
    problem({ message }));

  function card({ name, source, refs }, active) {
    const isBusy = active.some((job) => job.repo === name || job.task.source === source);
    const row = (state) => h("div.actions.state", null,
      h("a", { href: link("ask", {}, [name], state.ref) }, state.ref ?? "default ref"),
      state.commit && commitLabel(name, state.commit, state.ref),
      state.uncommitted && h("span.badge", null, "uncommitted edits"),
      !state.vectors && h("span.badge.extract", { title: "Search by meaning needs the last step of indexing." }, "search by words only"),
      h("span.faint", null, `${count(state.files, "file")} · indexed `, ago(state.indexed_at)),
      admin && !isBusy && button(state.vectors ? "Refresh" : "Finish indexing", () => act(post("v1/repos", { source: name, ref: state.ref }))));
    return h("section.card.padded.repo", { "aria-label": name },
      h("div.actions", null, h("h2", null, name), h("span.faint", null, source),
        h("a.plain", { href: link("ask", {}, [name], null) }, "Ask a question"),
        h("a.plain", { href: link("code", {}, [name], null) }, "Browse"), admin && removeButton(name)),
      refs.map(row));
  }

  const add = form("form.query",
    ({ source, name, ref }) => act(post("v1/repos", { source: source.trim(), name: name.trim() || null, ref: ref.trim() || null })
      .then(() => add.reset())),
    field("source", server.roots?.length ? "Git URL, or a folder on the server" : "Git URL", "", { required: true }),
    field("name", "Name"), field("ref", "Ref"), h("button.primary", null, "Add"));
  const node = h("div.scroll", null, h("div.column", null,
    h("h1", null, isEmpty ? "Welcome to codecite" : "Repositories"),
    isEmpty && h("p", null, "Ask a repository a question, and get an answer that cites its lines. ", firstStep),
    mayAdd && [offer, add, failure, sourcesHelp(server, isEmpty)], !mayAdd && failure, activity, list,
    isEmpty && [h("h2", null, "The model"), modelStatus(server)]));
  await update(true);
  whileShown(node, () => update(!scope.indexed.length)); // `codecite index` makes no job.
  return node;
}

function sourcesHelp({ roots, git_hosts: hosts }, open) {
  return h("details.help", { open }, h("summary.faint", null, "What can be added?"),
    hosts.length > 0 && h("p.faint", null, `A git URL on ${hosts.join(", ")}.`),
    roots.length > 0 && h("p.faint", null, `A folder below ${roots.join(", ")}.`),
    h("p.faint", null, "For any other folder or URL, run this on the server's machine. It then appears here:"),
    command("codecite index /path/to/repository"));
}

/** False for a finished job that a later one has repeated, or whose repository was removed since. */
function isCurrent(job, later) {
  const repoOf = (one) => scope.indexed.find(({ name, source }) => name === one.repo || source === one.task.source)?.name;
  const key = (one) => JSON.stringify([one.kind, repoOf(one) ?? one.task.source, one.task.ref, one.task.lang]);
  const neverIndexed = job.kind === "index" && job.state !== "done" && job.task.source !== job.repo && BEFORE_SEARCHABLE.includes(job.progress?.stage);
  return Boolean(repoOf(job) || neverIndexed) && !later.some((other) => key(other) === key(job));
}

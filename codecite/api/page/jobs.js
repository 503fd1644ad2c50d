// A job's progress, as the repositories and the report show it.

import { remove } from "./api.js";
import { ago, button, count, h, notes, problem, toast } from "./dom.js";
import { scope } from "./scope.js";

const STAGES = {
  wait: "Waiting for another indexer",
  fetch: "Fetching",
  parse: "Parsing files",
  searchable: "Words and symbols are searchable",
  graph: "Building the graph",
  embed: "Embedding. Questions already work",
  store: "Storing vectors",
  explain: "Reading the modules",
  write: "The model is writing",
};

export const unfinished = (job) => job.state === "queued" || job.state === "running";

/** Call `step` for as long as `node` is on the page: every second while it shows progress. */
export async function whileShown(node, step) {
  for (let second = 1; ; second++) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    if (!node.isConnected) return;
    const due = second % 10 === 0 || node.querySelector("progress");
    if (due && !document.hidden) await step().catch((error) => toast(error.message));
  }
}

function jobCard(job, resume) {
  const { stage, done, total } = job.progress ?? {};
  const cancel = () => remove(`v1/jobs/${job.id}`).catch((error) => toast(error.message));
  const doing = job.state === "queued" ? "Queued" : STAGES[stage] ?? "Starting";
  const indexed = job.kind === "index" && job.result;
  return h("section.job", null,
    h("div.actions", null,
      h(`span.badge.${job.state}`, null, job.state),
      h("span", null, job.kind === "report" ? "Report on " : "Index ", job.repo ?? job.task.source), job.task.ref && h("code", null, job.task.ref),
      h("span.faint", null, job.cause !== "request" && `on ${job.cause}, `, ago(job.created_at)),
      unfinished(job) && scope.rights.admin && button("Cancel", cancel)),
    unfinished(job) && [
      h("progress", { max: total || null, value: total ? done : null, "aria-label": doing }),
      h("p.faint", null, doing, total > 0 && ` · ${done.toLocaleString("en")} of ${total.toLocaleString("en")}`),
    ],
    job.error && problem(job.error),
    job.kind === "index" && job.state === "cancelled" && h("p.faint", null, "The index is not complete. What was done is kept, and indexing again goes on from there."),
    job.kind === "index" && ["cancelled", "failed"].includes(job.state) && resume && scope.rights.admin &&
      button(job.state === "failed" ? "Try again" : "Resume", () => resume(job), "plain"),
    indexed && [
      h("p.faint", null, `${count(indexed.files, "file")}, ${count(indexed.chunks, "chunk")}`),
      notes(indexed.warnings),
      indexed.skipped.length > 0 && h("details", null,
        h("summary", null, `Skipped ${count(indexed.skipped.length, "file")}`),
        h("ul", null, indexed.skipped.slice(0, 500).map(({ path, reason }) => h("li", null, h("code", null, path), ` ${reason}`)))),
    ]);
}

/** Draw `jobs` in `node`, keeping the cards that did not change and the focus on one that did. */
export function drawJobs(node, jobs, resume) {
  jobs.forEach((job, index) => {
    const old = node.children[index], key = JSON.stringify(job) + ago(job.created_at).textContent;
    if (old?.key === key) return;
    const card = Object.assign(jobCard(job, resume), { key }), focused = old?.contains(document.activeElement);
    if (old) old.replaceWith(card);
    else node.append(card);
    if (focused) card.querySelector("button")?.focus();
  });
  while (node.children.length > jobs.length) node.lastChild.remove();
}

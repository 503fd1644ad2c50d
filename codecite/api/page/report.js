// The Report screen: finds the report of the chosen ref, says how current it is, and has it written.

import { go } from "./address.js";
import { get, post } from "./api.js";
import { button, count, h, notes, problem, put } from "./dom.js";
import { drawJobs, unfinished, whileShown } from "./jobs.js";
import { reportReader } from "./report_reader.js";
import { link, scope } from "./scope.js";

const LANGUAGES = { en: "English", zh: "中文" };
const WITH_A_MODEL = "a page for each main flow and subsystem, with checked citations and diagrams";

export async function reportView(query) {
  const [repo] = scope.repos, { ref } = scope;
  const lang = query.get("lang") === "zh" ? "zh" : "en";
  const jobList = h("div"), dialogue = h("div"), content = h("div");
  const node = h("div.scroll", { tabindex: -1 }, h("div.column", null, otherReports(lang), dialogue, jobList), content);
  const attempt = (action) => () => action().catch((error) => put(dialogue, problem(error)));

  async function write(llm) {
    drawJobs(jobList, [await post("v1/reports", { repo, ref, lang, llm })]);
    put(dialogue);
  }

  async function offerToWrite() {
    const cost = await post("v1/reports/estimate", { repo, ref, lang });
    node.scrollTo(0, 0);
    if (!cost.calls) return write();
    put(dialogue, h("section.job.cost", null,
      h("p", null, h("code", null, cost.model), ` needs about ${count(cost.calls, "call")}, ${count(cost.prompt_tokens, "prompt token")} and `,
        `${count(cost.completion_tokens, "completion token")}.`, cost.cached > 0 && ` It keeps ${count(cost.cached, "page")} from before.`),
      h("div.actions", null,
        button("Write with the model", attempt(write), "primary"),
        button("Write only the facts", attempt(() => write("none")), "plain"),
        button("Cancel", () => put(dialogue)))));
    dialogue.querySelector("button").focus();
  }

  async function load() {
    const report = await reportAt(repo, ref, lang);
    const switchLanguage = () => go(link("report", { lang: languages.value, page: query.get("page") }));
    const languages = h("select", { "aria-label": "Language", onchange: switchLanguage },
      Object.entries(LANGUAGES).map(([value, name]) => h("option", { value, selected: value === lang }, name)));
    const controls = h("div.actions", null, languages,
      scope.rights.admin && button(report ? "Write again" : "Write the report", attempt(offerToWrite), report ? "quiet" : "primary"));
    put(content, report ? await reportReader(report, query, controls, notes(caveats(report, ref))) : h("div.welcome", null,
      h("h1", null, `${repo} has no report${ref ? ` at ${ref}` : ""} in ${LANGUAGES[lang]} yet`),
      h("p.faint", null, `A report has an overview and a page for each core module. A model adds ${WITH_A_MODEL}.`,
        !scope.rights.admin && " An admin can write it."),
      controls));
  }

  async function update() {
    const isOurs = ({ kind, repo: name, task }) => kind === "report" && name === repo && task.lang === lang && (task.ref ?? null) === ref;
    const job = (await get("v1/jobs")).jobs.find(isOurs);
    if (job?.state === "done" && jobList.children.length) await load();
    drawJobs(jobList, job && (unfinished(job) || job.state === "failed") ? [job] : []);
  }

  await update();
  await load();
  whileShown(node, update);
  return node;
}

/** The screen shows the first repository's report. These links put another first, and drop none. */
function otherReports(lang) {
  const [first, ...others] = scope.repos;
  const entry = (repo) => h("a.quiet", { href: link("report", { lang }, [...new Set([repo, ...scope.repos])]) }, repo);
  return others.length > 0 && h("p.actions.faint", null, `This is about ${first}. Other reports:`, others.map(entry));
}

/** The commit at which a ref is indexed now, if it is. */
const commitOf = (repo, ref) => scope.indexed.find(({ name }) => name === repo).refs.find((state) => state.ref === ref)?.commit;

/** A ref with no report of its own shares the default ref's while both are at one commit. */
async function reportAt(repo, ref, lang) {
  const fetchOne = (more) => get(`v1/reports/${encodeURIComponent(repo)}?${new URLSearchParams({ lang, ...more })}`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  const own = await fetchOne(ref && { ref });
  const shared = ref && !own && await fetchOne();
  return own ?? (shared?.commit && shared.commit === commitOf(repo, ref) ? shared : null);
}

/** What a reader should know before trusting the report. */
function caveats(report, ref) {
  const now = commitOf(report.repo, ref), short = (commit) => `\`${commit.slice(0, 8)}\``;
  const differs = report.commit && now && report.commit !== now;
  return [
    differs && (report.ref === ref
      ? `This report is behind the code: it was written at ${short(report.commit)}, and the code is now at ${short(now)}.`
      : `This is the report of \`${report.ref}\`. The default branch has none of its own yet.`),
    !report.model && `No model wrote this report, so it has only computed facts. A model would add ${WITH_A_MODEL}.`,
  ].filter(Boolean);
}

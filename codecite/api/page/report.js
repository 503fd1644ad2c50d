// The ANALYSIS report of a repository. Its links to lines open beside it.

import { get, post } from "./api.js";
import { button, h, notes, problem, put } from "./dom.js";
import { drawJobs, unfinished, whileShown } from "./jobs.js";
import { markdown } from "./markdown.js";
import { link, scope } from "./scope.js";
import { opens } from "./viewer.js";

const LANGUAGES = { en: "English", zh: "中文" };

export async function reportView(query) {
  const [repo] = scope.repos;
  const lang = query.get("lang") === "zh" ? "zh" : "en";
  const jobList = h("div"), failure = h("div"), content = h("div");
  const node = h("div.scroll", { tabindex: -1 }, h("div.column", null, failure, jobList), content);

  async function write() {
    try {
      drawJobs(jobList, [await post("v1/reports", { repo, ref: scope.ref, lang })]);
      put(failure);
    } catch (error) {
      put(failure, problem(error));
    }
  }

  async function load() {
    const report = await get(`v1/reports/${encodeURIComponent(repo)}?lang=${lang}`).catch((error) => {
      if (error.status !== 404) throw error;
    });
    const languages = h("select", { "aria-label": "Language", onchange: () => (location.hash = link("report", { lang: languages.value })) },
      Object.entries(LANGUAGES).map(([value, name]) => h("option", { value, selected: value === lang }, name)));
    const controls = h("div.actions", null, languages,
      scope.rights.admin && (report ? button("Write again", write) : button("Write the report", write, "primary")));
    put(content, report ? await pages(report, query.get("page"), controls) : h("div.welcome", null,
      h("h1", null, `${repo} has no report yet`),
      h("p.faint", null, "An overview, then a page for each core module, with diagrams and links to the lines.",
        !scope.rights.admin && " An admin can write it."),
      controls));
  }

  async function update() {
    const job = (await get("v1/jobs")).jobs.find((one) => one.kind === "report" && one.repo === repo && one.task.lang === lang);
    if (job?.state === "done" && jobList.children.length) await load();
    drawJobs(jobList, job && (unfinished(job) || job.state === "failed") ? [job] : []);
  }

  await update();
  await load();
  whileShown(node, update);
  return node;
}

async function pages(report, wanted, controls) {
  const shown = report.pages.find(({ path }) => path === wanted) ?? report.pages[0];
  const address = (page) => link("report", { lang: report.lang, page }, [report.repo]);
  const follow = (target, label) => {
    const place = placeOf(target, report);
    // Whole paths would crowd out the text. The button's title has the path.
    const short = h("span", null, label).textContent.replace(/^\S*\/(?=[^/]*:\d)/, "");
    if (place) return opens("button.lines", place, report.ref, short);
    const page = report.pages.find(({ path }) => target === encodeURI(path) || target === path);
    return page ? h("a", { href: address(page.path) }, label) : h("span", null, label);
  };
  const entry = ({ path, markdown: text }) => h("a.quiet", { href: address(path), "aria-current": path === shown.path && "page" },
    /^# (.*)/m.exec(text)?.[1].replace(/[`\\]/g, "") ?? path);
  return h("div.report", null,
    h("aside", null, h("nav", { "aria-label": "Pages of the report" }, report.pages.map(entry)), controls),
    h("article.prose", { lang: report.lang }, await markdown(shown.markdown, { link: follow }), notes(report.warnings)));
}

/** The lines that a link names. Its target is a permalink, or `path#L1-L2`. */
function placeOf(target, { repo, commit }) {
  const [, file, start, end = start] = /^([^?#]+)[^#]*#(?:L|lines-)(\d+)(?:[-:]L?(\d+))?$/.exec(target) ?? [];
  const path = /^https?:/.test(file) ? file.split(`/${commit}/`)[1] : file;
  try {
    return path && { repo, commit, path: decodeURIComponent(path), start_line: Number(start), end_line: Number(end) };
  } catch {
    return null; // Not a path that the report encoded.
  }
}

// Reading a report: its contents, a search of its pages, one page, and a box to ask about that page.

import { go } from "./address.js";
import { button, count, field, form, h, notes, put } from "./dom.js";
import { markdownEach } from "./markdown.js";
import { link } from "./scope.js";
import { opens } from "./viewer.js";

const FOLD = /^<details><summary>(.*)<\/summary>\n([^]*?)\n<\/details>$/m; // A long table's further rows.
const MOST_HITS = 30;
const [BEFORE_HIT, AFTER_HIT] = [30, 70]; // Characters shown around a match.

const LINES_LINK = /\[[^\]]*\]\([^)]*#(?:L|lines-)\d[^)]*\)(?:, )?/g;
const plain = (markdown) => markdown.replace(LINES_LINK, "").replaceAll(" ()", "").replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").replace(/[`\\*|]|<\/?(details|summary)>/g, "");
const titleOf = ({ path, markdown }) => plain(/^# (.*)/m.exec(markdown)?.[1] ?? path);

export async function reportReader(report, query, controls, caveats) {
  const shown = report.pages.find(({ path }) => path === query.get("page")) ?? report.pages[0];
  const address = (page, section) => link("report", { lang: report.lang, page, section });
  const article = h("article.prose", { lang: report.lang }, await pageElements(report, shown, address));
  for (const cell of article.querySelectorAll("td")) cell.dataset.column = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
  article.querySelectorAll("li button.lines").forEach(keepBracket);
  const headings = [...article.querySelectorAll("h2")];
  const isFirst = shown === report.pages[0];
  const warnings = isFirst && report.warnings.length > 0 &&
    h("details", null, h("summary.faint", null, count(report.warnings.length, "warning"), " from writing it"), notes(report.warnings));

  const entry = (page) =>
    h("a.quiet", { href: address(page.path), title: titleOf(page), "aria-current": page === shown && "page" }, lastFolders(titleOf(page)));
  const sections = h("div.sections", null, headings.map((heading) => button(heading.textContent, () => heading.scrollIntoView())));
  const modules = report.pages.filter(({ path }) => path.startsWith("module-"));
  const topics = report.pages.filter((page) => !modules.includes(page));
  // The sections follow all the topics, or a long page would push those out of sight.
  const contents = h("nav", { "aria-label": "Pages of the report" },
    topics.map(entry), topics.includes(shown) && headings.length > 0 && [h("p.faint", null, "On this page"), sections],
    modules.length > 0 && h("p.faint", null, "Modules"), modules.map((page) => [entry(page), page === shown && sections]));
  const hits = h("div.hits", { role: "status" });
  const search = field("q", "Search the report", null, {
    type: "search",
    oninput: () => {
      contents.hidden = Boolean(search.value.trim());
      put(hits, contents.hidden && hitList(report, search.value, address));
    },
  });

  const wanted = headings.find((heading) => heading.textContent === query.get("section"));
  // Diagrams take their room only once they are decoded, and the page is attached after this returns.
  if (wanted) Promise.allSettled([...article.querySelectorAll("img")].map((image) => image.decode())).then(() => setTimeout(() => wanted.scrollIntoView()));
  return h("div.report", null,
    h("aside", null, search, hits, contents, controls),
    h("div", null, caveats, warnings, article, askBox(isFirst ? null : titleOf(shown))));
}

/** A line may break before a button, which would leave its opening bracket behind. */
function keepBracket(citation) {
  const before = citation.previousSibling;
  if (!before?.data?.endsWith("(")) return;
  before.data = before.data.slice(0, -1);
  before.after(h("span.unbroken", null, "(", citation));
}

/** A deep path would fill the narrow column, and its end is what tells it from the others. */
const lastFolders = (title) => title.replace(/^(?:[^\s/]+\/){2,}(?=[^/]+\/[^/]+\/?$)/, "…/");

async function pageElements(report, page, address) {
  const follow = (target, label) => {
    const place = placeOf(target, report);
    // Whole paths would crowd out the text. The button's title has the path.
    const short = h("span", null, label).textContent.replace(/^\S*\/(?=[^/]*:\d)/, "");
    if (place) return opens("button.lines", place, report.ref, short);
    const other = report.pages.find(({ path }) => target === encodeURI(path) || target === path);
    return other ? h("a", { href: address(other.path) }, label) : h("span", null, label);
  };
  // The pieces come in threes: open text, a fold's summary, and what the fold holds.
  const pieces = await markdownEach(page.markdown.split(FOLD), { link: follow });
  const fold = (summary, inside) => h("details", null, h("summary", null, h("span", null, summary).textContent), inside);
  return pieces.map((piece, index) => (index % 3 === 0 ? piece : index % 3 === 2 && fold(pieces[index - 1], piece)));
}

/** The sections that hold every word, those with the words in their heading first. */
function hitList(report, text, address) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const holds = (haystack) => words.every((word) => haystack.toLowerCase().includes(word));
  const sections = report.pages.flatMap((page) =>
    plain(page.markdown.replace(/^<!--.*|^\|[ |-]+$|^```mermaid$[^]*?^```$/gm, "")).trim().split(/^(?=## )/m).map((body) => {
      const heading = /^## (.*)/.exec(body)?.[1];
      return { page, heading, body, label: [lastFolders(titleOf(page)), heading].filter(Boolean).join(" › ") };
    }));
  const found = sections.filter(({ body }) => holds(body)).sort((a, b) => holds(b.heading ?? b.label) - holds(a.heading ?? a.label));
  return [
    h("p.faint", null, found.length > MOST_HITS ? `The first ${MOST_HITS} of ${found.length} sections` : count(found.length, "section")),
    found.slice(0, MOST_HITS).map(({ page, heading, body, label }) => {
      const start = body.toLowerCase().indexOf(words[0]), end = start + words[0].length;
      return h("a.quiet", { href: address(page.path, heading) }, h("strong", null, label),
        h("span.faint", null, "…", body.slice(Math.max(start - BEFORE_HIT, 0), start), h("mark", null, body.slice(start, end)), body.slice(end, end + AFTER_HIT), "…"));
    }),
  ];
}

/** The page's title goes with the question, so that "how is it retried?" has a subject. */
function askBox(title) {
  const ask = ({ question }) => go(link("ask", { draft: title ? `${question} (About: ${title})` : question }), { state: { send: true } });
  return form("form.ask-page", ask, field("question", "Ask about this page", null, { required: true }), h("button.primary", null, "Ask"));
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

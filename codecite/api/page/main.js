// The address after `#` chooses the view, so every view can be linked to and gone back to.

import { signOut } from "./api.js";
import { askView } from "./ask.js";
import { focusUnlessTouch, h, problem, put } from "./dom.js";
import { referenceView } from "./reference.js";
import { reportView } from "./report.js";
import { reposView } from "./repos.js";
import { choose, link, loadRepos, scope } from "./scope.js";
import { searchView } from "./search.js";
import { usagesView } from "./usages.js";
import { closeViewer } from "./viewer.js";

const VIEWS = { ask: askView, answers: askView, search: searchView, usages: usagesView, report: reportView, repos: reposView, api: referenceView };
const THEME = "codecite.theme";
const main = document.getElementById("view");
const firstField = () => main.querySelector("textarea, .query input");
let latest = 0;

function where() {
  const [, name, id, query] = /^#\/(\w+)(?:\/([^?]*))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  const fallback = location.pathname.endsWith("/docs") ? "api" : "ask";
  return { name: Object.hasOwn(VIEWS, name) ? name : fallback, id, query: new URLSearchParams(query) };
}

async function route() {
  const turn = ++latest;
  let { name, id, query } = where();
  let content;
  try {
    if (name !== "api") {
      const named = query.getAll("repo");
      const missing = () => named.find((repo) => !scope.indexed.some((known) => known.name === repo));
      if (!scope.indexed.length || missing()) await loadRepos();
      if (missing()) throw new Error(`This link is about ${missing()}, which is not indexed or which your token may not see.`);
      if (named.length) choose(named, query.get("ref"));
      if (!scope.indexed.length) name = "repos";
      document.getElementById("sign-out").hidden = !scope.rights.name;
    }
    content = await VIEWS[name](query, id);
  } catch (error) {
    content = h("div.scroll", null, h("div.column", null, problem(error)));
  }
  if (turn !== latest) return;
  if (name === "repos" || name === "api") closeViewer();
  if (main.firstChild !== content[0]) put(main, content);
  for (const tab of document.querySelectorAll(".bar nav a")) {
    tab.ariaCurrent = tab.hash === `#/${name === "answers" ? "ask" : name}` ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · codecite`;
  }
  if (!document.activeElement.closest(".scope")) focusUnlessTouch(firstField());
}

scope.addEventListener("change", () => {
  const { name, query } = where();
  for (const key of ["repo", "ref", "page", "draft"]) query.delete(key);
  history.replaceState(null, "", link(name === "answers" ? "ask" : name, Object.fromEntries(query)));
  route();
});
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeViewer();
  if (event.key === "/" && !event.target.matches("input, textarea") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    firstField()?.focus();
  }
});
document.getElementById("sign-out").addEventListener("click", signOut);
document.getElementById("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (style.colorScheme = dark ? "light" : "dark"));
});
document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
route();

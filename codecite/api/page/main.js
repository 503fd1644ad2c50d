// The router: shows what the address names, and on Back and Forward puts the scroll where it was.

import { go, hashOf, where } from "./address.js";
import { signOut } from "./api.js";
import { askView } from "./ask.js";
import { focusUnlessTouch, h, loaded, problem, put } from "./dom.js";
import { codeView } from "./files.js";
import { historyView } from "./history.js";
import { referenceView } from "./reference.js";
import { reportView } from "./report.js";
import { reposView } from "./repos.js";
import { choose, link, loadRepos, scope } from "./scope.js";
import { searchView } from "./search.js";
import "./theme.js";
import { usagesView } from "./usages.js";
import { closeViewer, showFile, viewerIsOpen, viewerPosition } from "./viewer.js";

/** A view takes the address's query and id, and gives its nodes or a promise of them. */
const VIEWS = {
  ask: askView, conversations: askView, answers: askView, history: historyView, code: codeView,
  search: searchView, usages: usagesView, report: reportView, repos: reposView, api: referenceView,
};
const SCOPED = ["search", "usages", "code", "report"];
const CACHED = ["search", "usages", "code"]; // Back finds them as they were left, with lists unfolded.
const MOST_CACHED = 20;
const main = document.getElementById("view");
const firstField = () => main.querySelector(".composer textarea, .query input");
const cache = new Map();
/** A step is an entry in the browser's history. `shownStep` is null while one is being drawn. */
let latest = 0, shownView = null, shownStep = null, lastStep = null;

async function route() {
  const turn = ++latest;
  savePosition();
  shownStep = null;
  const step = history.state?.step ?? String(Math.random());
  const saved = JSON.parse(sessionStorage.getItem(step));
  const hasReturned = Boolean(saved) && step !== lastStep; // And not merely corrected the address.
  history.replaceState({ ...history.state, step: (lastStep = step) }, "");

  const place = where(), view = hashOf({ ...place, file: null });
  // Opening or closing a file leaves the view alone. A click on the view's own tab draws it again.
  if (view !== shownView || !(place.file || viewerIsOpen())) {
    const { name, content } = await build(place, hasReturned).catch((error) =>
      ({ name: place.name, content: h("div.scroll", null, h("div.column", null, problem(error))) }));
    if (turn !== latest) return;
    shownView = hashOf({ ...where(), file: null });
    if (main.firstChild !== [content].flat()[0]) put(main, content);
    markTab(VIEWS[name] === askView ? "ask" : name);
    if (!place.file && !document.activeElement.closest(".scope")) focusUnlessTouch(firstField());
  }
  const opening = showFile(place.file, saved?.viewer);
  if (hasReturned) await loaded();
  if (turn === latest && hasReturned) main.querySelector(".scroll")?.scrollTo(0, saved.top);
  await opening;
  if (turn === latest) shownStep = step;
}

async function build({ name, id, query, file }, hasReturned) {
  if (!Object.hasOwn(VIEWS, name)) name = "ask";
  if (name !== "api") {
    await loadRepos();
    document.getElementById("sign-out").hidden = !scope.rights.name;
    const named = query.getAll("repo"), missing = named.find((repo) => !scope.has(repo));
    if (missing) throw new Error(`This link is about ${missing}, which is not indexed or which your token may not see.`);
    if (named.length) choose(named, query.get("ref"));
    if (!scope.indexed.length) name = "repos";
  }
  let view = hashOf({ name, query });
  if (SCOPED.includes(name) && !query.has("repo") && where().name === name) {
    // The scope goes into the address, so that a copy of that shows others the same.
    if (scope.has(file?.in) && !scope.repos.includes(file.in)) choose([file.in], file.at);
    view = link(name, Object.fromEntries(query));
    history.replaceState(history.state, "", hashOf({ ...where(view), file }));
  }
  const content = (hasReturned && cache.get(view)) || await VIEWS[name](query, id);
  if (CACHED.includes(name)) cache.set(view, content);
  if (cache.size > MOST_CACHED) cache.delete(cache.keys().next().value);
  return { name, content };
}

function savePosition() {
  const position = { top: main.querySelector(".scroll")?.scrollTop ?? 0, viewer: viewerPosition() };
  if (shownStep) sessionStorage.setItem(shownStep, JSON.stringify(position));
}

function markTab(name) {
  main.dataset.view = name;
  for (const tab of document.querySelectorAll(".bar nav a")) {
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · codecite`;
  }
}

scope.addEventListener("change", () => {
  const { name, id, query, file } = where();
  for (const key of ["repo", "ref", "page", "of", "of_ref"]) query.delete(key);
  // A conversation keeps its one address. In the code browser, the open file follows the ref.
  const follows = name === "code" && scope.repos.includes(file?.in);
  shownView = null;
  go(hashOf({
    name, id, query: id ? query : where(link(name, Object.fromEntries(query))).query,
    file: follows ? { file: file.file, in: file.in, at: scope.ref } : id && file,
  }));
});
scope.addEventListener("removed", () => {
  cache.clear();
  if (!shownStep || main.dataset.view === "repos") return; // Those are being drawn anyway.
  shownView = null;
  route();
});
addEventListener("focus", () => scope.rights && loadRepos().catch(() => {})); // The next request reports a failure.
addEventListener("popstate", route);
addEventListener("pagehide", savePosition);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeViewer();
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const wantsFinder = event.key === "t";
  if (!wantsFinder && event.key !== "/") return;
  event.preventDefault();
  if (wantsFinder && (main.dataset.view !== "code" || main.inert)) go(link("code"));
  else firstField()?.focus();
});
document.getElementById("sign-out").addEventListener("click", signOut);
route();

// The code browser's left side: a tree of the indexed files, and a finder for them.

import { where } from "./address.js";
import { post } from "./api.js";
import { count, field, form, h, problem, put } from "./dom.js";
import { scope } from "./scope.js";
import { fileLink } from "./viewer.js";

const MOST_MATCHES = 50;

export async function codeView() {
  const { repos, ref } = scope;
  const listings = await Promise.all(repos.map((repo) => post("ui/files", { repo, ref }).catch((error) => ({ error, paths: [] }))));
  const entry = (repo, path, lines, ...label) => fileLink("a.file", { file: path, in: repo, at: ref, lines }, label);

  const trees = h("div", null, listings.map(({ paths, skipped, error }, index) => h("section.tree", { "data-repo": repos[index] },
    h("h2", null, repos[index], " ", h("span.faint", { title: skipped && `${skipped} more were skipped, such as binary and generated files` }, count(paths.length, "file"))),
    error ? problem(error) : folder(paths, "", (path, name) => entry(repos[index], path, null, name)))));
  const matches = h("div.matches"), finder = field("find", "Find a file", "", { type: "search", oninput: find });

  function find() {
    const [, wanted, lines] = /^(.*?)(?::(\d+(?:-\d+)?)?)?$/.exec(finder.value.replaceAll(" ", "").toLowerCase());
    trees.hidden = Boolean(wanted);
    const found = (wanted ? listings : []).flatMap(({ paths }, index) =>
      paths.map((path) => ({ repo: repos[index], path, cost: matchCost(path.toLowerCase(), wanted) })).filter(({ cost }) => cost < Infinity));
    put(matches,
      found.sort((a, b) => a.cost - b.cost).slice(0, MOST_MATCHES).map(({ repo, path }) => {
        const slash = path.lastIndexOf("/") + 1;
        return entry(repo, path, lines, path.slice(slash), " ", h("span.faint", null, repos.length > 1 && `${repo}:`, path.slice(0, slash)));
      }),
      wanted && h("p.faint", { role: "status" }, found.length > MOST_MATCHES ? `The best ${MOST_MATCHES} of ${found.length}` : count(found.length, "file")));
  }

  const node = h("div.scroll.files", { onkeydown: moveFocus },
    form("form.query", () => matches.querySelector("a")?.click(), finder), matches, trees);
  reveal(node);
  return node;
}

/** The entries of one folder, subfolders first. Those are filled only when they are opened. */
function folder(paths, prefix, fileEntry) {
  const groups = Map.groupBy(paths, (path) => /^[^/]*\/?/.exec(path.slice(prefix.length))[0]);
  const names = [...groups.keys()].sort((a, b) => b.endsWith("/") - a.endsWith("/") || a.localeCompare(b));
  return names.map((name) => {
    if (!name.endsWith("/")) return fileEntry(prefix + name, name);
    const node = h("details", { "data-path": prefix + name }, h("summary", null, name.slice(0, -1)));
    node.fill = () => node.children.length > 1 || node.append(...folder(groups.get(name), prefix + name, fileEntry));
    node.addEventListener("toggle", node.fill);
    return node;
  });
}

/** Lower is better: a match in the file's name, then in its path, then letters in order in each. */
function matchCost(path, wanted) {
  const name = path.slice(path.lastIndexOf("/") + 1), tie = path.length / 1000;
  if (name.includes(wanted)) return (name.startsWith(wanted) ? 0 : 1) + tie;
  if (path.includes(wanted)) return 2 + tie;
  let at = path.length, gaps = 0;
  for (const letter of [...wanted].reverse()) {
    const next = at > 0 ? path.lastIndexOf(letter, at - 1) : -1;
    if (next < 0) return Infinity;
    [gaps, at] = [gaps + (next < at - 1), next];
  }
  const inName = at >= path.length - name.length;
  return 3 + (inName ? 0 : wanted.length) + gaps + tie;
}

/** Unfold the tree down to the open file, and mark it. */
function reveal(root) {
  const { file } = where();
  root.querySelector(".tree [aria-current]")?.removeAttribute("aria-current");
  let node = [...root.querySelectorAll(".tree")].find((tree) => tree.dataset.repo === file?.in);
  while (node && !node.matches("a")) {
    node.fill?.();
    node.open = true;
    node = [...node.children].find((child) =>
      (child.matches("a") ? where(child.hash).file.file === file.file : child.dataset.path && file.file.startsWith(child.dataset.path)));
  }
  node?.setAttribute("aria-current", "true");
  requestAnimationFrame(() => node?.scrollIntoView({ block: "nearest" }));
}

function moveFocus(event) {
  const { key, target, currentTarget } = event;
  if (target.matches("summary") && ["ArrowLeft", "ArrowRight"].includes(key)) target.parentNode.open = key === "ArrowRight";
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (!step) return;
  event.preventDefault();
  const stops = [...currentTarget.querySelectorAll("input, summary, a")].filter((stop) => stop.checkVisibility());
  stops[stops.indexOf(target) + step]?.focus();
}

addEventListener("popstate", () => document.querySelectorAll(".files").forEach(reveal));

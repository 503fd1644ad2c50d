// What questions are about: the chosen repositories and ref, shown in the bar.

import { hashOf } from "./address.js";
import { get } from "./api.js";
import { h, problem, put } from "./dom.js";

const [REPOS, REF] = ["codecite.repos", "codecite.ref"];
const MOST_OF_A_KIND = 8; // Branches, and tags. More would push the tags out of sight.
const repoPicker = document.getElementById("picker");
const refPicker = document.getElementById("ref-picker");
const refField = refPicker.querySelector("input");
const refsByRepo = new Map();

/** `change` is sent when the user chooses another scope, and `removed` when a repository has gone. */
export const scope = Object.assign(new EventTarget(), {
  rights: null, indexed: [], damaged: [],
  repos: JSON.parse(localStorage.getItem(REPOS) ?? "[]"), ref: sessionStorage.getItem(REF),
  has: (repo) => scope.indexed.some(({ name }) => name === repo),
});

export async function loadRepos() {
  scope.rights ??= await get("v1/token");
  const { repos, damaged = [] } = await get("v1/repos"), before = scope.indexed;
  scope.damaged = damaged;
  if (JSON.stringify(repos) === JSON.stringify(before)) return;
  scope.indexed = repos;
  refsByRepo.clear();
  choose(scope.repos, scope.repos.some(scope.has) ? scope.ref : null);
  if (!before.every(({ name }) => scope.has(name))) scope.dispatchEvent(new Event("removed"));
}

export function choose(repos, ref) {
  const known = repos.filter(scope.has);
  scope.repos = known.length ? known : scope.indexed.slice(0, 1).map(({ name }) => name);
  scope.ref = ref || null;
  localStorage.setItem(REPOS, JSON.stringify(scope.repos));
  sessionStorage.setItem(REF, ref ?? "");
  draw();
}

/** The address of a view with this scope in it, so that a link shows others the same. */
export function link(name, query = {}, repos = scope.repos, ref = scope.ref) {
  return hashOf({ name, query: [...repos.map((repo) => ["repo", repo]), ...Object.entries({ ref, ...query })] });
}

export const describeScope = ({ repos, ref }) => repos.join(", ") + (ref ? ` at ${ref}` : "");

function refsOf(repo) {
  if (!refsByRepo.has(repo)) refsByRepo.set(repo, get(`ui/repos/${encodeURIComponent(repo)}/refs`));
  return refsByRepo.get(repo);
}

/** A commit's short id. The name of its tag joins it once that is known. */
export function commitLabel(repo, commit, unless) {
  const node = h("code.commit", { title: commit }, commit.slice(0, 7));
  refsOf(repo).then((refs) => {
    const tags = refs.filter((ref) => ref.kind === "tag" && ref.commit === commit).map(({ name }) => name);
    if (tags.length && !tags.includes(unless)) node.prepend(`${tags[0]} · `);
  }, () => {}); // The id alone is still right.
  return node;
}

function chosenByUser(repos, ref) {
  choose(repos, ref);
  scope.dispatchEvent(new Event("change"));
}

function repoRow({ name }) {
  const checked = scope.repos.includes(name);
  const toggle = () => chosenByUser(checked ? scope.repos.filter((other) => other !== name) : [...scope.repos, name], scope.ref);
  const only = () => {
    close(repoPicker);
    chosenByUser([name], checked ? scope.ref : null);
  };
  return h("div", null,
    h("input", { type: "checkbox", value: name, checked, "aria-label": `Include ${name}`, onchange: toggle }),
    h("button", { type: "button", title: `Only ${name}`, onclick: only }, name));
}

function pickRef(ref) {
  close(refPicker);
  chosenByUser(scope.repos, ref);
}

async function drawRefs() {
  const list = refPicker.querySelector(".refs"), { repos } = scope;
  const row = (ref, label, note) => h("button", { type: "button", onclick: () => pickRef(ref) }, h("span", null, label), h("span.faint", null, note));
  try {
    const each = await Promise.all(repos.map(async (repo) => (await refsOf(repo)).map((ref) => ({ ...ref, repo }))));
    const typed = refField.value.trim();
    const matching = each.flat().filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
    const section = (kind) => {
      const byName = [...Map.groupBy(matching.filter((ref) => ref.kind === kind), ({ name }) => name)];
      return [
        byName.slice(0, MOST_OF_A_KIND).map(([name, found]) =>
          row(name, name, found.length < repos.length ? `only in ${found.map(({ repo }) => repo).join(", ")}` : kind)),
        byName.length > MOST_OF_A_KIND && h("p.faint", null, `and ${byName.length - MOST_OF_A_KIND} more: type to find one`),
      ];
    };
    put(list, !typed && row(null, "default", "as it was indexed"), section("branch"), section("tag"),
      typed && !matching.some(({ name }) => name === typed) && row(typed, typed, "as typed"));
  } catch (error) {
    put(list, problem(error));
  }
}

function draw() {
  const [first, ...others] = scope.repos, focused = document.activeElement.value;
  const hadFocus = repoPicker.querySelector(".menu").contains(document.activeElement);
  put(repoPicker.querySelector("summary"), scope.repos.join(", "));
  put(repoPicker.querySelector(".menu"), scope.indexed.map(repoRow), h("a", { href: "#/repos" }, "Manage repositories"));
  if (hadFocus) [...repoPicker.querySelectorAll("input")].find((box) => box.value === focused)?.focus();
  const states = scope.indexed.find(({ name }) => name === first)?.refs ?? [];
  const state = scope.ref ? states.find(({ ref }) => ref === scope.ref) : states[0];
  const commit = !others.length && state?.commit && commitLabel(first, state.commit, scope.ref);
  put(refPicker.querySelector("summary"), scope.ref ?? (commit ? "" : "default"), " ", commit);
  repoPicker.hidden = refPicker.hidden = !first;
}

function close(picker) {
  picker.open = false;
  picker.querySelector("summary").focus();
}

refPicker.addEventListener("toggle", () => {
  if (!refPicker.open) return;
  refsByRepo.clear();
  refField.value = "";
  refField.focus();
  drawRefs();
});
refField.addEventListener("input", drawRefs);
refField.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // It would reach the summary, which is about to get the focus.
  pickRef(refField.value.trim());
});
for (const picker of [repoPicker, refPicker]) {
  addEventListener("click", (event) => {
    if (!event.composedPath().includes(picker) || event.target.closest("a")) picker.open = false;
  });
  picker.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !picker.open) return;
    event.stopPropagation();
    close(picker);
  });
}

// What questions are about: the chosen repositories and ref, shown in the bar.

import { get } from "./api.js";
import { h, put } from "./dom.js";

const CHOSEN = "codecite.repos";
const picker = document.getElementById("picker");
const refField = document.getElementById("ref");

/** `change` is sent when the user chooses other repositories or another ref. */
export const scope = Object.assign(new EventTarget(), { rights: null, indexed: [], repos: [], ref: null });

export async function loadRepos() {
  scope.rights ??= await get("v1/token");
  scope.indexed = (await get("v1/repos")).repos;
  choose(scope.repos.length ? scope.repos : JSON.parse(localStorage.getItem(CHOSEN) ?? "[]"), scope.ref);
}

export function choose(repos, ref) {
  const names = scope.indexed.map((repo) => repo.name);
  const known = repos.filter((name) => names.includes(name));
  scope.repos = known.length ? known : names.slice(0, 1);
  scope.ref = ref || null;
  localStorage.setItem(CHOSEN, JSON.stringify(scope.repos));
  draw();
}

/** The address of a view with this scope in it, so that a link shows others the same. */
export function link(view, query = {}, repos = scope.repos, ref = scope.ref) {
  const pairs = [...repos.map((name) => ["repo", name]), ...Object.entries({ ref, ...query })];
  return `#/${view}?${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}

function chosenByUser(repos, ref) {
  choose(repos, ref);
  scope.dispatchEvent(new Event("change"));
}

function row({ name }) {
  const checked = scope.repos.includes(name);
  const toggle = () => {
    chosenByUser(checked ? scope.repos.filter((other) => other !== name) : [...scope.repos, name], null);
    [...picker.querySelectorAll("input")].find((box) => box.value === name).focus();
  };
  const only = () => {
    picker.open = false;
    chosenByUser([name], null);
  };
  return h("div", null,
    h("input", { type: "checkbox", value: name, checked, "aria-label": `Include ${name}`, onchange: toggle }),
    h("button", { type: "button", title: `Only ${name}`, onclick: only }, name));
}

function draw() {
  const [first, ...others] = scope.repos;
  put(picker.querySelector("summary"), others.length ? `${first} +${others.length}` : first);
  put(picker.querySelector(".menu"), scope.indexed.map(row), h("a", { href: "#/repos" }, "Manage repositories"));
  const refs = scope.indexed.filter((repo) => scope.repos.includes(repo.name)).flatMap((repo) => repo.refs);
  const names = new Set(refs.map((state) => state.ref).filter(Boolean));
  put(document.getElementById("refs"), [...names].map((value) => h("option", { value })));
  refField.value = scope.ref ?? "";
  picker.hidden = refField.hidden = !first;
}

refField.addEventListener("change", () => chosenByUser(scope.repos, refField.value.trim()));
addEventListener("click", (event) => {
  if (!event.composedPath().includes(picker) || event.target.closest("a")) picker.open = false;
});
picker.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.stopPropagation();
  picker.open = false;
  picker.querySelector("summary").focus();
});

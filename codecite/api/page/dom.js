// The one way in which the page makes elements. A string becomes a text node, never markup.

import { inPageTerms } from "./wording.js";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, ...children);
}

/** Replace a node's children. Arrays are flattened, and false, null and "" are left out. */
export function put(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

/** `h("a.one.two", {href}, "text")` */
export function h(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  return fill(node, attributes, children);
}

export const button = (label, onclick, style = "quiet") => h(`button.${style}`, { type: "button", onclick }, label);
export const withCode = (text) => text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? h("code", null, piece) : piece));
export const problem = (error) => h("p.problem", { role: "alert" }, withCode(inPageTerms(error.message)));
export const notes = (warnings) => warnings.map((text) => h("p.note", null, withCode(inPageTerms(text))));
export const busy = (text) => h("p.busy", { role: "status" }, text);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** A form that runs `action` with its fields, and goes nowhere. */
export function form(spec, action, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    action(Object.fromEntries(new FormData(event.target)));
  };
  return h(spec, { onsubmit }, children);
}

export function field(name, label, value, more) {
  const plain = { spellcheck: "false", autocapitalize: "off", autocomplete: "off" };
  return h("input", { name, value, "aria-label": label, placeholder: label, ...plain, ...more });
}

const pending = new Set();

/** Show a waiting line in `node`, then what `load` gives or why it failed. Returns `node`. */
export function loading(node, text, load) {
  const done = load().catch(problem).then((content) => put(node, content) && pending.delete(done));
  pending.add(done);
  return put(node, busy(text));
}

/** Resolves once all that is `loading` has arrived. */
export const loaded = () => Promise.all(pending);

/** Such as "5 minutes ago", with the exact time as its tooltip. */
export function ago(timestamp) {
  const date = new Date(timestamp), minutes = Math.round((Date.now() - date) / 60_000);
  const [amount, unit] = minutes < 60 ? [minutes, "minute"] : minutes < 1440 ? [minutes / 60, "hour"] : [minutes / 1440, "day"];
  return h("time", { datetime: timestamp, title: date.toLocaleString() }, minutes < 1 ? "just now" : `${count(Math.round(amount), unit)} ago`);
}

/** A line to run in a terminal. */
export const command = (text) => h("div.command", null, h("code", null, text), button("Copy", () => copy(text, "Copied the command")));

/** On a phone, the focus would raise the keyboard over what there is to read. */
export const focusUnlessTouch = (node) => (matchMedia("(hover: hover)").matches ? node?.focus() : node?.blur());

export function toast(text) {
  const line = h("p", null, text);
  put(document.getElementById("toast"), line);
  setTimeout(() => line.remove(), 4000);
}

export async function copy(text, done) {
  try {
    await navigator.clipboard.writeText(text);
    toast(done);
  } catch {
    prompt("Copy this:", text); // Browsers give no clipboard to a page served over plain HTTP.
  }
}

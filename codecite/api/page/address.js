// The address after `#` says all that is on the screen: `#/VIEW/ID?QUERY`. Part of the query names
// the open file. Each step of the user's is one entry in the browser's history.

const OF_THE_FILE = ["file", "lines", "in", "at", "commit", "name"];

/** The view's `name`, `id` and `query`, and the parameters of the open `file`, if any. */
export function where(hash = location.hash) {
  const [, name, id, rest] = /^#\/(\w+)(?:\/([^?]*))?(?:\?(.*))?$/.exec(hash) ?? [];
  const query = new URLSearchParams(rest);
  const file = query.has("file") ? Object.fromEntries(OF_THE_FILE.map((key) => [key, query.get(key)])) : null;
  for (const key of OF_THE_FILE) query.delete(key);
  return { name: name ?? (location.pathname.endsWith("/docs") ? "api" : "ask"), id, query, file };
}

/** The inverse of `where`. */
export function hashOf({ name, id, query = [], file }) {
  const pairs = [...query, ...Object.entries(file ?? {})].filter(([, value]) => value);
  const rest = String(new URLSearchParams(pairs)).replaceAll("%2F", "/").replaceAll("%3A", ":");
  return `#/${name}${id ? `/${id}` : ""}${rest && `?${rest}`}`;
}

/** Take a step, or with `replace` correct the current one. `state` comes back as `history.state`. */
export function go(hash, { replace = false, state = {} } = {}) {
  if (replace) history.replaceState({ ...history.state, ...state }, "", hash);
  else if (hash === location.hash) history.replaceState(state, "");
  else history.pushState(state, "", hash);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** A link to give to others. */
export const absolute = (hash) => new URL(`./${hash}`, location).href;

/** Open a file beside the view. `file` holds the address's parameters for it. */
export const openFile = (file, options) => go(hashOf({ ...where(), file }), options);

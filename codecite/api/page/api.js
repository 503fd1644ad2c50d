// Calls to the server. Paths are relative, so the page also works below a proxy's prefix.

const TOKEN = "codecite.token";
const BROWSER = "codecite.browser"; // Tells apart the people who share one token.
let signingIn = null;

if (!localStorage.getItem(BROWSER)) localStorage.setItem(BROWSER, crypto.getRandomValues(new Uint32Array(4)).join("-"));
// Another tab signed out, or in as someone else.
addEventListener("storage", ({ key }) => [TOKEN, null].includes(key) && location.reload());

function signIn(cause) {
  const dialog = document.getElementById("sign-in");
  const problem = dialog.querySelector(".problem");
  problem.hidden = !hasToken();
  problem.textContent = cause;
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => signingIn && !dialog.open && dialog.showModal();
    dialog.onsubmit = (event) => {
      event.preventDefault();
      localStorage.setItem(TOKEN, event.target.token.value.trim());
      event.target.reset();
      signingIn = null;
      dialog.close();
      resolve();
    };
  });
}

export function signOut() {
  localStorage.removeItem(TOKEN);
  location.reload();
}

export const hasToken = () => Boolean(localStorage.getItem(TOKEN));

/** One request with the user's token, and its response whatever the status. `body` is text. */
export function request(method, path, body, signal) {
  const headers = { "Content-Type": "application/json", "X-Codecite-Browser": localStorage.getItem(BROWSER) };
  if (hasToken()) headers.Authorization = `Bearer ${localStorage.getItem(TOKEN)}`;
  return fetch(path, { method, headers, body, signal }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
}

async function send(method, path, body, signal) {
  for (;;) {
    const response = await request(method, path, JSON.stringify(body), signal);
    if (response.ok) return response;
    const failure = await response.json().catch(() => ({}));
    const message = failure.error?.message ?? `The server answered with status ${response.status}.`;
    if (response.status !== 401) throw Object.assign(new Error(message), { status: response.status });
    await (signingIn ??= signIn(message));
  }
}

export const get = async (path) => (await send("GET", path)).json();
export const post = async (path, body) => (await send("POST", path, body)).json();
export const remove = async (path) => (await send("DELETE", path)).json();

/** Server-sent events as [name, data]. EventSource can send neither a body nor a token. */
export async function* events(path, body, signal) {
  const response = await send("POST", path, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const frames = (rest + value).split("\n\n");
    rest = frames.pop();
    for (const frame of frames) {
      const found = /^event: (\w+)\ndata: (.*)$/s.exec(frame);
      if (found) yield [found[1], JSON.parse(found[2])];
    }
  }
}

// The server's messages are written for a terminal. Where their advice names a flag, a route or a
// command, this says it in the page's terms.

const REWORDINGS = [
  [/\. ((GET|Add one with POST) \/v1\/repos|`codecite repos`).*/, "."],
  [/`codecite index` (completes them|makes new ones)/, "an admin can finish indexing it under Repositories"],
  [/`codecite index[^`]*` rebuilds it, and `codecite remove[^`]*` deletes it/, "An admin can rebuild or remove it under Repositories"],
  [/run `codecite remove (\S+)` first/, "remove $1 first"],
  [/Name one with --ref/, "Name one in the Ref field"],
  [/A deep answer \(--deep\) looks further/, "Tick Deep to look further"],
  [/Choose an LLM \(--llm\), which translates it, or .*/, "A model would translate it: `codecite setup` on the server sets one."],
  [/[Cc]hoose (one|a model) with --llm[^.]*/, "Choose a model with `codecite setup` on the server"],
  [/CODECITE_(\w+) (raises that|sets how long to wait)/, (_, name, effect) => `The server's setting \`${name.toLowerCase()}\` ${effect}`],
];

export const inPageTerms = (message) => REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);

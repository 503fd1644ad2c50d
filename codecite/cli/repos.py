"""`index`, `repos` and `remove`."""

import time
from collections import Counter
from typing import Annotated

from typer import Argument, Option, Typer

from codecite.cli.options import AsJson, Ref
from codecite.cli.terminal import open_codecite, print_json, say, warn

app = Typer()


@app.command()
def index(
    source: Annotated[str, Argument(help="A folder, a git URL or an indexed name.")] = ".",
    name: Annotated[str | None, Option(help="Default: the folder's or the URL's name.")] = None,
    ref: Ref = None,
    vectors: Annotated[bool, Option(help="Without vectors, words and symbols still work.")] = True,
    as_json: AsJson = False,
) -> None:
    """Index a repository, or bring its index up to date."""
    started = time.perf_counter()
    with open_codecite() as codecite:
        result = codecite.index(source, name=name, ref=ref, vectors=vectors)
    if as_json:
        print_json(result)
        return
    at = f" at {result.commit[:12]}" if result.commit else ""
    say(f"Indexed {result.repo}{at} in {time.perf_counter() - started:.1f} s", "bold")
    say(
        f"{result.files:,} files, {result.chunks:,} chunks; "
        f"{result.parsed:,} files parsed, {result.embedded:,} chunks embedded"
    )
    if reasons := Counter(entry.reason.partition(":")[0] for entry in result.skipped):
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        say(f"Skipped: {counts} (--json lists them)", "dim")
    warn(result.warnings)


@app.command()
def repos(as_json: AsJson = False) -> None:
    """List the indexed repositories."""
    with open_codecite() as codecite:
        found, damaged = codecite.inventory()
    if as_json:
        print_json({"repos": found, "damaged": damaged} if damaged else {"repos": found})
        return
    for repo in found:
        say(f"{repo.name}  {repo.source}", "bold")
        for ref in repo.refs:
            state = [f"{ref.files:,} files", *["with uncommitted edits"] * ref.uncommitted]
            state += ["no vectors"] * (not ref.vectors)
            commit = (ref.commit or "no commit")[:12]
            say(f"  {ref.ref or '(default)'}  {commit}  {ref.indexed_at}  {', '.join(state)}")
    warn([repo.problem for repo in damaged])
    if not (found or damaged):
        say("No repository is indexed yet. Run `codecite index PATH_OR_URL`.")


@app.command()
def remove(
    name: Annotated[str, Argument(help="An indexed name.")], as_json: AsJson = False
) -> None:
    """Delete a repository's index, saved answers and reports. Its source is untouched."""
    from codecite.api.removal import forget_removed

    with open_codecite() as codecite:
        codecite.remove(name)
        forget_removed(codecite)
    if as_json:
        print_json({"removed": name})
    else:
        say(f"Removed {name}")

"""The options that several commands share."""

from typing import Annotated

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
_REPO_HELP = "An indexed name, a path or a git URL. Default: the current directory's repository."
Repo = Annotated[str | None, Option("--repo", "-r", help=_REPO_HELP)]
Repos = Annotated[list[str] | None, Option("--repo", "-r", help=f"{_REPO_HELP} May repeat.")]
Ref = Annotated[str | None, Option("--ref", help="A branch, tag or commit.")]
Budget = Annotated[int | None, Option("--budget", help="Characters of context. Default: 24,000.")]
Paths = Annotated[
    list[str] | None, Option("--path", help="Only this folder, file or glob. May repeat.")
]
Languages = Annotated[
    list[str] | None, Option("--language", help="Only this language. May repeat.")
]
Llm = Annotated[
    str | None,
    Option(
        "--llm", help="local, local:MODEL, openai:MODEL, anthropic:MODEL, ollama:MODEL or none."
    ),
]

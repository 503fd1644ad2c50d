"""`codecite setup` chooses the model that writes answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from codecite.cli.options import AsJson, Llm
from codecite.cli.terminal import print_json, say, warn
from codecite.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from codecite.llm.setup import ModelChoice
    from codecite.settings import Settings

app = typer.Typer()
_MODELS_SHOWN = 20
_OTHER = "Another server that speaks OpenAI's protocol, by its address"
_LOCAL = "A small model in this process: a 3.4 GB download, for short answers that are often wrong"
_NONE = "No model: each answer is an extract of the best code"


@app.command()
def setup(
    llm: Llm = None,
    url: Annotated[str | None, typer.Option("--url", help="The model server's address.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find a model server or a key, ask which to use, try a question, and save the setting.

    With --llm, nothing is asked.
    """
    from codecite.llm.session import finish
    from codecite.llm.setup import ModelChoice, overriding_variables, save, try_model
    from codecite.settings import Settings

    settings = Settings.load()
    choice = ModelChoice(llm, url).completed(settings) if llm else _ask(url, settings)
    try:
        trial = finish(try_model(choice, settings), lambda step: say(step.message, err=True))
    except Unavailable as error:
        raise Unavailable(f"{error}. Nothing was saved") from None
    path = save(choice)
    warnings = list(trial.warnings) if trial else []
    warnings += [
        f"{name} is set, and wins over this: unset it" for name in overriding_variables(choice)
    ]
    if as_json:
        print_json({"llm": choice.llm, "file": str(path), "trial": trial, "warnings": warnings})
        return
    if trial:
        say(f"{trial.model} answered in {trial.seconds:g} s: {trial.reply[:200]}")
    warn(warnings)
    say(f'Saved llm = "{choice.llm}" in {path}', "green")


def _ask(url: str | None, settings: "Settings") -> "ModelChoice":
    from codecite.llm.setup import ModelChoice, discover

    if not url:
        found = discover(settings)
        if not found:
            say("No model server or key was found. Ollama (ollama.com) is one to try.", err=True)
        options = {**found, _OTHER: None, _LOCAL: ModelChoice("local"), _NONE: ModelChoice("none")}
        if choice := options[_pick("Which model should write answers?", list(options))]:
            return _with_model(choice, settings) if choice.llm.endswith(":") else choice
        url = _prompt("Its address, such as http://HOST:PORT/v1")
    return _with_model(ModelChoice("openai:", url), settings)


def _with_model(choice: "ModelChoice", settings: "Settings") -> "ModelChoice":
    from codecite.llm.failures import LLMError
    from codecite.llm.setup import chat_models

    choice = choice.completed(settings)
    try:
        names = chat_models(choice, settings)[:_MODELS_SHOWN]
    except LLMError as failure:
        if not failure.status:
            raise
        # Gemini answers a missing key with 400.
        if failure.status in (400, 401, 403) and not choice.key:
            key = _prompt("Its key, which is saved in a file that only you can read", hidden=True)
            return _with_model(replace(choice, key=key), settings)
        names = []
    if names:
        name = _pick("Which of its models?", names, or_any=True)
    else:
        name = _prompt("The model's name")
    return replace(choice, llm=choice.llm + name)


def _pick(question: str, options: Sequence[str], *, or_any: bool = False) -> str:
    """Ask for one of `options`. There is no default, since this decides where code is sent."""
    say(question, "bold", err=True)
    numbered = {str(number): option for number, option in enumerate(options, 1)}
    for number, option in numbered.items():
        say(f"{number:>3}. {option}", err=True)
    while True:
        typed = _prompt("Type its number, or a name" if or_any else "Type its number")
        if typed in numbered or (or_any and typed and not typed.isdigit()):
            return numbered.get(typed, typed)


def _prompt(text: str, *, hidden: bool = False) -> str:
    try:
        return str(typer.prompt(text, hide_input=hidden, err=True)).strip()
    except typer.Abort:
        say(err=True)
        raise BadInput("Nothing was chosen. In a script, run `codecite setup --llm SPEC`") from None

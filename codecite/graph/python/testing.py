"""The conventions of pytest and unittest, read from a function's name and decorators."""

import re

_SETUP = re.compile(
    r"(async)?(set_?up|tear_?down)_?(class|module|method|function|testdata)?", re.IGNORECASE
)
_FIXTURE = re.compile(r"([\w.]+\.)?(yield_)?fixture\b")
_FIXTURE_NAME = re.compile(r"""\bname\s*=\s*["'](\w+)""")
_AUTOUSE = re.compile(r"\bautouse\s*=\s*True")
_PARAMETRIZE = re.compile(r"""parametrize\(\s*(?:argnames\s*=\s*)?(["'][^"']*|[(\[][^)\]]*)""")
_USEFIXTURES = re.compile(r"usefixtures\(([^)]*)")
_WORD = re.compile(r"\w+")


def duty(name: str, decorators: list[str]) -> str:
    """What a test runner does with the function, as `Defined.duty`."""
    if fixture := next(filter(_FIXTURE.match, decorators), None):
        return "setup" if _AUTOUSE.search(fixture) else "fixture"
    if name.startswith("test"):
        return "test"
    return "setup" if _SETUP.fullmatch(name) else ""


def fixture_name(name: str, decorators: list[str]) -> str | None:
    fixture = next(filter(_FIXTURE.match, decorators), None)
    if fixture is None:
        return None
    renamed = _FIXTURE_NAME.search(fixture)
    return renamed.group(1) if renamed else name


def parametrized(decorators: list[str]) -> list[str]:
    """The parameters that are given values, and so name no fixture."""
    return _names(_PARAMETRIZE, [text for text in decorators if "indirect" not in text])


def used_fixtures(decorators: list[str]) -> list[str]:
    return _names(_USEFIXTURES, decorators)


def _names(pattern: re.Pattern[str], decorators: list[str]) -> list[str]:
    lists = (found.group(1) for text in decorators if (found := pattern.search(text)))
    return [name for names in lists for name in _WORD.findall(names)]

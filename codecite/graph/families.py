"""Families of languages whose files refer to one another, and how each family's names work."""

from dataclasses import dataclass
from posixpath import basename
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from codecite.store.snapshot import File

GO_MODULE = "go.mod"


@dataclass(frozen=True, slots=True)
class Family:
    queries: dict[str, tuple[str, ...]]
    """By language, its files in `polyglot/queries`."""
    imports: Literal["python", "script", "include", "go", "rust", "dotted"]
    """How imports are written and found."""
    accessors: tuple[str, ...] = (".",)
    implicit_this: bool = False
    """A bare name in a method may be a member of its class."""
    shared_folder: bool = False
    """The files of a folder see one another without imports."""
    callable_locals: bool = True
    """A local can hide a function from a call."""
    mapped_root: bool = False
    """The first part of a namespace may stand for a folder of another name."""
    cycles: bool = False
    """Imports are run or pasted in order, so a cycle of them can do harm."""
    suffixes: tuple[str, ...] = ("",)
    """What an import may leave off a path."""
    test_mark: str = ""
    """Matches the head of a function that is a test."""


_SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts")
_C = ("c", "cpp")

FAMILIES = {
    "python": Family({"python": ()}, "python", cycles=True),
    "javascript": Family(
        {
            "javascript": ("ecmascript", "javascript", "jsx"),
            "typescript": ("ecmascript", "typescript"),
            "tsx": ("ecmascript", "typescript", "jsx"),
        },
        "script",
        cycles=True,
        suffixes=("", *_SCRIPTS, *(f"/index{suffix}" for suffix in _SCRIPTS)),
    ),
    "go": Family(
        {"go": ("go",)},
        "go",
        shared_folder=True,
        test_mark=r"func (Test|Fuzz|Benchmark)\w*\(\w+ \*testing\.|func Example\w*\(\)",
    ),
    "rust": Family(
        {"rust": ("rust",)},
        "rust",
        accessors=(".", "::"),
        suffixes=(".rs", "/mod.rs", "/lib.rs", "/main.rs"),
        test_mark=r"#\[(\w+::)*(rs)?test\b",
    ),
    "java": Family(
        {"java": ("java",), "kotlin": ("kotlin",)},
        "dotted",
        accessors=(".", "::"),
        implicit_this=True,
        shared_folder=True,
        callable_locals=False,
        test_mark=r"@(Parameterized|Repeated)?Test\b",
    ),
    "csharp": Family(
        {"csharp": ("csharp",)},
        "dotted",
        implicit_this=True,
        shared_folder=True,
        test_mark=r"\[(Fact|Theory|Test|TestCase|TestMethod)\b",
    ),
    "php": Family(
        {"php": ("php",)},
        "dotted",
        accessors=("->", "::"),
        shared_folder=True,
        callable_locals=False,
        mapped_root=True,
        test_mark=r"function test\w|#\[Test\]|@test\b",
    ),
    "c": Family(
        {"c": ("c",), "cpp": _C, "cuda": _C},
        "include",
        accessors=(".", "->", "::"),
        implicit_this=True,
        cycles=True,
    ),
    "ruby": Family(
        {"ruby": ("ruby",)},
        "include",
        accessors=(".", "::"),
        implicit_this=True,
        cycles=True,
        suffixes=(".rb", ""),
        test_mark=r"def test_",
    ),
    "bash": Family({"bash": ("bash",)}, "include", accessors=(), cycles=True),
}
_BY_LANGUAGE = {language: name for name, entry in FAMILIES.items() for language in entry.queries}
_BY_LANGUAGE[GO_MODULE] = "go"


def language_in_graph(file: "File") -> str | None:
    """A file's language, if the graph reads it. `go.mod` counts: it names the packages."""
    if file.language in _BY_LANGUAGE:
        return file.language
    return GO_MODULE if file.path.endswith(GO_MODULE) and basename(file.path) == GO_MODULE else None


def family_of(language: str | None) -> str:
    return _BY_LANGUAGE.get(language or "", "")

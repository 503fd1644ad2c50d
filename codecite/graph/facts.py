"""What one file says, read without looking at any other, and so stored once per content.

What a name or an expression holds is written as a *value*: a root and then steps, with spaces
between. `self.pool.get().close` in class `App` is `@App () pool get () close`. The linker
follows values across files.
"""

import json
import struct
import zlib
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

# Roots. Any other word is a name at the top of the file.
UNKNOWN = "?"
NOTHING = ""  # None, which says nothing of a variable's type
LITERAL = "#"
DEFINED = "@"  # before a definition of this file
MODULE = "!"  # before a module, as the import writes it
FIXTURE = "%"  # before a pytest fixture's name, and the class that asks for it

# Steps. Any other word is an attribute.
CALLED = "()"
SUPER = "^"
ENTERED = "<>"
ITEM = "[]"
ELEMENT = "<-"
SEQUENCE = "*"  # a sequence of what came before
MAPPING = "{}"
FIELD = "="  # before a keyword argument

STAR = "*"  # the binding that lists star imports
EXPORTS = "*all"
UNREAD = "unread"
INTERFACE = "interface"
EXTENSION = "extension"
VARIANT = "\x1f"
"""Between a name that several definitions have, such as overloads, and what tells them apart."""
_LONGEST_VALUE = 500


class Use(IntEnum):
    DEFINITION = 0
    IMPORT = 1
    CALL = 2
    READ = 3
    WRITE = 4
    ANNOTATION = 5
    INHERITS = 6
    OVERRIDES = 7
    IMPLEMENTS = 8
    """Of a function, to its prototype in another file. Of a field, to an accessor made for it."""
    MEMBER_OF = 9
    """Of a method, to its type in another file."""
    EXTENDS = 10
    """To the type in another file that gets the base on this line, as by Rust's `impl`."""


class Defined(NamedTuple):
    name: str
    kind: str
    line: int
    end_line: int
    duty: str = ""
    """`test`, `setup` (runs before the tests around it) or `fixture`, going by the code alone.

    For the module, `UNREAD` if the file could not be read or linked. For a Go interface,
    `INTERFACE`. For a method that a standard type may be given, `EXTENSION`.
    """
    signature: str = ""
    """Where it is not empty, a method can override only one that has the same, or none."""


class Imported(NamedTuple):
    line: int
    when: str
    module: str
    name: str
    """What is taken from the module, which may itself be one. Empty for the whole module."""


Bindings = dict[str, list[list[str]]]
"""By qualified name, each way it is bound: the kind of binding and then its values."""


class Facts:
    def __init__(self, data: bytes) -> None:
        self.bindings: Bindings = {}
        self.definitions = [
            Defined("", "module", 1, data.count(b"\n") + (not data.endswith(b"\n")))
        ]
        self.imports: list[Imported] = []
        self.values: dict[str, int] = {}
        self.uses: list[int] = []
        """Four numbers each: line, index of the enclosing definition, index of the value, `Use`."""
        self.indexes = {"": 0}

    def define(self, defined: Defined) -> int:
        """The index of a definition. Those of one name share the first one's."""
        index = self.indexes.setdefault(defined.name, len(self.definitions))
        if index == len(self.definitions):
            self.definitions.append(defined)
        return index

    def bind(self, name: str, *binding: str) -> None:
        known = self.bindings.setdefault(name, [])
        if list(binding) not in known:
            known.append(list(binding))

    def use(self, line: int, owner: int, value: str, use: Use) -> None:
        self.uses += (line, owner, self.values.setdefault(value, len(self.values)), use)

    @classmethod
    def unread(cls, data: bytes) -> "Facts":
        facts = cls(data)
        facts.definitions[0] = facts.definitions[0]._replace(duty=UNREAD)
        return facts

    def packed(self) -> tuple[bytes, bytes]:
        """The part that other files depend on, and the rest."""
        head = json.dumps((self.definitions, self.imports, list(self.values))).encode()
        uses = struct.pack(f"<{len(self.uses)}i", *self.uses)
        return pack(self.bindings), zlib.compress(head + b"\n" + uses, 1)


class Body(NamedTuple):
    definitions: list[Defined]
    imports: list[Imported]
    values: list[str]
    uses: bytes
    """`Facts.uses`, as int32."""

    @classmethod
    def unpack(cls, packed: bytes) -> "Body":
        head, _, uses = zlib.decompress(packed).partition(b"\n")
        definitions, imports, values = json.loads(head)
        return cls(
            [Defined(*d) for d in definitions], [Imported(*i) for i in imports], values, uses
        )


def pack(value: object) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 1)


def unpack_bindings(packed: bytes) -> Bindings:
    bindings: Bindings = json.loads(zlib.decompress(packed))
    return bindings


def step(value: str, word: str) -> str:
    if not value or len(value) > _LONGEST_VALUE or value[0] == UNKNOWN:
        value = UNKNOWN
    return f"{value} {word}"


def agreed(values: Iterable[str]) -> str:
    """The one value that all of these are, None aside."""
    distinct = set(values) - {NOTHING}
    return UNKNOWN if len(distinct) > 1 else next(iter(distinct), NOTHING)


def qualify(outer: str, name: str) -> str:
    return f"{outer}.{name}" if outer else name


def plain(name: str) -> str:
    return name.partition(VARIANT)[0]


def bare(name: str) -> str:
    return name.rpartition(".")[2]

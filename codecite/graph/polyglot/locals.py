"""The locals in scope as a file is read from top to bottom, and the types that are declared."""

import heapq
from collections import defaultdict
from collections.abc import Callable
from itertools import count

from tree_sitter import Node

from codecite.graph.facts import CALLED, ELEMENT, UNKNOWN, bare, step
from codecite.graph.polyglot.captures import Captures, Match, text_of
from codecite.graph.polyglot.definitions import Definitions
from codecite.graph.polyglot.expressions import INSTANCE, RECEIVER, ValueWriter, operands
from codecite.languages.type_rules import type_rules

_TYPE_PARAMETER = "<"  # after its name, which a variable may have as well
_SAYING_TYPE = ("type", "value", "each", "second", "payload")


class Locals:
    def __init__(self, defined: Definitions, captures: Captures) -> None:
        self.defined, self.data, self.declaring = defined, defined.data, captures.declaring
        self.language, self.rules = defined.language, type_rules(defined.language.name)
        self.writer = ValueWriter(self.rules, self.data, self, overloads=self.language.overloads)
        self.scopes: list[tuple[int, dict[str, str]]] = [(len(self.data) + 1, {})]
        """The last byte of each, and the values of its locals."""
        self.waiting: list[tuple[int, int, Callable[[], None]]] = []
        """A heap of what is to be done at a later byte, in the scope that holds there."""
        self._order = count()
        self._words: set[str] = set()
        self._where_clauses: defaultdict[str, list[Match]] = defaultdict(list)
        for match in captures.matches["bounded"]:
            self._where_clauses[text_of(match["bounded"][0], self.data)].append(match)

    def later(self, position: int, work: Callable[[], None]) -> None:
        heapq.heappush(self.waiting, (position, next(self._order), work))

    def catch_up(self, position: int) -> None:
        while self.waiting and self.waiting[0][0] <= position:
            heapq.heappop(self.waiting)[2]()

    def find(self, word: str, *, is_type: bool, is_called: bool = False) -> str | None:
        """The value of a local or of a type parameter."""
        if word not in self._words:
            return None
        hides = not is_type and (self.language.callable_locals or not is_called)
        generic = word + _TYPE_PARAMETER
        for _, names in reversed(self.scopes):
            if names and (found := (hides and names.get(word)) or names.get(generic)):
                return found
        return None

    def name(self, word: str, line: int, *, is_type: bool, is_called: bool = False) -> str:
        if word in self.rules.self_type:
            return self.this(line)
        found = self.find(word, is_type=is_type, is_called=is_called)
        return found or self.defined.root(word, line)

    def this(self, line: int) -> str:
        return self.defined.this(line)

    def declare(self, node: Node, word: str, *, is_generic: bool = False) -> str:
        parts, (scope_end, names) = self.declaring[node.start_byte], self.scopes[-1]
        self._words.add(word)
        if is_generic:
            clauses = (
                match
                for match in self._where_clauses.get(word, ())
                if node.start_byte < match["bounded"][0].start_byte < scope_end
            )
            names[word + _TYPE_PARAMETER] = UNKNOWN  # its bound may mention it
            bounded = parts if "type" in parts else next(clauses, parts)
            names[word + _TYPE_PARAMETER] = self._held(bounded)
            return UNKNOWN
        if len(self.scopes) == 1 and self.language.callable_locals:
            return UNKNOWN  # a prototype's parameter, or a global that the outline has not listed

        def bind() -> None:
            if (value := self._held(parts)) != UNKNOWN or self.rules.binds_late:
                names[word] = value

        if not self.rules.binds_late:
            names.setdefault(word, UNKNOWN)
        if (end := _end_of(parts, node)) == node.end_byte:
            bind()
        else:
            self.later(end, bind)
        return names.get(word, UNKNOWN)

    def give_type(self, node: Node, name: str, line: int) -> None:
        """Records what the declaration at `node` says that a definition holds or returns."""

        def record() -> None:
            self.defined.types[name, line] = self._result(parts, text_of(node, self.data), line)

        if parts := self.declaring.get(node.start_byte, {}):
            self.later(_end_of(parts, node), record)

    def _result(self, parts: Match, word: str, line: int) -> str:
        """As `Binding.type` has it."""
        if not (written := next(iter(parts.get("type") or parts.get("value", [])), None)):
            return ""
        if written.type in ("parameter_list", "tuple_type"):
            return "\n".join(map(self.writer.of_type, operands(written)))
        text, value = text_of(written, self.data).lstrip(": "), self._held(parts)
        if text in self.rules.self_type:
            return RECEIVER + self.this(line)
        if "payload" in parts:  # read as the second result of a function that makes the enum
            return f"{value}\n{self.writer.of_type(parts['payload'][0])}"
        own = f"{bare(self.defined.enclosing_class(line))} {INSTANCE}"
        if value.endswith((f":{own}", f" {own}")) and self.find(text, is_type=True):
            return RECEIVER + value  # `T` in `Builder<T extends Builder<T>>`
        if written.type.endswith("_specifier") and value.endswith(f":{word} {INSTANCE}"):
            return ""  # `typedef struct list list`
        return "" if value == UNKNOWN else value

    def _held(self, parts: Match) -> str:
        """What a declared name holds: by its type, or else by what it is given."""
        writer = self.writer
        value = writer.of_type(parts["type"][0]) if "type" in parts else UNKNOWN
        if value[0] == UNKNOWN and "value" in parts:
            value = writer.value(parts["value"][0])
        elif value[0] == UNKNOWN and "each" in parts:
            value = step(writer.value(parts["each"][0]), ELEMENT)
        elif "second" in parts:
            value = writer.value(parts["second"][0])
            value = f"{value}1" if value.endswith(CALLED) else UNKNOWN
        elif "variant" in parts:
            value = step(writer.value(parts["variant"][0]), f"{CALLED}1")
        return UNKNOWN if value[0] == UNKNOWN else value


def _end_of(parts: Match, name: Node) -> int:
    """Where a declaration has said all that it says of the name's type."""
    said = (parts[capture][0] for capture in _SAYING_TYPE if capture in parts)
    return max(node.end_byte for node in (name, *said))

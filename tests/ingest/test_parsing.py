from textwrap import dedent

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codecite.ingest.chunks import MAX_CODE_CHARS
from codecite.ingest.parsing import CHUNK, Content, outline, parse_batch
from codecite.languages import syntax
from codecite.languages.table import language_by_content, language_of
from codecite.textfile import split_lines

SAMPLES = {
    "a.py": (
        "LIMIT = 3\nclass Box:\n    @property\n    def size(self):\n        x = 1\ndef f(): pass\n",
        "variable LIMIT, class Box, method Box.size, function f",
    ),
    "a.js": (
        "class Box {\n  size() {}\n}\nconst f = () => 1\nres.send = function () {}\n"
        "Box.prototype.open = function () {}\n",
        "class Box, method Box.size, function f, method res.send, method Box.open",
    ),
    "a.ts": (
        "export interface Shape { w: number }\ntype Id = string\nenum Kind { A }\n"
        "export class Box {\n  size(): number { return 1 }\n  open = () => {}\n}\n",
        "type Shape, type Id, type Kind, class Box, method Box.size, method Box.open",
    ),
    "a.tsx": ("export const Page = () => <p>hi</p>\n", "function Page"),
    "a.go": (
        "package p\ntype Box struct{}\nfunc (b *Box[T]) Size() int { return 1 }\nfunc F() {}\n",
        "class Box, method Box.Size, function F",
    ),
    "a.rs": (
        "struct Box;\nimpl<T> Shape for Box<T> {\n    fn size(&self) {}\n}\nmacro_rules! m { () => {} }\n",
        "class Box, method Box.size, macro m",
    ),
    "A.java": (
        "class Box {\n  Box() {}\n  int size() { return 1; }\n}\n",
        "class Box, method Box.Box, method Box.size",
    ),
    "a.c": (
        "typedef struct box { int w; } box;\nint *size(box *b) { int n = 1; }\n#define TWICE(x) x\n",
        "type box, function size, macro TWICE",
    ),
    "a.hpp": (
        "namespace n {\nclass LIB_API Box {\n  int size() const;\n};\nint Box::size() const {}\n}\n",
        "class Box, declaration Box.size, method Box.size",
    ),
    "a.cu": ("__global__ void add(float *x) { x[0] = 1; }\n", "function add"),
    "a.cs": (
        "namespace N {\n  class Box {\n    int Size() { return 1; }\n  }\n}\n",
        "class Box, method Box.Size",
    ),
    "a.rb": (
        "module Shop\n  class Box\n    def size\n    end\n  end\nend\n",
        "class Shop, class Shop.Box, method Shop.Box.size",
    ),
    "a.php": (
        "<?php\nclass Box {\n  function size() {}\n}\nfunction f() {}\n",
        "class Box, method Box.size, function f",
    ),
    "a.kt": (
        "class Box {\n    fun size(): Int {\n        return 1\n    }\n}\n\nfun f() = 1\n",
        "class Box, method Box.size, function f",
    ),
    "a.sh": ("deploy() {\n  echo hi\n}\n", "function deploy"),
    "a.md": (
        "# Top\n\n```\n# no heading\n```\n\n## Part\ntext\n\nOther\n-----\n",
        "section Top, section Top > Part, section Top > Other",
    ),
    "a.rst": ("===\nTop\n===\n\nPart\n----\ntext\n", "section Top, section Top > Part"),
    "a.ipynb": (
        '{\n "cells": [\n  {\n   "outputs": [],\n   "source": [\n    "x = 1\\n"\n   ]\n  }\n ]\n}\n',
        "section cell 1",
    ),
}


def chunks_of(path, text):
    (parsed,), _ = parse_batch([Content("oid", language_of(path), text.encode())])
    assert parsed.skipped is None
    return np.frombuffer(parsed.chunks, CHUNK)[["start", "end"]].tolist()


def assert_covers(path, text):
    covered = [number for start, end in chunks_of(path, text) for number in range(start, end + 1)]
    assert covered == sorted(set(covered))
    lines = split_lines(text)
    assert {n for n, line in enumerate(lines, 1) if line.strip()} <= set(covered)
    assert all(1 <= number <= len(lines) for number in covered)


@pytest.mark.parametrize("path", SAMPLES)
def test_each_language_gives_its_symbols(path):
    text, expected = SAMPLES[path]
    assert ", ".join(f"{symbol.kind} {symbol.name}" for symbol in outline(path, text)) == expected
    assert_covers(path, text)


@settings(max_examples=300)
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_every_line_is_in_one_chunk_however_broken_the_file(path, data):
    pieces = [
        *SAMPLES[path][0].splitlines(keepends=True),
        "\n",
        "}",
        "(",
        '"""',
        "é\f\u2028",
        "\r\n",
    ]
    assert_covers(
        path, "\n\n\n" + "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=30)))
    )


def test_a_definition_carries_its_signature_doc_and_lines():
    text = '''\
        # About the cache.
        @cached(
            size=3)
        def load(path: str,  # where
                 mode="r") -> bytes:
            """Read a file.

            Slowly."""
        '''
    (symbol,) = outline("a.py", dedent(text))
    assert (symbol.start_line, symbol.line, symbol.end_line) == (1, 4, 8)
    assert symbol.signature == 'def load(path: str, mode="r") -> bytes'
    assert symbol.doc == "Read a file.\n\nSlowly."


def test_the_comment_above_is_the_doc_in_other_languages():
    (symbol,) = outline("a.ts", "/**\n * Add them.\n */\nexport function add(a, b) {\n}\n")
    assert (symbol.doc, symbol.signature) == ("Add them.", "export function add(a, b)")


def test_a_long_definition_splits_between_statements():
    statement = "    if x:\n        call(\n            'some words to take up room',\n        )\n"
    text = "def long(x):\n" + statement * 100
    chunks, lines = chunks_of("a.py", text), split_lines(text)
    assert len(chunks) > 2
    assert all(lines[start - 1] == "    if x:" for start, _ in chunks[1:])
    assert all(len("\n".join(lines[start - 1 : end])) <= MAX_CODE_CHARS for start, end in chunks)


def test_a_syntax_error_leaves_the_other_definitions():
    names = [
        s.name
        for s in outline("a.py", "def good():\n    pass\n\nx = = (]\n\ndef also():\n    pass\n")
    ]
    assert "good" in names


@pytest.mark.parametrize("before", ["# 🎉 漢字\n", "\f\n", "s = '\u2028'\n", "# a\rb\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines_count_as_git_counts_them(before, newline):
    text = f"{before}\ndef after():\n    return 1".replace("\n", newline)
    symbol = outline("a.py", text)[-1]
    assert (symbol.name, symbol.line, symbol.end_line) == ("after", 3, 4)


def test_the_language_comes_from_the_suffix_in_any_case_or_the_shebang():
    assert language_of("src/MAIN.PY") == "python"
    assert language_by_content("text", b"#!/usr/bin/env -S python3.12 -u\n").name == "python"
    assert language_by_content("text", b"#!/bin/sh\n").name == "bash"
    assert [s.name for s in outline("bin/tool", "#!/usr/bin/env node\nfunction go() {}\n")] == [
        "go"
    ]


def test_deep_nesting_is_indexed():
    text = (
        "def deep():\n    return " + "(\n" * 5000 + "1" + ")\n" * 5000 + "def after():\n    pass\n"
    )
    assert [symbol.name for symbol in outline("a.py", text)] == ["deep", "after"]
    assert_covers("a.py", text)


def test_a_file_that_parses_too_slowly_is_indexed_by_lines(monkeypatch):
    monkeypatch.setattr(syntax, "PARSE_SECONDS", -1)
    text = "def f():\n    pass\n" * 2000
    (parsed,), _ = parse_batch([Content("oid", "python", text.encode())])
    assert "indexed by lines" in parsed.doubt
    assert_covers("a.py", text)

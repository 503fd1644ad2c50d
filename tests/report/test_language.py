import ast
import re
from pathlib import Path

import codecite.report
from codecite.report.language import data_file


def test_the_chinese_phrases_are_exactly_those_of_the_code():
    used = {
        node.args[0].value
        for file in Path(codecite.report.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("t", "self", "self._t")
    }
    translated = data_file("zh.toml")
    assert set(translated) == used
    for english, chinese in translated.items():
        assert set(re.findall("{.*?}", english)) == set(re.findall("{.*?}", chinese))


def test_a_page_in_chinese_cites_the_same_lines(shop):
    english, chinese = shop.explain(), shop.explain(lang="zh")
    assert chinese.citations == english.citations
    assert all(re.search("[\u4e00-\u9fff]", section.title) for section in chinese.sections)

import ast
import re
from pathlib import Path

import codecite
from codecite.i18n import catalog


def sentences_in(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func)
            if re.fullmatch(r"([\w.]+\.)?_?t", name) or (name, file.name) == ("self", "i18n.py"):
                yield node.args[0].value


def test_the_chinese_sentences_are_exactly_those_of_the_code():
    files = Path(codecite.__file__).parent.rglob("*.py")
    translated = catalog("zh")
    assert set(translated) == {sentence for file in files for sentence in sentences_in(file)}
    for english, chinese in translated.items():
        assert set(re.findall("{.*?}", english)) == set(re.findall("{.*?}", chinese))

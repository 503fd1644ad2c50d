"""Detects whether a question is in English, in Chinese or in some other language."""

import re

# Wide ranges are slow to compile, so these wait until a question is not ASCII.
_HAN = r"[\u3400-\u9fff]"
_KANA_OR_HANGUL = r"[\u3040-\u30ff\uac00-\ud7af]"
_EDGE = r"(?<=[!-~])(?=[\u2e80-\uffef])|(?<=[\u2e80-\uffef])(?=[!-~])"
_QUOTED = re.compile(r'`[^`]*`|"[^"\n]*"')
_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH = frozenset(
    """the is are does how what where why which when who of to and with this that
    for it from can""".split()  # noqa: SIM905
)
# Questions in German, Spanish, French, Italian, Portuguese, Dutch or Indonesian may be all ASCII.
_OTHER = frozenset(
    """wie wo warum welche welcher welches wird werden der das ist ein eine und nicht
    donde como que se el los las una por para comment pourquoi quel quelle est sont le les des
    dans une dove perche viene vengono il gli della onde qual os uma waar hoe waarom wordt het
    een bagaimana mana apa yang""".split()  # noqa: SIM905
)


def is_chinese(text: str) -> bool:
    if text.isascii():
        return False
    asked = _QUOTED.sub("", text)
    return bool(re.search(_HAN, asked)) and not re.search(_KANA_OR_HANGUL, asked)


def is_foreign(text: str) -> bool:
    """Whether the question, apart from what it quotes, seems not to be in English."""
    found = _WORD.findall(_QUOTED.sub("", text).lower())
    english = sum(word in _ENGLISH for word in found)
    other = sum(word in _OTHER or (not word.isascii() and len(word) > 1) for word in found)
    return other > english and (other > 1 or not text.isascii())


def spaced(text: str) -> str:
    """`text` with a space wherever CJK touches ASCII, so that an identifier stands alone."""
    return text if text.isascii() else re.sub(_EDGE, " ", text)

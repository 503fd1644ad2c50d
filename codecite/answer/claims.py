"""Whether a sentence claims that a name or a quotation is in the repository.

A right answer also names what is not there: "there is no `retry_count`", "for example `my_hook`",
"add a `CborBinding`". Only a claim is checked, so the wording around a name decides.
"""

import re

from codecite import markup, words

_SUPPOSES = re.compile(
    r"(?i)\b(?:e\.g|examples?|for instance|such as|like|say|suppose|imagine|given|you|your"
    r"|would|could|might|should|add|adding|create|write|define|introduce|implement|rename|name it"
    r"|pass|passing|setting|try|instead|fix|propos\w+|roughly|equivalent|effectively|becomes?"
    r"|general knowledge|infer\w*|library|stdlib|dependency|crate|upstream|third-party|kernel"
    r")\b|(?:^\W*|[,;:] |\b(?:and|or|then|so) )(?:use|set|run|call|put|with)\b"
    r"|例如|比如|示例|假设|可以|建议|新增|添加|常识|标准库|推断"
)
_DENIES = re.compile(
    r"(?i)(?:\b(?:no|not|never|neither|nor|nothing|none|without|lacks?|unlike|rather than|old"
    r"|former\w*|removed|renamed|replaced)\b|n['’]t\b|没有|不|并非|未)(?:\W+\w+){0,6}\W*$"
)
_DISOWNS = re.compile(
    r"(?i)^(?:\W+\w+){0,4}?\W+(?:(?:do|does|is|are|was|were)(?: not|n['’]t)|nowhere|no longer"
    r"|absent|missing|removed|renamed|would|comes? from|belongs? to|standard library)\b"
    r"|general knowledge|for example|^.{0,12}(?:不存在|没有|已删除)"
)
# A comma after a name only goes on with a list, as in "no `a`, `b` or `c`".
_CLAUSE_END = re.compile(r"[;:，；]|(?<=\w),|\b(?:but|so|because|then)\b")
_POINTS_AT_CODE = re.compile(
    r"(?i)\b(?:calls|invokes|uses|defined|declared|implemented|handled|lives|done|is in|are in"
    r"|function|method|class)\b|调用|定义|函数"
)
# A sentence that ends in a colon, and either names an example or tells the reader what to write.
_ANNOUNCES = re.compile(
    r"(?i)(?:example|e\.g\.|for instance|\bfix\b|示例|例如"
    r"|(?:^|[,;] |\b(?:and|or|then|so) )[\W\d]*"
    r"(?:add|call|change|create|pass|replace|run|set|try|use|wrap|write) )[^.。]*[:：]\W*$"
)
_PLACE = re.compile(r"(?i)(?:\b(?:in|at|see|from|of|file)|在|见) ?$")
_PLACEHOLDERS = frozenset({"foo", "bar", "baz", "xxx", "xyz", "my", "your", "example", "some"})


def is_claimed(name: str, before: str, after: str) -> bool:
    """Whether the text around `name` presents it as real, and not as absent or as an example."""
    before, after = (re.sub(markup.CODE_SPAN, "``", side) for side in (before, after))
    return not (
        _PLACEHOLDERS.intersection(words.words(name))
        or _SUPPOSES.search(before)
        or _DENIES.search(_CLAUSE_END.split(before)[-1])
        or _DISOWNS.search(after)
    )


def supposes(text: str) -> bool:
    """Whether `text` introduces an example or a proposal."""
    return bool(_SUPPOSES.search(re.sub(markup.CODE_SPAN, "``", text)))


def announces_example(text: str) -> bool:
    """Whether a reader of `text` already knows that the block below it is no quotation."""
    return bool(_ANNOUNCES.search(re.sub(markup.CODE_SPAN, "``", text)))


def points_at_code(sentence: str) -> bool:
    """Whether a sentence with no citation still says what the repository's code does."""
    return bool(_POINTS_AT_CODE.search(sentence))


def names_a_place(before: str) -> bool:
    """Whether the path that follows says where code is. Otherwise it may be any input file."""
    return bool(_PLACE.search(before))

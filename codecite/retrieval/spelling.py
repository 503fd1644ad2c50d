"""Correcting the typos of a question, with the repositories' own words as the dictionary.

As in Norvig's corrector, every word one edit away is tried, and the commonest wins.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from string import ascii_lowercase

from codecite import words
from codecite.retrieval.corpus import Corpus

# A plain word: not a part of an identifier, a path, a flag or a quotation of code.
_WORD = re.compile(r"(?<![\w`./\\$@-])[A-Za-z][a-z]{3,19}(?![\w`/(]|\.\w)")
_MOST_CORRECTED = 4  # more unknown words than this are another language, or pasted data
_LONG_WORD = 7  # letters: a shorter word with one letter changed is usually another real word


def correct_spelling(text: str, corpora: Sequence[Corpus], is_word: Callable[[str], bool]) -> str:
    """`text` with each typo replaced. `is_word` protects real words that the code lacks."""
    typed = dict.fromkeys(word.lower() for word in _WORD.findall(text))
    stems = {word: words.stem(word) for word in typed if word not in words.STOPWORDS}
    known = _frequencies(list(stems.values()), corpora)
    unknown = [word for word, stem in stems.items() if stem not in known and not is_word(word)]
    if not unknown or len(unknown) > _MOST_CORRECTED:
        return text
    corrections = {}
    for word in unknown:
        # Swapped and dropped letters are the commonest slips, so they are tried first.
        for edits in (_swaps_and_insertions(word), _deletions_and_changes(word)):
            options = {edit: words.stem(edit) for edit in edits}
            counts = _frequencies(list(options.values()), corpora)
            if found := [edit for edit, stem in options.items() if stem in counts]:
                corrections[word] = max(found, key=lambda e: (is_word(e), counts[options[e]]))
                break
    return _WORD.sub(lambda found: corrections.get(found[0].lower(), found[0]), text)


def _frequencies(terms: Sequence[str], corpora: Sequence[Corpus]) -> dict[str, int]:
    return {term: n for corpus in corpora for term, n in corpus.frequencies(terms).items()}


def _swaps_and_insertions(word: str) -> Iterator[str]:
    """The first letter is taken to be right."""
    for at in range(1, len(word)):
        yield word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        yield from (word[:at] + letter + word[at:] for letter in ascii_lowercase)


def _deletions_and_changes(word: str) -> Iterator[str]:
    for at in range(1, len(word)):
        if len(word) >= _LONG_WORD or word[at] == word[at - 1]:
            yield word[:at] + word[at + 1 :]
        if len(word) >= _LONG_WORD:
            yield from (word[:at] + letter + word[at + 1 :] for letter in ascii_lowercase)

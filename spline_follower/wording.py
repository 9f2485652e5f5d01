"""Pieces of the sentences that users read."""

from collections.abc import Iterable
from difflib import get_close_matches


def nearest(word: object, known: Iterable[str]) -> str:
    """The known word that is most like this one."""
    word, known = str(word).lower(), list(known)
    # A right name in a wrong group, or in none, is nearer than any misspelling.
    namesakes = [other for other in known if other.split(".")[-1] == word.split(".")[-1]]
    return get_close_matches(word, namesakes or known, n=1, cutoff=0)[0]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

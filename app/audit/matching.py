"""Finds typed words in SQL, whatever their case, in any alphabet and on both databases.

Neither SQLite nor PostgreSQL in the C locale knows the case of a letter outside ASCII, and JSON columns hold such
letters as escapes. So each of these letters is matched by a regular expression of all its spellings.
"""

import json
import re

from sqlalchemy import ColumnElement, ColumnExpressionArgument, String, cast

MAX_WORDS = 10
_LETTER_I = "iIİı"  # Turkish pairs their cases differently, so the four count as one letter


def words_of(text: str) -> list[str]:
    """Split a search into words. "Deployment web" and "deployment/web" give the same two."""
    return list(dict.fromkeys(text.replace("/", " ").split()))[:MAX_WORDS] or [text]


def contains(column: ColumnExpressionArgument[object], word: str) -> ColumnElement[bool]:
    """Return the condition that a text or JSON column holds the word."""
    text = cast(column, String)
    # LIKE is far quicker, so it goes first, with a wildcard for each letter that it cannot match.
    pattern = "".join(re.sub(r"([%_/])", r"/\1", each) if _is_plain(each) else "%" for each in word)
    roughly = text.ilike(f"%{pattern}%", escape="/")
    return roughly if all(map(_is_plain, word)) else roughly & text.regexp_match(_expression(word))


def in_changed_line(diff: ColumnExpressionArgument[object], word: str) -> ColumnElement[bool]:
    """Return the condition that a line which a unified diff adds or removes holds the word."""
    return contains(diff, word) & cast(diff, String).regexp_match(f"\n[-+](?!\\+\\+ b/)[^\n]*{_expression(word)}")


def _is_plain(character: str) -> bool:
    return character not in _LETTER_I and json.dumps(character)[1:-1] == character


def _expression(word: str) -> str:
    return "".join(f"(?:{'|'.join(map(re.escape, _spellings(character)))})" for character in word)


def _spellings(character: str) -> list[str]:
    cases = set(_LETTER_I) if character in _LETTER_I else {character, character.lower(), character.upper()}
    return sorted(cases | {json.dumps(each)[1:-1] for each in cases})

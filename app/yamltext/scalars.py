"""What an unquoted scalar means to kubectl, which no Python parser gets quite right."""

import math
import re
from typing import Any

BOOLEAN_PAIRS = [
    (spell(true), spell(false))
    for true, false in (("true", "false"), ("yes", "no"), ("on", "off"), ("y", "n"))
    for spell in (str.lower, str.title, str.upper)
]
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **{true: True for true, _ in BOOLEAN_PAIRS},
    **{false: False for _, false in BOOLEAN_PAIRS},
    **{sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_NUMBER_STARTS = frozenset("+-.0123456789")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_SIGNED_BINARY = re.compile(r"0b[-+][01]{1,63}")
_STRAY_UNDERSCORE = re.compile(r"(?<![0-9])_|_(?![0-9])")
# Strings to kubectl, but not to every reader: dates, base 60, and numbers too large for it.
_DOUBTFUL = re.compile(
    r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([Tt ] *[0-9]{1,2}:.*)?|[-+]?[0-9]+(:[0-5]?[0-9])+(\.[0-9]*)?|0o[-+][0-7]+|<<|="
    rf"|{_INTEGER.pattern}|{_FLOAT.pattern}"
)


class BareKey(str):
    """An unquoted key that kubectl spells anew, as `on` becomes "true" and `010` "8". Kustomize keeps it."""

    @property
    def in_kubectl(self) -> str:
        return str(resolve(self)).lower()


def as_key(plain: str) -> str:
    if isinstance(resolve(plain), str | None):
        return plain
    return key if (key := BareKey(plain)).in_kubectl != plain else plain


def resolve(plain: str) -> Any:
    if plain in _WORDS:
        return _WORDS[plain]
    if plain[0] not in _NUMBER_STARTS:
        return plain
    if plain[0] == "." and _STRAY_UNDERSCORE.search(plain):
        return plain
    number = _number(plain.replace("_", ""))
    return plain if number is None else number


def is_string_to_all(plain: str) -> bool:
    """Return whether kubectl, kustomize, helm and YAML 1.1 readers all take these characters for a string."""
    return isinstance(resolve(plain), str) and not _DOUBTFUL.fullmatch(plain.replace("_", ""))


def _number(digits: str) -> int | float | None:
    if _SIGNED_BINARY.fullmatch(digits):
        return int(digits[2:], 2)
    if _OCTAL.fullmatch(digits) or _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if _OCTAL.fullmatch(digits) else 0)
        if -(2**63) <= whole < 2**64:
            return whole
    if not _FLOAT.fullmatch(digits) or math.isinf(number := float(digits)):
        return None
    # On its way through JSON, 1e3 becomes 1000.
    return int(number) if number.is_integer() and abs(number) < 2**53 else number

"""How a scalar is spelt on one line."""

import json
import math
import re

from app.yamltext.scalars import BOOLEAN_PAIRS, is_string_to_all

# What only an escape can express, tabs and line feeds aside.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_SYNTAX = re.compile(r"""\A(?:[ ,\[\]{}#&*!|>'"%@`]|[-?:](?: |\Z)|---(?: |\Z)|\.\.\.(?: |\Z))|: | #|[ :]\Z|[\t\n]""")
_FLOW_SYNTAX = re.compile(r"[,\[\]{}?]|\A:")
_RADIXES = {r"0[0-7]+": "0{:o}", r"0o[0-7]+": "0o{:o}", r"0x[0-9a-f]+": "0x{:x}", r"0x[0-9A-F]+": "0x{:X}"}


def can_be_plain(string: str, in_flow: bool = False) -> bool:
    if _SYNTAX.search(string) or UNPRINTABLE.search(string) or (in_flow and _FLOW_SYNTAX.search(string)):
        return False
    return is_string_to_all(string)


def quoted(string: str, quote: str) -> str:
    """Return the string in the given quotes if they can hold it, else in double quotes that are valid JSON too."""
    if quote == "'" and "\n" not in string and not UNPRINTABLE.search(string):
        return "'" + string.replace("'", "''") + "'"
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found.group()):04x}", json.dumps(string, ensure_ascii=False))


def spelt(value: float | None, like: str = "") -> str:
    """Write a scalar other than a string in the manner of `like`: `0644` is followed by `0400`, `True` by `False`."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        true, false = next((pair for pair in BOOLEAN_PAIRS if like in pair), BOOLEAN_PAIRS[0])
        return true if value else false
    if isinstance(value, int):
        form = next((form for pattern, form in _RADIXES.items() if value > 0 and re.fullmatch(pattern, like)), "{:d}")
        return form.format(value)
    return _float(value)


def _float(value: float) -> str:
    if not math.isfinite(value):
        return repr(value).replace("inf", ".inf").replace("nan", ".nan")
    digits = repr(value)
    return digits if "." in digits else digits.replace("e", ".0e")  # YAML 1.1 wants the point

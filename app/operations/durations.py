"""Lengths of time as people type them: `90m`, `4h`, `1d12h`."""

import re
from datetime import timedelta

from flask_babel import gettext as _

LONGEST = timedelta(days=30)

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_WHOLE = re.compile("".join(f"(?:([0-9]{{1,8}}){unit})?" for unit in _UNITS))


def to_seconds(text: str) -> int:
    """Return the length in seconds, or raise `ValueError` with a sentence for the user."""
    match = _WHOLE.fullmatch(text.replace(" ", "").lower())
    parts = zip(match.groups("0"), _UNITS.values(), strict=True) if match else ()
    seconds = sum(int(count) * size for count, size in parts)
    if not 0 < seconds <= LONGEST.total_seconds():
        raise ValueError(_("Give a time such as 90m, 4h or 2d, of at most %(days)s days.", days=LONGEST.days))
    return seconds


def to_text(seconds: int) -> str:
    parts = []
    for unit, size in _UNITS.items():
        count, seconds = divmod(seconds, size)
        parts += [f"{count}{unit}"] if count else []
    return "".join(parts)

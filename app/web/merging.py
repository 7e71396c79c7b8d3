"""Finds what others have changed since a form was opened, and merges that with what its user typed.

This is a three-way merge of flat form fields. Fields named `LIST.N.FIELD` are the rows of a list. Rows are matched by
their content, since their numbers shift when someone removes one.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from flask_babel import gettext as _

from app.platform.errors import Invalid

Fields = Mapping[str, Any]
Rows = dict[int, dict[str, Any]]

_IN_ROW = re.compile(r"(\w+)\.([0-9]{1,6})\.(.+)")


@dataclass
class Merged:
    values: dict[str, Any]
    notices: dict[str, str] = field(default_factory=dict)  # by field; empty if nobody else changed anything


def snapshot(stored: Fields) -> str:
    """Return the stored values as the text that a form carries in a hidden field."""
    return json.dumps(_filled(stored))


def merge(opened_with: str, sent: Fields, stored: Fields) -> Merged:
    """Add others' changes since the snapshot to the sent values. Where both changed a field, the sent one stays."""
    opened, merged = _parse(opened_with), Merged(dict(sent.items()))
    for name in sorted(name for name in {*opened, *stored} if not _IN_ROW.fullmatch(name)):
        old, mine, theirs = (_text(fields.get(name)) for fields in (opened, sent, stored))
        if theirs in (old, mine):
            continue
        if mine == old:
            merged.values[name] = "" if stored.get(name) is None else stored[name]
            merged.notices[name] = _("Someone else changed this. It now shows their value.")
        else:
            merged.notices[name] = _("Someone else changed this to “%(value)s”. Yours would replace it.", value=theirs)
    for name in {found[1] for each in (*opened, *stored) if (found := _IN_ROW.fullmatch(each))}:
        _merge_list(merged, name, _rows(opened, name), _rows(sent, name), _rows(stored, name))
    return merged


def _merge_list(merged: Merged, name: str, opened: Rows, sent: Rows, stored: Rows) -> None:
    """A row that both changed is shown in both versions. Sent rows keep their numbers."""
    old, mine, theirs = ([_filled(row) for row in rows.values()] for rows in (opened, sent, stored))
    gone = [row for row in old if row not in theirs]
    for number, row in sent.items():
        for part in row if _filled(row) in gone else ():
            del merged.values[f"{name}.{number}.{part}"]
    added = [row for row in stored.values() if _filled(row) not in old and _filled(row) not in mine]
    for number, row in enumerate(added, max(sent, default=-1) + 1):
        merged.values |= {f"{name}.{number}.{part}": value for part, value in row.items()}
        merged.notices[f"{name}.{number}.{next(iter(row))}"] = _("Someone else added or changed this entry.")
    if removed := sorted({_label(row) for row in gone} - {_label(row) for row in theirs if row not in old}):
        merged.notices[name] = _("Someone else removed %(entries)s.", entries=", ".join(removed))


def _rows(fields: Fields, name: str) -> Rows:
    rows: Rows = defaultdict(dict)
    for each, value in fields.items():
        if (found := _IN_ROW.fullmatch(each)) and each == f"{name}.{int(found[2])}.{found[3]}":
            rows[int(found[2])][found[3]] = value
    return rows


def _label(row: dict[str, str]) -> str:
    return next(iter(row.values()), "")


def _filled(fields: Fields) -> dict[str, str]:
    return {name: text for name, value in fields.items() if (text := _text(value))}


def _text(value: Any) -> str:
    """Return the same text for a stored value and for what a browser sends back of it."""
    text = "" if value is None else str(value).replace("\r\n", "\n").strip()
    return {"True": "true", "False": ""}.get(text, text)


def _parse(opened_with: str) -> Fields:
    try:
        opened = json.loads(opened_with)
        return {name.encode().decode(): value.encode().decode() for name, value in opened.items()}
    except (ValueError, AttributeError, RecursionError):
        raise Invalid(_("The form was not sent whole. Load the page again.")) from None

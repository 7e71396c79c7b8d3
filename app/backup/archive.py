"""A backup is gzipped JSON Lines: a header, then a `[table, row]` on each line. Encrypted values stay encrypted."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from app.adapters.files import whole_file
from app.platform.errors import Unusable

Entry = tuple[str, dict[str, Any]]


class Header(BaseModel):
    yeke_revision: str  # of the schema
    made_at: datetime
    last_ids: dict[str, int]  # by table, so that the id of a deleted row is not given out again


def write(path: Path, header: Header, entries: Iterable[Entry]) -> None:
    if path.exists():
        raise Unusable(f"{path} exists already; choose another name.")
    with whole_file(path) as file, gzip.open(file, "wt", compresslevel=6) as lines:
        lines.write(header.model_dump_json() + "\n")
        lines.writelines(json.dumps(entry, default=datetime.isoformat) + "\n" for entry in entries)


def read(path: Path) -> tuple[Header, Iterator[Entry]]:
    """Return a backup's header and its rows. Damage may show only at the last entry, where gzip checks its sum."""
    values = _values(path)
    try:
        return Header.model_validate(next(values, None)), values
    except ValueError:
        raise _damaged(path) from None


def _values(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path, "rt") as lines:
            yield from map(json.loads, lines)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError):
        raise _damaged(path) from None


def _damaged(path: Path) -> Unusable:
    return Unusable(f"{path} is damaged, or was not made by `yeke backup`; take another backup. Nothing was restored.")

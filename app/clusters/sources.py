"""A source's stored settings, as the engine takes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from app.engine.scope import RemoteChart, SourceSettings, ValuesFile


@dataclass(frozen=True)
class ChartCredential:
    username: str = ""
    password: str = field(default="", repr=False)
    ca: str = ""  # PEM


def settings_from_json(stored: Mapping[str, Any]) -> SourceSettings:
    values = tuple(ValuesFile(**file) for file in stored["values"])
    chart = RemoteChart(**stored["chart"]) if stored["chart"] else None
    return SourceSettings(**{**stored, "values": values, "chart": chart})

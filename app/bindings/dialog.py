"""Converts between a binding and the flat fields of its dialog. A source's fields are named `sources.N.FIELD`."""

import re
from collections.abc import Mapping
from typing import Any

from flask_babel import gettext as _

from app import yamltext
from app.bindings.forms import NewBinding
from app.bindings.models import Binding, Delivery
from app.clusters.fields import narrowed
from app.platform.errors import Invalid

Fields = dict[str, Any]

_CHART = ("repository", "name", "version")


def fields_of(binding: Binding | None) -> Fields:
    if binding is None:
        return {"delivery": Delivery.DIRECT, "namespaces_mode": "all", "kinds_mode": "all"}
    fields: Fields = {"repo": binding.repo_id, "path": binding.path, "delivery": binding.delivery}
    for name, listed in (("namespaces", binding.namespaces), ("kinds", binding.kinds)):
        fields |= {f"{name}_mode": "all" if listed is None else "only", name: ", ".join(listed or ())}
    for number, source in enumerate(binding.sources):
        fields |= {f"sources.{number}.{name}": value for name, value in _fields_of_source(source).items()}
    return fields


def _fields_of_source(source: Mapping[str, Any]) -> Fields:
    files = [
        f"{file['path']}#{file['inner']}" if file["inner"] or "#" in file["path"] else file["path"]
        for file in source["values"]
    ]
    extra = yamltext.dump(source["extra_values"]) if source["extra_values"] else ""
    chart = {f"chart.{name}": value for name, value in (source["chart"] or {}).items()}
    layout = "remote" if chart else "helm" if source["release"] or files or extra else "any"
    flat = {name: value for name, value in source.items() if name != "chart"}
    return {**flat, **chart, "values": "\n".join(files), "extra_values": extra, "layout": layout}


def source_numbers(fields: Mapping[str, Any]) -> list[int]:
    """They may have gaps: a source keeps its number when another is removed."""
    return sorted(int(found[1]) for name in fields if (found := re.fullmatch(r"sources\.([0-9]{1,6})\.path", name)))


def with_source(fields: Mapping[str, Any], layout: str, path: str) -> Fields:
    """A source gets a second set of settings only as a further release. `focus` is the source to show."""
    numbers = source_numbers(fields)
    same = [number for number in numbers if fields[f"sources.{number}.path"] == path]
    if unnamed := [number for number in same if not fields.get(f"sources.{number}.release")]:
        return {**fields, "focus": unnamed[0]}
    new = max(numbers, default=-1) + 1
    chart = {f"sources.{new}.chart.{name}": fields.get(f"sources.{same[0]}.chart.{name}") for name in _CHART if same}
    layout = "remote" if any(chart.values()) else layout
    return {**fields, **chart, f"sources.{new}.path": path, f"sources.{new}.layout": layout, "focus": new}


def without_source(fields: Mapping[str, Any], number: str) -> Fields:
    return {name: value for name, value in fields.items() if not name.startswith(f"sources.{number}.")}


def parse(fields: Mapping[str, Any]) -> NewBinding:
    typed = {name: fields[name] for name in ("repo", "path", "delivery") if fields.get(name)}
    lists = {name: narrowed(fields, name) for name in ("namespaces", "kinds")}
    return NewBinding.parse({**typed, **lists, "sources": [_source(fields, n) for n in source_numbers(fields)]})


def _source(fields: Mapping[str, Any], number: int) -> Fields:
    prefix = f"sources.{number}."
    typed = {name.removeprefix(prefix): value for name, value in fields.items() if name.startswith(prefix) and value}
    plain = ("path", "exclude", "namespace", "load_anywhere", "release", "extra_values")
    source: Fields = {name: typed[name] for name in plain if name in typed}
    source["values"] = [line for line in typed.get("values", "").splitlines() if line.strip()]
    if typed.get("layout") == "remote":
        source["chart"] = {n.removeprefix("chart."): v for n, v in typed.items() if n.startswith("chart.")}
    return source


def beside_their_fields(error: Invalid, fields: Mapping[str, Any]) -> Invalid:
    """An error names a source by its place in the list, and a values file by its line."""
    numbers = source_numbers(fields)

    def field(name: str) -> str:
        found = re.fullmatch(r"sources\.(\d+)\.(values|.+?)(\.\d+.*)?", name)
        return f"sources.{numbers[int(found[1])]}.{found[2]}" if found else name.partition(".")[0]

    return Invalid(error.detail, **{field(name): sentence for name, sentence in error.fields.items()})


def sentences(error: Invalid, fields: Mapping[str, Any]) -> list[str]:
    """For the preview, which cannot mark the fields."""

    def label(name: str) -> str:
        source, found, field = name.partition(".")[2].partition(".")
        return f"{fields[f'sources.{source}.path'] or _('New source')}, {field}" if found else name

    return [f"{label(name)}: {sentence}" for name, sentence in beside_their_fields(error, fields).fields.items()]

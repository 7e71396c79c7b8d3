"""Converts between a binding and the flat fields of its dialog.

The fields of a list's rows are named `entries.N.FIELD` and `sources.N.FIELD`.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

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
    fields["helm"] = binding.helm
    for number, entry in enumerate(binding.entries):
        fields |= _fields_of_entry(number, entry)
    for name, listed in (("namespaces", binding.namespaces), ("kinds", binding.kinds)):
        fields |= {f"{name}_mode": "all" if listed is None else "only", name: ", ".join(listed or ())}
    for number, source in enumerate(binding.sources):
        fields |= {f"sources.{number}.{name}": value for name, value in _fields_of_source(source).items()}
    return fields


def _fields_of_entry(number: int, entry: Mapping[str, Any]) -> Fields:
    labels = ", ".join(f"{name}={value}" for name, value in (entry["labels"] or {}).items())
    flat = {**entry, "values": "\n".join(entry["values"]), "labels": labels}
    return {f"entries.{number}.{name}": value for name, value in flat.items()}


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


def row_numbers(fields: Mapping[str, Any], name: str) -> list[int]:
    """Return the numbers of a list's rows. They may have gaps: a row keeps its number when another is removed."""
    pattern = re.compile(rf"{name}\.(0|[1-9][0-9]{{0,5}})\.path")
    return sorted(int(found[1]) for each in fields if (found := pattern.fullmatch(each)))


def with_entry(fields: Mapping[str, Any], chosen: str) -> Fields:
    """Return the fields with a further entry. `chosen` holds a candidate's fields as a query string, or is empty."""
    new = max(row_numbers(fields, "entries"), default=-1) + 1
    given = dict(parse_qsl(chosen))
    added = {f"entries.{new}.{name}": given.get(name, "") for name in ("path", "values", "destination", "server")}
    return {**fields, **added, "focus": f"entries.{new}"}


def with_source(fields: Mapping[str, Any], layout: str, path: str) -> Fields:
    """Return the fields with settings for a source, which gets a second set only as a further release."""
    numbers = row_numbers(fields, "sources")
    same = [number for number in numbers if fields[f"sources.{number}.path"] == path]
    if unnamed := [number for number in same if not fields.get(f"sources.{number}.release")]:
        return {**fields, "focus": f"sources.{unnamed[0]}"}
    new = max(numbers, default=-1) + 1
    chart = {f"sources.{new}.chart.{name}": fields.get(f"sources.{same[0]}.chart.{name}") for name in _CHART if same}
    layout = "remote" if any(chart.values()) else layout
    return {**fields, **chart, f"sources.{new}.path": path, f"sources.{new}.layout": layout, "focus": f"sources.{new}"}


def without_row(fields: Mapping[str, Any], row: str) -> Fields:
    """Return the fields without a row such as "sources.2"."""
    return {name: value for name, value in fields.items() if not name.startswith(f"{row}.")}


def parse(fields: Mapping[str, Any]) -> NewBinding:
    typed = {name: fields[name] for name in ("repo", "path", "delivery", "helm") if fields.get(name)}
    lists = {name: narrowed(fields, name) for name in ("namespaces", "kinds")}
    entries = [_typed_row(fields, "entries", number) for number in row_numbers(fields, "entries")]
    sources = [_source(_typed_row(fields, "sources", number)) for number in row_numbers(fields, "sources")]
    return NewBinding.parse({**typed, **lists, "entries": entries, "sources": sources})


def _typed_row(fields: Mapping[str, Any], name: str, number: int) -> Fields:
    """Return a row's filled fields, with its values files as a list."""
    prefix = f"{name}.{number}."
    typed = {each.removeprefix(prefix): value for each, value in fields.items() if each.startswith(prefix) and value}
    return {**typed, "values": [line for line in typed.get("values", "").splitlines() if line.strip()]}


def _source(typed: Fields) -> Fields:
    plain = ("path", "exclude", "namespace", "load_anywhere", "release", "values", "extra_values")
    source: Fields = {name: typed[name] for name in plain if name in typed}
    if typed.get("layout") == "remote":
        source["chart"] = {n.removeprefix("chart."): v for n, v in typed.items() if n.startswith("chart.")}
    return source


def beside_their_fields(error: Invalid, fields: Mapping[str, Any]) -> Invalid:
    """Return the error under the dialog's field names. It names a row by its place, and a values file by its line."""

    def field(name: str) -> str:
        found = re.fullmatch(r"(entries|sources)\.(\d+)\.(values|labels|chart\.\w+|\w+).*", name)
        if not found:
            return name.partition(".")[0]
        return f"{found[1]}.{row_numbers(fields, found[1])[int(found[2])]}.{found[3]}"

    return Invalid(error.detail, **{field(name): sentence for name, sentence in error.fields.items()})


def sentences(error: Invalid, fields: Mapping[str, Any]) -> list[str]:
    """Return the error as sentences for the preview, which cannot mark the fields."""

    def label(name: str) -> str:
        found = re.fullmatch(r"((entries|sources)\.\d+)\.(.+)", name)
        if not found:
            return name
        unnamed = _("New entry") if found[2] == "entries" else _("New source")
        return f"{fields[f'{found[1]}.path'] or unnamed}, {found[3]}"

    return [f"{label(name)}: {sentence}" for name, sentence in beside_their_fields(error, fields).fields.items()]

"""Converts between a binding and the flat fields of its dialog.

The fields of a list's rows are named `other_repos.N.FIELD`, `entries.N.FIELD` and `sources.N.FIELD`.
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

LISTS = ("other_repos", "entries", "sources")
_ROW = rf"({'|'.join(LISTS)})\.(\d+)"
_OF_A_CANDIDATE = ("path", "repo", "values", "destination", "server")
_CHART = ("repository", "name", "version")


def fields_of(binding: Binding | None) -> Fields:
    if binding is None:
        return {"delivery": Delivery.DIRECT, "namespaces_mode": "all", "kinds_mode": "all"}
    fields: Fields = {"repo": binding.repo_id, "path": binding.path, "delivery": binding.delivery}
    fields["helm"] = binding.helm
    for number, other in enumerate(binding.other_repos):
        fields |= {f"other_repos.{number}.{name}": value for name, value in other.stated.items()}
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
    added = {f"entries.{new}.{name}": given.get(name, "") for name in _OF_A_CANDIDATE}
    return {**fields, **added, "focus": f"entries.{new}"}


def with_repo(fields: Mapping[str, Any], repo: str) -> Fields:
    """Return the fields with a further repo, given by its id, or still to be chosen."""
    new = f"other_repos.{max(row_numbers(fields, 'other_repos'), default=-1) + 1}"
    return {**fields, f"{new}.repo": repo, f"{new}.path": "", "focus": new}


def as_copy_of(fields: Mapping[str, Any], binding: Binding) -> Fields:
    """Return another cluster's binding with the entries that the dialog holds, since the other's would be wrong."""
    copied = {name: value for name, value in fields_of(binding).items() if not name.startswith("entries.")}
    return copied | {name: value for name, value in fields.items() if name.startswith("entries.")}


def with_source(fields: Mapping[str, Any], chosen: str) -> Fields:
    """Return the fields with settings for a source, which gets a second set only as a further release.

    `chosen` is "LAYOUT:PATH", or "LAYOUT REPO:PATH" with the id of a further repo.
    """
    kind, _colon, path = chosen.partition(":")
    layout, _space, repo = kind.partition(" ")
    numbers = row_numbers(fields, "sources")
    same = [n for n in numbers if (fields[f"sources.{n}.path"], fields.get(f"sources.{n}.repo", "")) == (path, repo)]
    if unnamed := [number for number in same if not fields.get(f"sources.{number}.release")]:
        return {**fields, "focus": f"sources.{unnamed[0]}"}
    new = max(numbers, default=-1) + 1
    chart = {f"sources.{new}.chart.{name}": fields.get(f"sources.{same[0]}.chart.{name}") for name in _CHART if same}
    layout = "remote" if any(chart.values()) else layout
    added = {f"sources.{new}.{name}": value for name, value in (("path", path), ("repo", repo), ("layout", layout))}
    return {**fields, **chart, **added, "focus": f"sources.{new}"}


def without_row(fields: Mapping[str, Any], row: str) -> Fields:
    """Return the fields without a row such as "sources.2"."""
    return {name: value for name, value in fields.items() if not name.startswith(f"{row}.")}


def parse(fields: Mapping[str, Any]) -> NewBinding:
    typed = {name: fields[name] for name in ("repo", "path", "delivery", "helm") if fields.get(name)}
    lists = {name: narrowed(fields, name) for name in ("namespaces", "kinds")}
    others = [_typed_row(fields, "other_repos", number) for number in row_numbers(fields, "other_repos")]
    entries = [_typed_row(fields, "entries", number) for number in row_numbers(fields, "entries")]
    sources = [_source(_typed_row(fields, "sources", number)) for number in row_numbers(fields, "sources")]
    return NewBinding.parse({**typed, **lists, "other_repos": others, "entries": entries, "sources": sources})


def _typed_row(fields: Mapping[str, Any], name: str, number: int) -> Fields:
    """Return a row's filled fields, with any values files as a list."""
    prefix = f"{name}.{number}."
    typed = {each.removeprefix(prefix): value for each, value in fields.items() if each.startswith(prefix) and value}
    if "values" in typed:
        typed["values"] = [line for line in typed["values"].splitlines() if line.strip()]
    return typed


def _source(typed: Fields) -> Fields:
    plain = ("path", "repo", "exclude", "namespace", "load_anywhere", "release", "values", "extra_values")
    source: Fields = {name: typed[name] for name in plain if name in typed}
    if typed.get("layout") == "remote":
        source["chart"] = {n.removeprefix("chart."): v for n, v in typed.items() if n.startswith("chart.")}
    return source


def beside_their_fields(error: Invalid, fields: Mapping[str, Any]) -> Invalid:
    """Return the error under the dialog's field names. It names a row by its place, and a values file by its line."""

    def field(name: str) -> str:
        found = re.fullmatch(_ROW + r"\.(values|labels|chart\.\w+|\w+).*", name)
        if not found:
            return name.partition(".")[0]
        return f"{found[1]}.{row_numbers(fields, found[1])[int(found[2])]}.{found[3]}"

    return Invalid(error.detail, **{field(name): sentence for name, sentence in error.fields.items()})


def sentences(error: Invalid, fields: Mapping[str, Any]) -> list[str]:
    """Return the error as sentences for the preview, which cannot mark the fields."""

    def label(name: str) -> str:
        found = re.fullmatch(_ROW + r"\.(.+)", name)
        if not found:
            return name
        unnamed = {"other_repos": _("Further repo"), "entries": _("New entry"), "sources": _("New source")}[found[1]]
        return f"{fields[f'{found[1]}.{found[2]}.path'] or unnamed}, {found[3]}"

    return [f"{label(name)}: {sentence}" for name, sentence in beside_their_fields(error, fields).fields.items()]

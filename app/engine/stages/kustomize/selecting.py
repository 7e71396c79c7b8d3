"""Which objects a `target`, `select` or `source` picks. A wrong answer costs a render, since the prover decides."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.steps import BuildLayer, Step
from app.kube import Identity

_TERM = re.compile(r"\s*(!?)\s*([^\s=!(),]+)\s*(?:(==?|!=)\s*([^\s,]*)|(in|notin)\s*\(([^)]*)\))?\s*(?:,|$)")
_PATTERN_SIGNS = re.compile(r"[*+?|()\[\]{}^$\\]")


class Name(NamedTuple):
    since: int  # the `order` of the step that gave it
    name: str
    namespace: str | None  # None where it is not known


@dataclass(eq=False)
class Trace:
    """One object's way through a build."""

    api_version: str
    kind: str
    names: list[Name]
    layer: BuildLayer  # where it comes in
    steps: list[Step]  # those that reach it, starting with its declaration unless that is remote
    marks: dict[str, dict[str, Any]] = field(default_factory=lambda: {"labels": {}, "annotations": {}})

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def now(self) -> Name:
        return self.names[-1]

    @property
    def declaration(self) -> Step | None:
        return self.steps[0] if self.steps and self.steps[0].kind in ("manifest", "generator") else None

    def identity(self, default_namespace: str) -> Identity:
        """Returns the identity as far as the build has come, and so without a hash."""
        metadata = {"name": self.now.name, "namespace": self.now.namespace}
        return Identity.of({"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata}, default_namespace)

    def name_at(self, order: int) -> Name:
        return next((name for name in reversed(self.names) if name.since < order), self.names[0])

    def was(self, name: str, namespace: str) -> bool:
        return any(known.name == name and _is_in(known, namespace or "default") for known in self.names)


def is_picked(trace: Trace, selector: Spot) -> bool:
    """Returns whether a selector picks the object. Any name that the object has had will do."""
    if not selector.mapping:
        return False
    wanted = {key.lower(): str(value) for key, value in selector.mapping.items() if value}
    actual = {"kind": trace.kind, "group": trace.group, "version": trace.api_version.rpartition("/")[2]}
    return (
        all(fits(wanted[part], value) for part, value in actual.items() if part in wanted)
        and ("name" not in wanted or any(fits(wanted["name"], known.name) for known in trace.names))
        and ("namespace" not in wanted or any(_is_in(known, wanted["namespace"]) for known in trace.names))
        and _has(trace.marks["labels"], wanted.get("labelselector", ""))
        and _has(trace.marks["annotations"], wanted.get("annotationselector", ""))
    )


def names_one(selector: Spot) -> bool:
    """Returns whether it spells out a name, and so is not meant for objects that may come later."""
    name = selector.field("name").text
    return bool(name) and not _PATTERN_SIGNS.search(name)


def fits(pattern: str, text: str) -> bool:
    """Returns whether a selector's pattern matches the text.

    A pattern on which Python's matcher could run for ages is taken to fit.
    """
    if not _PATTERN_SIGNS.search(pattern):
        return pattern == text
    if re.search(r"\)[*+{]", pattern) or sum(map(pattern.count, "*+{?")) > 4:
        return True
    try:
        return re.fullmatch(pattern, text) is not None
    except re.error:
        return True


def _is_in(known: Name, namespace: str) -> bool:
    return known.namespace is None or fits(namespace, known.namespace or "default")


def _has(marks: Mapping[str, Any], selector: str) -> bool:
    for negated, key, sign, value, word, listed in _TERM.findall(selector):
        allowed = [value] if sign else [item.strip() for item in listed.split(",")]
        found = key in marks and (not (sign or word) or str(marks[key]) in allowed)
        if found == bool(negated or sign == "!=" or word == "notin"):
            return False
    return True

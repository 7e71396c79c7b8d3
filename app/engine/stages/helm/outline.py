"""What a release's templates might print, line by line, with the values behind each line."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from app.engine.stages.helm.chart import Chart, Member, members_of
from app.engine.stages.helm.release import Release
from app.engine.stages.helm.sketch import syntax
from app.engine.stages.helm.sketch.lines import TemplateLine, lines_of
from app.engine.stages.helm.sketch.terms import Term
from app.engine.stages.helm.sketch.walk import Walk
from app.kube import value_at
from app.yamltext import Path

_REFERENCE = re.compile(r"\.Values((?:\.\w+)+)")
_FROM_VARIABLE = re.compile(r'\$\w+(?:\.| ")([a-z]\w*)')


@dataclass(frozen=True, eq=False)
class Templates:
    """A chart's and its subcharts'. Each is parsed when first needed, once for all releases and values."""

    chart: Chart

    @cached_property
    def texts(self) -> dict[str, str]:
        """The templates' texts, by helm's name for them."""
        return {
            f"{member.label}/{name}": member.chart.text(name)
            for member in members_of(self.chart)
            for name in member.chart.files
            if name.startswith("templates/") and name != "templates/NOTES.txt"
        }

    @cached_property
    def bodies(self) -> dict[str, list[syntax.Node]]:
        """All that can be included: files, and what they define. A parent's definition wins."""
        parsed = {name: syntax.parse(text) for name, text in self.texts.items()}
        defines = {name: body for template in parsed.values() for name, body in template.defines.items()}
        return {name: template.body for name, template in parsed.items()} | defines

    @cached_property
    def mentions(self) -> Counter[Path]:
        """How many templates name each value."""
        return Counter(
            (*member.prefix, *found[1:].split("."))
            for member in members_of(self.chart)
            for name, text in self.texts.items()
            if name.startswith(member.label + "/templates/")
            for found in set(_REFERENCE.findall(text))
        )

    @cached_property
    def read_from_variables(self) -> frozenset[str]:
        """The keys in `$app.replicas` and `get $app "env"`."""
        return frozenset(key for text in self.texts.values() for key in _FROM_VARIABLE.findall(text))


def templates_of(release: Release) -> Templates:
    chart = release.chart
    return release.workspace.tools.cache.get(("helm.templates", chart), lambda: Templates(chart), chart.size // 2)


def outline(release: Release, template: str) -> list[TemplateLine]:
    def lines() -> list[TemplateLine]:
        bodies, member = templates_of(release).bodies, release.member_of(template)
        walk = Walk(bodies, release.values, member.chart.text)
        return lines_of(walk.pieces(bodies.get(template, []), _context(release, member, template)))

    return release.workspace.tools.cache.get(
        ("helm.outline", release.key, template), lines, lambda found: 100 * len(found)
    )


def _context(release: Release, member: Member, template: str) -> Term:
    shared = {"global": Term(release.values.get("global"), (("global",),))}
    chart: dict[str, Any] = {key[:1].upper() + key[1:]: value for key, value in member.chart.metadata.items()}
    facts = {
        "Chart": chart | {"Name": member.label.rpartition("/")[2]},
        "Release": {"Name": release.name, "Namespace": release.namespace, "Service": "Helm", "IsInstall": True},
        "Template": {"Name": template, "BasePath": member.label + "/templates"},
    }
    values = Term(value_at(release.values, member.prefix) or {}, (member.prefix,), entries=shared)
    return Term(entries={"Values": values} | {name: Term(data) for name, data in facts.items()})

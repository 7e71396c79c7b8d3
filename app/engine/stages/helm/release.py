"""One release of a chart: its values, layer by layer, and what the real helm makes of them."""

import hashlib
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from app.engine.layout import Declared, Render, Source, declare
from app.engine.scope import ValuesFile
from app.engine.stages.helm import loading
from app.engine.stages.helm.chart import Chart, Member, members_of
from app.engine.stages.helm.sketch.syntax import ACTION, TOKEN
from app.engine.stages.helm.values import merged
from app.engine.stages.helm.values_file import Layer, as_json
from app.engine.workspace import Workspace, joined
from app.kube import objects_in, value_at
from app.kube.masking import held_by_secrets
from app.messages import Failure

_SOURCE_LINE = re.compile(r"^---\n# Source: (.*)\n", re.MULTILINE)
_LATER = '(now | dateModify "9636h1m1.001s")'  # differs in every part of a date


@dataclass(frozen=True)
class Release:
    """Raises `Failure` where an input is missing or cannot be read."""

    workspace: Workspace
    source: Source

    @cached_property
    def chart(self) -> Chart:
        """Without its values.yaml if that is in the repo, where it is a layer that may be edited."""
        if remote := self.source.settings.chart:
            return loading.remote_chart(self.workspace, remote)
        files = loading.files_of(self.workspace, self.source.path)
        files.pop("values.yaml", None)
        return loading.chart_in(self.workspace, self.source.path, files)

    @cached_property
    def members(self) -> list[Member]:
        return list(members_of(self.chart))

    @property
    def name(self) -> str:
        remote = self.source.settings.chart
        return self.source.settings.release or (remote.name if remote else self.chart.name)

    @property
    def namespace(self) -> str:
        return self.source.settings.namespace or self.workspace.scope.namespace

    @cached_property
    def layers(self) -> list[Layer]:
        """Edits go to the last."""
        own = Layer(self.workspace, ValuesFile(joined(self.source.path, "values.yaml")), is_optional=True)
        stated = [Layer(self.workspace, file) for file in self.source.settings.values]
        return stated if self.source.settings.chart else [own, *stated]

    @cached_property
    def below(self) -> dict[str, Any]:
        """The values under those that are edited."""
        parts = [part for layer in self.layers for part in (layer.earlier, layer.own)]
        return reduce(merged, parts[:-1], self.chart.defaults)

    @cached_property
    def values(self) -> dict[str, Any]:
        own = self.layers[-1].own if self.layers else {}
        return reduce(merged, [own, dict(self.source.settings.extra_values)], self.below)

    @cached_property
    def key(self) -> Hashable:
        """All that decides what can be read from the templates without helm."""
        return self.chart, self.name, self.namespace, hashlib.sha256(ascii(self.values).encode()).digest()

    def output(self, on_top: dict[str, Any] | None = None, again: bool = False) -> str:
        files = self.chart.loose("chart") if again else self.chart.laid_out("chart")
        contents = [layer.content() for layer in self.layers]
        if not self.source.settings.chart:
            files["chart/values.yaml"] = contents.pop(0)
        contents += [as_json(dict(values)) for values in (self.source.settings.extra_values, on_top) if values]
        given = {f"values-{number}.yaml": content for number, content in enumerate(contents)}
        arguments = ["template", *self._flags(), *(f"--values={name}" for name in given), "--", self.name]
        arguments.append("chart.tgz" if "chart.tgz" in files else "./chart")
        files = {
            name: _later(content) if again and "/templates/" in name else content for name, content in files.items()
        }
        helm, network = self.workspace.tools.helm, self._needs_network()
        return self.workspace.run(helm, (), arguments, files | given, network=network, attempt=1 + again)

    def render(self, on_top: dict[str, Any] | None = None, again: bool = False) -> Render:
        output, scope = self.output(on_top, again), self.workspace.scope

        def rendered() -> Render:
            objects = [declared for part in parts_of(output) for declared in self._declared(*part)]
            return Render(objects, held_by_secrets(declared.obj for declared in objects))

        key = ("helm.render", output, self.chart, self.source, scope.namespace, scope.namespace_is_stated)
        return self.workspace.tools.cache.get(key, rendered, len(output))

    def member_of(self, template: str) -> Member:
        return next((member for member in self.members if template.startswith(member.label + "/")), self.members[-1])

    def _flags(self) -> Iterator[str]:
        yield from (f"--namespace={self.namespace}", "--no-hooks", "--include-crds")
        if cluster := self.workspace.scope.capabilities:
            yield f"--kube-version={cluster.version}"
            yield from (f"--api-versions={version}" for version in cluster.api_versions)

    def _declared(self, template: str, text: str) -> Iterator[Declared]:
        """Each one's detail is helm's name for its template."""
        member = self.member_of(template)
        file = joined(member.chart.folder, template.removeprefix(member.label + "/"))
        for document in self.workspace.printed(text, file):
            for _, obj in objects_in(document):
                if not value_at(obj, ("metadata", "annotations", "helm.sh/hook")):
                    yield declare(self.workspace, self.source, obj, file, detail=template)

    def _needs_network(self) -> bool:
        """For a schema that refers to another. Raises `Failure` unless that may be read."""
        addresses = [address for member in self.members for address in member.chart.schema_references]
        for address in addresses:
            if not address.startswith(("http:", "https:")):
                raise Failure("render_failed.schema_file", source=self.source, address=address)
            if not self.workspace.scope.allow_network:
                raise Failure("remote_input.schema", source=self.source, address=address)
        return bool(addresses)


def parts_of(output: str) -> list[tuple[str, str]]:
    """Each template's name with what it printed."""
    parts = _SOURCE_LINE.split(output)[1:]
    return list(zip(parts[::2], parts[1::2], strict=True))


def _later(template: bytes) -> bytes:
    """Two renders may fall into one second, and what tells the time would then seem to be stable."""

    def shifted(action: re.Match[str]) -> str:
        return TOKEN.sub(
            lambda token: _LATER + token[0][3:] if token[0].split(".")[0] == "now" else token[0], action[0]
        )

    return ACTION.sub(shifted, template.decode("latin-1")).encode("latin-1") if b"now" in template else template

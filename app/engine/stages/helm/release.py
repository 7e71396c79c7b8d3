"""One release of a chart: its values, layer by layer, and what the real helm makes of them."""

import hashlib
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from app.engine.stage import Declared, Render, Source
from app.engine.stages.helm import loading
from app.engine.stages.helm.chart import Chart, Member, members_of
from app.engine.stages.helm.layers import FileLayer, Layer
from app.engine.stages.helm.sketch.syntax import ACTION, TOKEN
from app.engine.stages.helm.values import merged
from app.engine.workspace import Workspace, joined
from app.kube import objects_in
from app.kube.identity import is_hook
from app.kube.masking import held_by_secrets
from app.messages import Failure

if TYPE_CHECKING:
    from app.engine.stages.helm.stage import Helm

_SOURCE_LINE = re.compile(r"^---\n# Source: (.*)\n", re.MULTILINE)
_LATER = '(now | dateModify "9636h1m1.001s")'  # differs in every part of a date


@dataclass(frozen=True)
class Release:
    """Raises `Failure` where an input is missing or cannot be read."""

    workspace: Workspace
    source: Source
    stage: "Helm"

    @cached_property
    def chart(self) -> Chart:
        """Returns the chart without its values.yaml if that is in the repo, where it is a layer that may be edited."""
        if not isinstance(self.stage.chart, str):
            return loading.remote_chart(self.workspace, self.stage.chart)
        files = loading.files_of(self.workspace, self.stage.chart)
        if files.pop("values.yaml", None) is None and "Chart.yaml" not in files:
            raise Failure("render_failed.no_chart", folder=self.stage.chart)
        return loading.chart_in(self.workspace, self.stage.chart, files)

    @cached_property
    def members(self) -> list[Member]:
        return list(members_of(self.chart))

    @property
    def name(self) -> str:
        chart = self.stage.chart
        return self.stage.release or (self.chart.name if isinstance(chart, str) else chart.name)

    @property
    def namespace(self) -> str:
        return self.stage.namespace or self.source.namespace or self.workspace.scope.namespace

    @cached_property
    def values(self) -> dict[str, Any]:
        return reduce(lambda below, layer: layer.over(self, below), self.stage.layers, self.chart.defaults)

    def below(self, layer: Layer) -> dict[str, Any]:
        """Returns the values under those that one of the layers states."""
        lower = takewhile(lambda other: other is not layer, self.stage.layers)
        values = reduce(lambda below, other: other.over(self, below), lower, self.chart.defaults)
        return merged(values, layer.earlier(self.workspace)) if isinstance(layer, FileLayer) else values

    @cached_property
    def key(self) -> Hashable:
        """All that decides what can be read from the templates without helm."""
        return self.chart, self.name, self.namespace, hashlib.sha256(ascii(self.values).encode()).digest()

    def output(self, again: bool = False) -> str:
        """Returns what helm prints. `again` is an independent second run, at another time."""
        is_loose = again or self.stage.replaces_defaults
        files = self.chart.loose("chart") if is_loose else self.chart.laid_out("chart")
        files = {name: _later(text) if again and "/templates/" in name else text for name, text in files.items()}
        if self.stage.replaces_defaults:
            files["chart/values.yaml"] = b""
        arguments = ["template", *self._flags()]
        for number, layer in enumerate(self.stage.layers):
            argument, content = layer.given(self, name := f"values-{number}.yaml")
            if self._is_defaults(number) and content is not None:
                files["chart/values.yaml"] = content
            elif content != b"{}":
                arguments.append(argument)
                files |= {} if content is None else {name: content}
        arguments += ["--", self.name, "chart.tgz" if "chart.tgz" in files else "./chart"]
        helm = self.workspace.tools.helm_of(self.workspace.scope.helm or self.stage.major)
        return self.workspace.run(helm, (), arguments, files, network=self._needs_network(), attempt=1 + again)

    def render(self, again: bool = False) -> Render:
        output, scope = self.output(again), self.workspace.scope

        def rendered() -> Render:
            objects = [declared for part in parts_of(output) for declared in self._declared(*part)]
            return Render(objects, held_by_secrets(declared.obj for declared in objects))

        namespace = self.source.namespace, scope.namespace, scope.namespace_is_stated
        key = ("helm.render", output, self.chart, namespace, self.stage.hands_over_as)
        return self.workspace.tools.cache.get(key, rendered, len(output))

    def member_of(self, template: str) -> Member:
        return next((member for member in self.members if template.startswith(member.label + "/")), self.members[-1])

    def _is_defaults(self, number: int) -> bool:
        """Returns whether a layer is the chart's own values.

        Helm drops a null only where it overrides the chart's own values, so those go in as such.
        """
        layer = self.stage.layers[number]
        return isinstance(layer, FileLayer) and layer.is_charts_own

    def _flags(self) -> Iterator[str]:
        """Yields helm's flags.

        The stage's own come last, since a declaration may state another version of Kubernetes.
        """
        yield f"--namespace={self.namespace}"
        if cluster := self.workspace.scope.capabilities:
            # As Argo CD does: with a vendor's suffix, the version would count as a pre-release in every comparison.
            yield f"--kube-version={re.split('[-+]', cluster.version)[0]}"
            if not any(flag.startswith("--api-versions=") for flag in self.stage.flags):  # stated ones replace them
                yield from (f"--api-versions={version}" for version in cluster.api_versions)
        yield from self.stage.flags

    def _declared(self, template: str, text: str) -> Iterator[Declared]:
        """Yields the objects that one template printed. Each one's detail is helm's name for its template."""
        member, handed_over = self.member_of(template), self.stage.hands_over_as
        file = joined(member.chart.folder, template.removeprefix(member.label + "/"))
        for document in self.workspace.printed(text, file):
            for _, obj in objects_in(document):
                if handed_over or not is_hook(obj):
                    yield self.source.declare(self.workspace, obj, file, detail=template, handed_over_as=handed_over)

    def _needs_network(self) -> bool:
        """Returns whether a schema refers to a remote one. Raises `Failure` unless that may be read."""
        addresses = [address for member in self.members for address in member.chart.schema_references]
        for address in addresses:
            if not address.startswith(("http:", "https:")):
                raise Failure("render_failed.schema_file", source=self.source, address=address)
            if not self.workspace.scope.allow_network:
                raise Failure("remote_input.schema", source=self.source, address=address)
        return bool(addresses)


def parts_of(output: str) -> list[tuple[str, str]]:
    """Returns each template's name with what it printed."""
    parts = _SOURCE_LINE.split(output)[1:]
    return list(zip(parts[::2], parts[1::2], strict=True))


def _later(template: bytes) -> bytes:
    """Returns the template with `now` moved to a later time.

    Two renders may fall into one second, and what tells the time would then seem to be stable.
    """

    def shifted(action: re.Match[str]) -> str:
        return TOKEN.sub(
            lambda token: _LATER + token[0][3:] if token[0].split(".")[0] == "now" else token[0], action[0]
        )

    return ACTION.sub(shifted, template.decode("latin-1")).encode("latin-1") if b"now" in template else template

"""The Helm stage: one release of a chart."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass

from app.engine.cache import TransientError
from app.engine.places import InObject
from app.engine.scope import HelmMajor, RemoteChart
from app.engine.stage import Candidate, Declared, Render, Source, Stage, Task
from app.engine.stages.helm import loading, secrets
from app.engine.stages.helm.candidates import Attempt
from app.engine.stages.helm.layers import FileLayer, InlineLayer, Layer, PackedLayer, Parameter, place_of
from app.engine.stages.helm.release import Release
from app.engine.workspace import Workspace
from app.kube import Identity
from app.messages import Failure


@dataclass(frozen=True)
class Helm(Stage):
    """Adds a chart's objects to those of the stage before."""

    layout = "helm"
    may_vary = True

    chart: str | RemoteChart  # a folder of the repo, or a chart that is kept elsewhere
    layers: tuple[Layer, ...] = ()  # for a chart in the repo, starting with its own values.yaml if that counts
    release: str | None = None  # None: the chart's name
    namespace: str | None = None  # None: the source's
    flags: tuple[str, ...] = ("--no-hooks", "--include-crds")
    major: HelmMajor | None = None  # as the reconciler ships it
    replaces_defaults: bool = False  # a remote chart's values.yaml does not count, as under Flux's valuesFiles
    files_are_writable: bool = True  # False where an edit to the chart would not be deployed, or would not last
    hands_over_as: str = ""  # the file in which a later kustomize stage finds the objects

    def render(self, workspace: Workspace, source: Source, earlier: Render, attempt: int) -> Render:
        release = Release(workspace, source, self)
        try:
            own = release.render(again=attempt > 1)
        except TransientError:
            raise
        except Failure as failure:
            why = secrets.without_secrets(failure.message, release)
            raise Failure.of(why.leading_to("render_failed.chart") if "problem" in why.params else why) from None
        if not earlier.objects:
            return own
        return Render([*earlier.objects, *own.objects], [*earlier.copied_secrets, *own.copied_secrets])

    def candidates(self, task: Task) -> Iterator[Candidate]:
        if task.declared is None:
            raise Failure("helm_new_object", object=task.identity, source=task.source)
        if task.declared.handed_over_as != self.hands_over_as or task.declared in task.earlier.objects:
            return iter([Candidate(requests=[task.passed_back(task.wanted)])])
        return Attempt(task, task.declared, Release(task.workspace, task.source, self)).candidates()

    def files(self, workspace: Workspace) -> Set[str]:
        values = (workspace.resolve(layer.file) for layer in self.layers if isinstance(layer, FileLayer))
        return {*filter(None, values), *self._chart_files(workspace, only_needed=True)}

    def incidental_files(self, workspace: Workspace) -> Set[str]:
        return self._chart_files(workspace, only_needed=False) - self.files(workspace)

    @property
    def places(self) -> Iterable[InObject]:
        return filter(None, map(place_of, self.layers))

    def might_declare(self, workspace: Workspace, source: Source, identity: Identity) -> bool:
        """Returns True, since a chart can put an object into any namespace."""
        return True

    def deciding_files(self, workspace: Workspace, render: Render, declared: Declared) -> Iterable[str]:
        is_own = declared.handed_over_as == self.hands_over_as
        return [layer.file for layer in self.layers if is_own and isinstance(layer, FileLayer)]

    def secret_spans(
        self, workspace: Workspace, source: Source, render: Render, path: str
    ) -> Iterable[tuple[int, int]]:
        return secrets.spans(Release(workspace, source, self), render, path)

    def settings(self) -> Mapping[str, str]:
        chart = self.chart
        shown = {
            "chart": chart if isinstance(chart, str) else f"{chart.repository}/{chart.name} {chart.version}".strip(),
            "release": self.release or "",
            "values": ", ".join(dict.fromkeys(filter(None, map(_shown, self.layers)))),
        }
        return {name: value for name, value in shown.items() if value}

    def _chart_files(self, workspace: Workspace, *, only_needed: bool) -> set[str]:
        if not isinstance(self.chart, str):
            return set()
        charts = (self.chart, *loading.local_dependencies(workspace, self.chart))
        return {real for chart in charts for real in loading.files_of(workspace, chart, only_needed).values()}


def _shown(layer: Layer) -> str:
    if isinstance(layer, Parameter):
        return f"--{layer.flag} {layer.name}"
    if isinstance(layer, InlineLayer):
        return str(layer) if layer.held and layer.place else ""
    return str(layer) if isinstance(layer, PackedLayer) or not getattr(layer, "is_charts_own", False) else ""

"""The stages for a folder or a chart, whoever deploys it. A stage's code is imported only where a repo needs it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from app.engine.scope import HelmMajor, RemoteChart, SourceSettings
from app.engine.stage import Stage
from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace, joined
from app.messages import Failure

if TYPE_CHECKING:
    from app.engine.stages.helm.layers import Layer
    from app.engine.stages.kustomize.charts import Inflation
    from app.engine.stages.kustomize.root import Root


def has_kustomization(workspace: Workspace, folder: str) -> bool:
    return any(workspace.is_file(joined(folder, name)) for name in KUSTOMIZATION_NAMES)


def has_chart(workspace: Workspace, folder: str) -> bool:
    return workspace.is_file(joined(folder, "Chart.yaml"))


def own_values(chart: str | RemoteChart, *, writable: bool = True) -> "list[Layer]":
    """Returns the layer of a chart's values.yaml, if the chart is in the repo."""
    from app.engine.stages.helm.layers import FileLayer

    if not isinstance(chart, str):
        return []
    return [FileLayer(joined(chart, "values.yaml"), is_optional=True, is_charts_own=True, writable=writable)]


def stated_values(workspace: Workspace, chart: str | RemoteChart, settings: SourceSettings) -> "list[Layer]":
    """Returns the chart's own values and the files that an admin states. Only the last is edited."""
    from app.engine.stages.helm.layers import FileLayer

    own = workspace.resolve(joined(chart, "values.yaml")) if isinstance(chart, str) else None
    files = [file for at, file in enumerate(settings.values) if at or file.inner or workspace.resolve(file.path) != own]
    stated = [FileLayer(file.path, file.inner, writable=file is files[-1]) for file in files]
    return [*own_values(chart, writable=not files), *stated]


def extra_values(settings: SourceSettings) -> "list[Layer]":
    from app.engine.stages.helm.layers import InlineLayer

    return [InlineLayer(dict(settings.extra_values), None, writable=False)] if settings.extra_values else []


def kustomize(workspace: Workspace, root: "Root", major: HelmMajor | None = None, **settings: Any) -> list[Stage]:
    """Returns a Helm stage for each chart that the build inflates, and then the build."""
    from app.engine.stages.kustomize.charts import inflations
    from app.engine.stages.kustomize.root import CHARTS_FILE
    from app.engine.stages.kustomize.stage import Kustomize

    namespace = settings["options"].settings.get("namespace", "") if "options" in settings else ""
    charts = inflations(workspace, root.folder, namespace) if root.folder else []
    files = [joined(chart.kustomization.folder, CHARTS_FILE) for chart in charts]
    helm = [_inflated(workspace, chart, file, major) for chart, file in zip(charts, files, strict=True)]
    return [*helm, Kustomize(root, chart_files=tuple(dict.fromkeys(files)), **settings)]


def _inflated(workspace: Workspace, inflation: "Inflation", file: str, major: HelmMajor | None) -> Stage:
    from app.engine.stages.helm.stage import Helm

    entry, folder = inflation.entry, inflation.kustomization.folder
    name, version, repository = (entry.field(key).text for key in ("name", "version", "repo"))
    home = entry.field("chartHome") or inflation.kustomization.spot.field("helmGlobals").field("chartHome")
    local = workspace.resolve(
        joined(folder, f"{home.text or 'charts'}/{f'{name}-{version}/' * bool(version and repository)}{name}")
    )
    if local is None:
        raise Failure("render_failed.outside_repo", file=entry.file, path=home.text)
    is_local = has_chart(workspace, local) or not repository
    chart = local if is_local else RemoteChart(repository.rstrip("/"), name, version)
    flags = [flag for key, flag in (("includeCRDs", "--include-crds"), ("skipHooks", "--no-hooks")) if entry.field(key)]
    flags += [f"--kube-version={entry.field('kubeVersion').text}"] if entry.field("kubeVersion") else []
    flags += (f"--api-versions={version.text}" for version in entry.field("apiVersions"))
    release = entry.field("releaseName").text or entry.field("nameTemplate").text or "release-name"
    layers = (*own_values(chart, writable=False), *_inflation_values(inflation))
    namespace = inflation.namespace or "default"
    return Helm(chart, layers, release, namespace, tuple(flags), major, files_are_writable=False, hands_over_as=file)


def _inflation_values(inflation: "Inflation") -> "Iterator[Layer]":
    from app.engine.stages.helm.layers import FileLayer, UnknownLayer

    entry, kustomization = inflation.entry, inflation.kustomization

    def layer(path: str) -> "Layer":
        real = kustomization.real(path)
        return FileLayer(real) if real else UnknownLayer(path, writable=False)

    inline = FileLayer(entry.file, ".".join(map(str, entry.field("valuesInline").path)))
    file = [layer(entry.field("valuesFile").text)] if entry.field("valuesFile") else []
    how = entry.field("valuesMerge").text if entry.field("valuesInline") else ""
    orders: dict[str, list[Layer]] = {"merge": [inline, *file], "replace": [inline]}
    yield from orders.get(how, [*file, inline])
    yield from (layer(path.text) for path in entry.field("additionalValuesFiles"))

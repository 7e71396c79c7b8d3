"""Gathers a chart and its dependencies: from the repo, and, where that is allowed, from chart repositories."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from app.engine.scope import EXACT_VERSION, RemoteChart
from app.engine.stages.helm.chart import Chart, dependencies_in
from app.engine.workspace import MAX_FILE_BYTES, Workspace, joined
from app.messages import Failure

_READ_BY_HELM = re.compile(
    r"(Chart|requirements)\.(yaml|lock)|values\.(yaml|schema\.json)|\.helmignore|(templates|charts|crds)/.*", re.DOTALL
)
_READS_FILES = re.compile(rb"\.Files")
_LOCAL = "file://"


def files_of(workspace: Workspace, folder: str, only_needed: bool = False) -> dict[str, str]:
    """Maps each path in the chart to its real path.

    Other files, such as another release's values, count only if it can read them.
    """
    start = 0 if folder == "." else len(folder) + 1
    files = {seen[start:]: real for seen, real in workspace.files_under(folder).items()}
    files = {name: real for name, real in files.items() if workspace.tree.blobs[real].size <= MAX_FILE_BYTES}
    needed = {name: real for name, real in files.items() if _READ_BY_HELM.fullmatch(name)}
    return files if not only_needed and any(_may_read_files(workspace, real) for real in needed.values()) else needed


def values_files_beside(workspace: Workspace, chart: str) -> list[str]:
    """Returns the files in the chart's folder that look like values for one environment."""
    start = 0 if chart == "." else len(chart) + 1
    names = [path[start:] for path in workspace.files_under(chart) if path.endswith((".yaml", ".yml"))]
    return [joined(chart, name) for name in names if name != "values.yaml" and _looks_like_values(name)]


def local_dependencies(workspace: Workspace, folder: str, within: tuple[str, ...] = ()) -> Iterator[str]:
    """Yields the real folders of `file://` dependencies, at any depth."""
    for name in ("Chart.yaml", "requirements.yaml"):
        for dependency in dependencies_in(metadata_at(workspace, folder, name)):
            if (found := _local_folder(workspace, folder, dependency)) and found not in (folder, *within):
                yield found
                yield from local_dependencies(workspace, found, (folder, *within))


def metadata_at(workspace: Workspace, folder: str, name: str = "Chart.yaml") -> dict[str, Any]:
    """Returns a chart's metadata. It is empty if it cannot be read, which the render then reports."""
    try:
        return next((data for data in workspace.documents(joined(folder, name)) if isinstance(data, dict)), {})
    except Failure:
        return {}


def chart_in(workspace: Workspace, folder: str, files: Mapping[str, str], within: tuple[str, ...] = ()) -> Chart:
    def read() -> Chart:
        return Chart(folder, {name: workspace.tree.read(real) for name, real in files.items()})

    cache = workspace.tools.cache
    ids = tuple((name, workspace.tree.blobs[real].id) for name, real in files.items())
    chart = cache.get(("helm.chart", folder, ids), read, _weight)
    vendored = {subchart.name for subchart in chart.subcharts}
    missing = {str(d.get("name")): d for d in dependencies_in(chart.metadata) if str(d.get("name")) not in vendored}
    fetched = tuple(_dependency(workspace, chart, dependency, (*within, folder)) for dependency in missing.values())
    return (
        cache.get(("helm.whole", chart, fetched), lambda: replace(chart, fetched=fetched), _weight)
        if fetched
        else chart
    )


def remote_chart(workspace: Workspace, wanted: RemoteChart) -> Chart:
    """Fetches and unpacks a chart.

    The fetcher is asked every time, so that only one who may read the repository gets its chart.
    """
    if not workspace.scope.allow_network or workspace.tools.fetch_chart is None:
        raise Failure("remote_input.chart", chart=wanted.name, repository=wanted.repository)
    is_exact = bool(EXACT_VERSION.fullmatch(wanted.version))
    if not wanted.digest and not is_exact:
        workspace.uses.is_complete = False
    archive = workspace.tools.fetch_chart(wanted)
    folder = f"{wanted.name}-{wanted.version}.tgz" if is_exact else f"{wanted.name}.tgz"
    return workspace.tools.cache.get(
        ("helm.archive", folder, archive), lambda: Chart.unpacked(folder, archive), _weight
    )


def _dependency(workspace: Workspace, parent: Chart, dependency: dict[str, Any], within: tuple[str, ...]) -> Chart:
    name, repository = str(dependency.get("name")), str(dependency.get("repository"))
    if repository.startswith(("https://", "http://", "oci://")):
        return remote_chart(workspace, RemoteChart(repository.rstrip("/"), name, _pinned_version(parent, dependency)))
    folder = _local_folder(workspace, parent.folder, dependency)
    if folder is None or folder in within:
        raise Failure("render_failed.dependency", chart=name, folder=parent.folder)
    return chart_in(workspace, folder, files_of(workspace, folder), within)


def _pinned_version(parent: Chart, dependency: dict[str, Any]) -> str:
    locked = dependencies_in(parent.data("requirements.lock") | parent.data("Chart.lock"))
    versions = [
        str(entry.get("version")) for entry in (dependency, *locked) if entry.get("name") == dependency.get("name")
    ]
    return next(filter(EXACT_VERSION.fullmatch, versions), versions[0])


def _local_folder(workspace: Workspace, folder: str, dependency: dict[str, Any]) -> str | None:
    repository = str(dependency.get("repository"))
    found = (
        workspace.resolve(joined(folder, repository.removeprefix(_LOCAL))) if repository.startswith(_LOCAL) else None
    )
    return found if found and workspace.is_file(joined(found, "Chart.yaml")) else None


def _looks_like_values(name: str) -> bool:
    top = name.partition("/")[0]
    is_named_so = "values" in name and top not in ("templates", "charts", "ci", "tests")
    return is_named_so or top in ("env", "envs", "environments")


def _may_read_files(workspace: Workspace, real: str) -> bool:
    return real.endswith(".tgz") or workspace.mentions(real, _READS_FILES)


def _weight(chart: Chart) -> int:
    return chart.size // 4  # most of it is never parsed

"""A chart's files, with its subcharts."""

import io
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from app import yamltext
from app.engine.stages.helm.schemas import outside_references
from app.engine.stages.helm.values import merged
from app.engine.workspace import parsed
from app.messages import Failure

MAX_UNPACKED = 100 * 2**20  # helm's own limit


@dataclass(frozen=True, eq=False)
class Chart:
    """Cached and shared. Its methods raise `Failure` for a file that cannot be read."""

    folder: str  # where a person finds it
    files: Mapping[str, bytes]  # by their paths in the chart
    archive: bytes | None = None  # where it came packed
    fetched: tuple["Chart", ...] = field(default=())  # the dependencies that are not vendored

    @classmethod
    def unpacked(cls, folder: str, archive: bytes) -> "Chart":
        try:
            return cls(folder, dict(_members(archive)), archive)
        except (tarfile.TarError, OSError, EOFError, zlib.error):
            raise Failure("render_failed.archive", file=folder) from None

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))

    def data(self, name: str) -> dict[str, Any]:
        text = self.text(name)
        documents = parsed(text, f"{self.folder}/{name}") if text else []
        return next((document for document in documents if isinstance(document, dict)), {})

    def text(self, name: str) -> str:
        return self.files.get(name, b"").decode(errors="replace").removeprefix(yamltext.encoding.BOM)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        return self.data("requirements.yaml") | self.data("Chart.yaml")

    @cached_property
    def name(self) -> str:
        return str(self.metadata.get("name"))

    @cached_property
    def subcharts(self) -> list["Chart"]:
        packed = [name for name in self.files if name.count("/") == 1 and name.startswith("charts/")]
        folders = [name.removesuffix("Chart.yaml") for name in self.files if _is_subchart(name)]
        return [
            *(Chart.unpacked(f"{self.folder}/{name}", self.files[name]) for name in packed if name.endswith(".tgz")),
            *(Chart(f"{self.folder}/{folder[:-1]}", _under(self.files, folder)) for folder in folders),
            *self.fetched,
        ]

    @cached_property
    def children(self) -> dict[str, "Chart"]:
        """The subcharts, by the name under which each gets its values.

        One may be there several times, under aliases.
        """
        children: dict[str, Chart] = {}
        for chart in self.subcharts:
            uses = [use for use in dependencies_in(self.metadata) if use.get("name") == chart.name]
            children |= {str(use.get("alias") or chart.name): chart for use in uses or [{}]}
        return children

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Its values.yaml over its subcharts'. Their globals are moved to the top, where they are set."""
        below: dict[str, Any] = {}
        for name, child in self.children.items():
            own = dict(child.defaults)
            below = merged(below, {name: own} | ({"global": own.pop("global")} if own.get("global") else {}))
        defaults: dict[str, Any] = merged(below, self.data("values.yaml"))
        return defaults

    @cached_property
    def schema_references(self) -> list[str]:
        return outside_references(self.files.get("values.schema.json", b""))

    def laid_out(self, at: str) -> dict[str, bytes]:
        """Returns the chart's files for helm, in the folder or the archive `at`."""
        if self.archive:
            return {f"{at}.tgz": self.archive}
        files = {f"{at}/{name}": content for name, content in self.files.items()}
        for number, chart in enumerate(self.fetched):
            files |= chart.laid_out(f"{at}/charts/fetched-{number}")
        return files

    def loose(self, at: str) -> dict[str, bytes]:
        """Returns the files for helm in the folder `at`, with this chart and every subchart unpacked."""
        files = {f"{at}/{name}": content for name, content in self.files.items() if not name.startswith("charts/")}
        if self.archive:  # helm ignores nothing in an archive
            files.pop(f"{at}/.helmignore", None)
        for number, chart in enumerate(self.subcharts):
            files |= chart.loose(f"{at}/charts/{number}")
        return files


class Member(NamedTuple):
    """A chart as a part of a release."""

    chart: Chart
    label: str  # how helm's "# Source:" lines start
    prefix: tuple[str, ...]  # the path of its values among the release's


def members_of(chart: Chart, label: str = "", prefix: tuple[str, ...] = ()) -> Iterator[Member]:
    """Subcharts first."""
    label = label or chart.name
    for name, child in chart.children.items():
        yield from members_of(child, f"{label}/charts/{name}", (*prefix, name))
    yield Member(chart, label, prefix)


def dependencies_in(metadata: Any) -> list[dict[str, Any]]:
    listed = metadata.get("dependencies") if isinstance(metadata, dict) else None
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def _is_subchart(name: str) -> bool:
    steps = name.split("/")
    return len(steps) == 3 and steps[::2] == ["charts", "Chart.yaml"] and not steps[1].startswith(("_", "."))


def _under(files: Mapping[str, bytes], folder: str) -> dict[str, bytes]:
    return {name.removeprefix(folder): content for name, content in files.items() if name.startswith(folder)}


def _members(archive: bytes) -> Iterator[tuple[str, bytes]]:
    """Yields an archive's files. tarfile's stream mode cannot read the gzip header that `helm package` writes."""
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as tar:
        for member in tar:
            if member.offset_data + member.size > MAX_UNPACKED:
                raise tarfile.TarError
            if member.isfile() and (file := tar.extractfile(member)):
                yield member.name.removeprefix("./").partition("/")[2], file.read()

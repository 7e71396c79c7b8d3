"""Where the engine may look and write, and what an admin has stated about the sources there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Layout = Literal["plain", "kustomize", "helm"]


@dataclass(frozen=True)
class ValuesFile:
    path: str  # from the repo's top
    inner: str = ""  # a dotted path to the values inside the file, such as "spec.values"; empty for the whole file


@dataclass(frozen=True)
class RemoteChart:
    repository: str  # https://… or oci://…
    name: str
    version: str


@dataclass(frozen=True)
class SourceSettings:
    """What the repo does not say about one source. A chart with several releases has one of these for each."""

    path: str  # the source's folder, from the repo's top
    exclude: bool = False
    namespace: str | None = None
    load_anywhere: bool = False  # kustomize may load files above a root's folder, as it does under Flux
    release: str | None = None
    values: tuple[ValuesFile, ...] = ()  # on top of the chart's own, in order; edits go to the last
    extra_values: Mapping[str, Any] = field(default_factory=dict)  # the reconciler's own; never edited
    chart: RemoteChart | None = None  # where the chart is not in the repo


@dataclass(frozen=True)
class Capabilities:
    """What a chart may ask about the cluster."""

    version: str
    api_versions: tuple[str, ...]  # both "apps/v1" and "apps/v1/Deployment"


@dataclass(frozen=True)
class Scope:
    path: str = "."
    namespace: str = "default"  # for declarations without one, unless their source's settings say otherwise
    namespace_is_stated: bool = False  # False where `namespace` is only the last fall-back
    sources: tuple[SourceSettings, ...] = ()
    allow_network: bool = False
    capabilities: Capabilities | None = None

"""Where the engine may look and write, and what an admin has stated about the sources there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

HelmMajor = Literal[3, 4]


@dataclass(frozen=True)
class ValuesFile:
    path: str  # from the repo's top
    inner: str = ""  # a dotted path to the values inside the file, such as "spec.values"; empty for the whole file


@dataclass(frozen=True)
class RemoteChart:
    repository: str  # https://… or oci://…
    name: str
    version: str  # an exact one or a range; empty is the latest
    digest: str = ""  # of an OCI manifest, which then decides


@dataclass(frozen=True)
class SourceSettings:
    """What an admin states about one source, over what the repo declares. Each release of a chart has its own."""

    path: str  # the source's folder, from the repo's top
    exclude: bool = False
    namespace: str | None = None
    load_anywhere: bool = False  # kustomize may load files above a root's folder, as it does under Flux
    release: str | None = None
    values: tuple[ValuesFile, ...] = ()  # on top of the chart's own, in order; edits go to the last
    extra_values: Mapping[str, Any] = field(default_factory=dict)  # the reconciler's own; never edited
    chart: RemoteChart | None = None  # where the chart is not in the repo


@dataclass(frozen=True)
class Entry:
    """A folder that the reconciler was pointed at."""

    path: str
    values: tuple[str, ...] = ()  # files on top of the chart's own, if it is a chart
    release: str | None = None
    # Where one Argo CD serves several clusters: what it knows of the bound one.
    destination: str | None = None  # its name
    server: str | None = None  # its address
    labels: Mapping[str, str] | None = None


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
    entries: tuple[Entry, ...] = ()  # with any, the sources are those reached from them, and those stated
    addresses: tuple[str, ...] = ()  # by which declarations name this repo
    branch: str = "main"  # the tracked one
    default_branch: str | None = None  # what the revision HEAD means; None: the tracked one
    helm: HelmMajor | None = None  # None: 3 for Argo CD's Applications, else the program called helm
    assumes_own_values: bool = False  # a chart without stated values uses its own, unless the cluster shows otherwise

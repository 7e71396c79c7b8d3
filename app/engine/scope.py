"""Where the engine may look and write, and what an admin has stated about the sources there."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from app.engine import mounts
from app.messages import Message

HelmMajor = Literal[3, 4]
EXACT_VERSION = re.compile(r"v?\d+\.\d+\.\d+([-+][-+\w.]*)?")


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
    # Flux's OCIRepository reads a registry's tags by rules of its own:
    is_tag: bool = False  # `version` is a tag, even one such as "latest" or "1.2"
    tag_filter: str | None = None  # `version` is a range over the tags that this regular expression finds, "v" or not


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
class RepoScope:
    """One of a scope's repos."""

    path: str  # its part of the scope, in the one tree (see `mounts`)
    name: str
    addresses: tuple[str, ...]
    branch: str = "main"
    default_branch: str | None = None

    @property
    def mount(self) -> str:
        return mounts.of(self.path)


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
    name: str = ""  # of the first repo, which the fields above describe
    further_repos: tuple[RepoScope, ...] = ()
    offline: tuple[str, ...] = ()  # the mounts whose sources may not use the network, whatever `allow_network` says
    # Why a repo could not be fetched, by its mount. The tree then holds an old copy of it, or nothing.
    unreachable: Mapping[str, Message] = field(default_factory=dict)

    @property
    def repos(self) -> tuple[RepoScope, ...]:
        return RepoScope(self.path, self.name, self.addresses, self.branch, self.default_branch), *self.further_repos

    def widened(self) -> "Scope":
        """Returns the scope of the whole of each repo."""
        return replace(self, path=".", further_repos=tuple(replace(one, path=one.mount) for one in self.further_repos))

    def why_unreachable(self, mounted: Iterable[str]) -> Message | None:
        """Returns the fault of the first of these repos that could not be fetched, with a sentence that names it."""
        wanted = self.unreachable.keys() & mounted if self.unreachable else ()
        for repo in (repo for repo in self.repos if repo.mount in wanted):
            cause = self.unreachable[repo.mount]
            return Message(f"{cause.key}/unreachable.repo", cause.params | {"repo": repo.name})
        return None

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from sqlalchemy import ForeignKey, Integer
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.clusters.models import Cluster, new_version
from app.engine import mounts
from app.engine.scope import Capabilities, Entry, HelmMajor, RemoteChart, RepoScope, Scope, SourceSettings, ValuesFile
from app.kube import MASK, Identity
from app.messages import Message
from app.platform.columns import Encrypted, one_of
from app.platform.db import NO_ID_REUSE, Base, now
from app.repos.models import Repo

PLAIN_FIELDS = ("path", "namespaces", "kinds", "delivery", "entries", "helm", "sources")


class Delivery(StrEnum):
    DIRECT = "direct"
    PROPOSAL = "proposal"


class RepoPart:
    """The part of one repo that a binding reads and writes, and how commits get there."""

    path: Mapped[str | None]  # from the repo's top; None is "not narrowed"
    delivery: Mapped[Delivery] = mapped_column(one_of(Delivery))

    if TYPE_CHECKING:
        repo_id: Mapped[int]
        repo: Mapped[Repo]

    @property
    def scope_path(self) -> str:
        """Return the bound path, which is never outside the repo's scope, even if that was edited after binding."""
        return self.path if self.path and lies_within(self.path, self.repo.scope) else self.repo.scope

    @property
    def left_behind(self) -> bool:
        """Return whether the repo's scope was edited so that it has no file in common with the path."""
        return self.path is not None and not lies_within(self.scope_path, self.path)


class OtherRepo(RepoPart, Base):
    """A further repo of a binding."""

    __tablename__ = "binding_repos"

    cluster_id: Mapped[int] = mapped_column(ForeignKey("bindings.cluster_id", ondelete="CASCADE"), primary_key=True)
    repo_id: Mapped[int] = mapped_column(ForeignKey("repos.id", ondelete="RESTRICT"), primary_key=True, index=True)
    repo: Mapped[Repo] = relationship(lazy="joined")

    @property
    def stated(self) -> dict[str, Any]:
        return {"repo": self.repo_id, "path": self.path, "delivery": self.delivery}


class Binding(RepoPart, Base):
    """Ties a cluster to a repo, and to any further ones.

    For `namespaces` and `kinds`, None is "not narrowed". An empty list covers nothing. An entry or a source's settings
    have the key "repo" only where their paths lie in a further repo.
    """

    __tablename__ = "bindings"

    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"), primary_key=True)
    repo_id: Mapped[int] = mapped_column(ForeignKey("repos.id", ondelete="RESTRICT"), index=True)
    repo: Mapped[Repo] = relationship(lazy="joined")
    other_repos: Mapped[list[OtherRepo]] = relationship(
        lazy="selectin", cascade="all, delete-orphan", order_by=OtherRepo.repo_id
    )
    namespaces: Mapped[list[str] | None]
    kinds: Mapped[list[str] | None]  # "Service" in any API group, or "Service.serving.knative.dev" in that one
    entries: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")  # as the API shows them
    helm: Mapped[HelmMajor | None] = mapped_column(Integer)  # None: as the reconciler would
    sources: Mapped[list[Any]] = mapped_column(Encrypted)  # as the API shows them; extra values may feed a Secret
    version: Mapped[str] = mapped_column(default=new_version)

    # Of two saves at the same moment, the second gets StaleDataError.
    __mapper_args__ = {"version_id_col": version, "version_id_generator": False}  # noqa: RUF012

    @property
    def stated(self) -> dict[str, Any]:
        """Return all that an admin stated, as the API takes it."""
        others = [other.stated for other in self.other_repos]
        return {"repo": self.repo_id, **{name: getattr(self, name) for name in PLAIN_FIELDS}, "other_repos": others}

    @property
    def parts(self) -> list[RepoPart]:
        return [self, *self.other_repos]

    @property
    def repos(self) -> list[Repo]:
        return [part.repo for part in self.parts]

    @property
    def repo_names(self) -> str:
        return ", ".join(repo.name for repo in self.repos)

    @property
    def repo_versions(self) -> int | list[int]:
        return [repo.version for repo in self.repos] if self.other_repos else self.repo.version

    @property
    def mounts(self) -> dict[str, RepoPart]:
        """Return each repo's part by its folder in the engine's one tree."""
        found: dict[str, RepoPart] = {mounts.FIRST: self}
        for other in self.other_repos:
            name = other.repo.name
            while mounts.folder_for(name) in found:
                name += f"-{other.repo_id}"
            found[mounts.folder_for(name)] = other
        return found

    def part_in(self, repo_id: int | None) -> RepoPart | None:
        return next((part for part in self.parts if part.repo_id == repo_id), None)

    def mount_of(self, repo_id: int | None) -> str:
        return next((mount for mount, part in self.mounts.items() if part.repo_id == repo_id), mounts.FIRST)

    @property
    def covers_nothing(self) -> bool:
        return self.namespaces == [] or self.kinds == [] or any(part.left_behind for part in self.parts)

    def namespaces_within(self, granted: list[str] | None) -> list[str] | None:
        """Return `namespaces` without those that lie outside a grant."""
        return self.namespaces and [name for name in self.namespaces if granted is None or name in granted]

    def covers_kind(self, group: str, kind: str) -> bool:
        return self.kinds is None or kind in self.kinds or f"{kind}.{group}" in self.kinds

    def covers(self, identity: Identity) -> bool:
        in_namespace = self.namespaces is None or identity.namespace in self.namespaces
        return in_namespace and self.covers_kind(identity.group, identity.kind) and not self.covers_nothing

    def scope(
        self, capabilities: Capabilities | None = None, unreachable: Mapping[str, Message] | None = None
    ) -> Scope:
        only_namespace = self.namespaces[0] if self.namespaces and len(self.namespaces) == 1 else None
        first, *further = (_repo_scope(mount, part) for mount, part in self.mounts.items())
        allow_network = any(repo.allow_network for repo in self.repos)
        return Scope(
            path=first.path,
            namespace=only_namespace or "default",
            namespace_is_stated=only_namespace is not None,
            sources=tuple(_source_settings(self.mount_of(stored.get("repo")), stored) for stored in self.sources),
            allow_network=allow_network,
            capabilities=capabilities,
            entries=tuple(_entry(self.mount_of(stored.get("repo")), stored) for stored in self.entries),
            addresses=first.addresses,
            branch=first.branch,
            default_branch=first.default_branch,
            helm=self.helm,
            name=first.name,
            further_repos=tuple(further),
            offline=tuple(m for m, part in self.mounts.items() if allow_network and not part.repo.allow_network),
            unreachable=dict(unreachable or {}),
        )

    def masked_sources(self) -> list[dict[str, Any]]:
        """Return the sources' settings without their extra values, which may feed a Secret."""
        return [{**source, "extra_values": dict.fromkeys(source["extra_values"], MASK)} for source in self.sources]

    def audit_details(self) -> dict[str, Any]:
        """Return what the audit trail records of the binding."""
        details = self.stated | {"repo": self.repo.name, "sources": self.masked_sources()}
        details["other_repos"] = [other.stated | {"repo": other.repo.name} for other in self.other_repos]
        names = ", ".join(other.repo.name for other in self.other_repos)
        return details | ({"other_repo_names": names} if names else {})


Cluster.binding = relationship(Binding, uselist=False, lazy="joined", cascade="all, delete-orphan")


class Preview(Base):
    """A binding that is still being typed, and what a job found when it tried it out."""

    __tablename__ = "binding_previews"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    started_at: Mapped[datetime] = mapped_column(default=now)
    draft: Mapped[dict[str, Any] | None] = mapped_column(Encrypted)  # `Binding.stated`; wiped once it was tried
    findings: Mapped[dict[str, Any] | None]
    candidates: Mapped[list[Any] | None]  # the likely entries, best first


class Lookup(Base):
    """A question about a saved binding's sources, which a job answers, since it takes rendering the repo."""

    __tablename__ = "source_lookups"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"))
    subject: Mapped[str]  # an object, as a JSON list of its API version, kind, namespace and name; "" for all sources
    basis: Mapped[str]  # the versions of the binding and its repo
    started_at: Mapped[datetime] = mapped_column(default=now)
    answered_at: Mapped[datetime | None]
    answer: Mapped[dict[str, Any] | None]


def lies_within(path: str, folder: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)


def _repo_scope(mount: str, part: RepoPart) -> RepoScope:
    repo, path = part.repo, mounts.outside(mount, part.scope_path)
    return RepoScope(path, repo.name, (repo.remote, *repo.other_addresses), repo.branch, repo.default_branch or None)


def _entry(mount: str, stored: Mapping[str, Any]) -> Entry:
    values = tuple(mounts.outside(mount, file) for file in stored["values"])
    return Entry(**_mounted(mount, stored, values=values))


def _source_settings(mount: str, stored: Mapping[str, Any]) -> SourceSettings:
    values = tuple(ValuesFile(**_mounted(mount, file)) for file in stored["values"])
    chart = RemoteChart(**stored["chart"]) if stored["chart"] else None
    return SourceSettings(**_mounted(mount, stored, values=values, chart=chart))


def _mounted(mount: str, stored: Mapping[str, Any], **instead: Any) -> dict[str, Any]:
    plain = {name: value for name, value in stored.items() if name != "repo"}
    return plain | instead | {"path": mounts.outside(mount, stored["path"])}

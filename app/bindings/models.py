from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any

from sqlalchemy import ForeignKey, Integer
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.clusters.models import Cluster, new_version
from app.engine.scope import Capabilities, Entry, HelmMajor, RemoteChart, Scope, SourceSettings, ValuesFile
from app.kube import MASK, Identity
from app.platform.columns import Encrypted, one_of
from app.platform.db import NO_ID_REUSE, Base, now
from app.repos.models import Repo


class Delivery(StrEnum):
    DIRECT = "direct"
    PROPOSAL = "proposal"


class Binding(Base):
    """Ties a cluster to a repo.

    For `path`, `namespaces` and `kinds`, None is "not narrowed". An empty list covers nothing.
    """

    __tablename__ = "bindings"

    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"), primary_key=True)
    repo_id: Mapped[int] = mapped_column(ForeignKey("repos.id", ondelete="RESTRICT"), index=True)
    repo: Mapped[Repo] = relationship(lazy="joined")
    path: Mapped[str | None]  # from the repo's top
    namespaces: Mapped[list[str] | None]
    kinds: Mapped[list[str] | None]  # "Service" in any API group, or "Service.serving.knative.dev" in that one
    delivery: Mapped[Delivery] = mapped_column(one_of(Delivery))
    entries: Mapped[list[Any]] = mapped_column(default=list, server_default="[]")  # as the API shows them
    helm: Mapped[HelmMajor | None] = mapped_column(Integer)  # None: as the reconciler would
    sources: Mapped[list[Any]] = mapped_column(Encrypted)  # as the API shows them; extra values may feed a Secret
    version: Mapped[str] = mapped_column(default=new_version)

    # Of two saves at the same moment, the second gets StaleDataError.
    __mapper_args__ = {"version_id_col": version, "version_id_generator": False}  # noqa: RUF012

    @property
    def scope_path(self) -> str:
        """Return the bound path, which is never outside the repo's scope, even if that was edited after binding."""
        return self.path if self.path and lies_within(self.path, self.repo.scope) else self.repo.scope

    @property
    def left_behind(self) -> bool:
        """Return whether the repo's scope was edited so that it has no file in common with the path."""
        return self.path is not None and not lies_within(self.scope_path, self.path)

    @property
    def covers_nothing(self) -> bool:
        return self.namespaces == [] or self.kinds == [] or self.left_behind

    def namespaces_within(self, granted: list[str] | None) -> list[str] | None:
        """Return `namespaces` without those that lie outside a grant."""
        return self.namespaces and [name for name in self.namespaces if granted is None or name in granted]

    def covers_kind(self, group: str, kind: str) -> bool:
        return self.kinds is None or kind in self.kinds or f"{kind}.{group}" in self.kinds

    def covers(self, identity: Identity) -> bool:
        in_namespace = self.namespaces is None or identity.namespace in self.namespaces
        return in_namespace and self.covers_kind(identity.group, identity.kind) and not self.left_behind

    def scope(self, capabilities: Capabilities | None = None) -> Scope:
        only_namespace = self.namespaces[0] if self.namespaces and len(self.namespaces) == 1 else None
        return Scope(
            path=self.scope_path,
            namespace=only_namespace or "default",
            namespace_is_stated=only_namespace is not None,
            sources=tuple(map(_source_settings, self.sources)),
            allow_network=self.repo.allow_network,
            capabilities=capabilities,
            entries=tuple(Entry(**{**stored, "values": tuple(stored["values"])}) for stored in self.entries),
            addresses=(self.repo.remote, *self.repo.other_addresses),
            branch=self.repo.branch,
            default_branch=self.repo.default_branch or None,
            helm=self.helm,
        )

    def masked_sources(self) -> list[dict[str, Any]]:
        """Return the sources' settings without their extra values, which may feed a Secret."""
        return [{**source, "extra_values": dict.fromkeys(source["extra_values"], MASK)} for source in self.sources]

    def audit_details(self) -> dict[str, Any]:
        """Return what the audit trail records of the binding."""
        plain = {name: getattr(self, name) for name in ("path", "namespaces", "kinds", "delivery", "entries", "helm")}
        return {"repo": self.repo.name, **plain, "sources": self.masked_sources()}


Cluster.binding = relationship(Binding, uselist=False, lazy="joined", cascade="all, delete-orphan")


class Preview(Base):
    """A binding that is still being typed, and what a job found when it tried it out."""

    __tablename__ = "binding_previews"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    cluster_id: Mapped[int] = mapped_column(ForeignKey("clusters.id"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    started_at: Mapped[datetime] = mapped_column(default=now)
    draft: Mapped[dict[str, Any] | None] = mapped_column(Encrypted)  # a Binding's fields; wiped once it was tried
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


def _source_settings(stored: Mapping[str, Any]) -> SourceSettings:
    values = tuple(ValuesFile(**file) for file in stored["values"])
    chart = RemoteChart(**stored["chart"]) if stored["chart"] else None
    return SourceSettings(**{**stored, "values": values, "chart": chart})

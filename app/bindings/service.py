"""Binds a cluster to a repo, and unbinds it."""

from typing import Any

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.cluster import UnknownKind
from app.bindings.forms import EntryInput, NewBinding, SourceInput
from app.bindings.models import Binding, Delivery, lies_within
from app.bindings.wording import say
from app.clusters.connection import connect, explained
from app.clusters.models import Cluster, new_version
from app.platform import audit
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Forbidden, Invalid
from app.repos import chart_logins
from app.repos.models import Repo

FIELDS = ("repo_id", "path", "namespaces", "kinds", "delivery", "entries", "helm", "sources")


def draft(cluster: Cluster, new: NewBinding) -> Binding:
    """Return the binding that `new` describes, checked but not stored."""
    if not gitops_licensed():
        raise Forbidden(_("GitOps mode is not licensed on this server, so bindings cannot be made or changed."))
    repo = session.get(Repo, new.repo)
    if repo is None:
        raise Invalid(repo=_("There is no such repo."))
    sources = new.sources or []
    _require_distinct(sources)
    _require_tls_for_logins(sources)
    return Binding(
        repo=repo,
        repo_id=repo.id,
        path=_path_within(repo, new.path),
        namespaces=new.namespaces,
        kinds=new.kinds and list(dict.fromkeys(_kind_name(cluster, typed) for typed in new.kinds)),
        delivery=new.delivery or Delivery.DIRECT,
        entries=_entries(repo, new.entries or []),
        helm=new.helm,
        sources=[source.model_dump() for source in sources],
    )


def bind(actor: User | None, cluster: Cluster, new: NewBinding) -> Binding:
    wanted, binding = draft(cluster, new), cluster.binding
    changed = [name for name in FIELDS if binding and getattr(binding, name) != getattr(wanted, name)]
    if binding is None:
        cluster.binding = binding = wanted
        audit.record(actor, "binding.created", cluster.name, **binding.audit_details())
    elif changed:  # saving it as it is makes no plan stale
        before = binding.audit_details()
        for name in [*changed, "repo"]:
            setattr(binding, name, getattr(wanted, name))
        binding.version = new_version()
        audit.record(actor, "binding.changed", cluster.name, **binding.audit_details(), changed=changed, before=before)
    for chart in filter(None, (source.chart for source in new.sources or ())):
        chart_logins.change(actor, binding.repo, chart.repository, chart.credential())
    session.commit()
    return binding


def unbind(actor: User, cluster: Cluster) -> None:
    if cluster.binding:
        audit.record(actor, "binding.removed", cluster.name, **cluster.binding.audit_details())
        cluster.binding = None
    session.commit()


def sources_within(binding: Binding, granted: list[str] | None) -> list[dict[str, Any]]:
    """Return the masked sources, or for a narrowed grant those that are stated to be in its namespaces."""
    sources = binding.masked_sources()
    if granted is None:
        return sources
    return [{**source, "extra_values": {}} for source in sources if source["namespace"] in granted]


def _path_within(repo: Repo, path: str | None) -> str | None:
    if path is None or path == ".":
        return None
    if not lies_within(path, repo.scope):
        example = f"{repo.scope}/{path.rpartition('/')[2]}"
        sentence = _(
            "This lies outside the repo's scope, %(scope)s. Give the path from the repo's top, such as %(example)s.",
            scope=repo.scope,
            example=example,
        )
        raise Invalid(path=sentence)
    return path


def _kind_name(cluster: Cluster, typed: str) -> str:
    """Return a kind's proper name. A stored one is not looked up, so that editing works while the cluster is down."""
    if cluster.binding and typed in (cluster.binding.kinds or ()):
        return typed
    with explained():
        try:
            kind = connect(cluster).find_kind(typed)
        except UnknownKind as error:
            raise Invalid(kinds=say(error.message)) from None
    return kind.full_name if "." in typed else kind.kind


def _entries(repo: Repo, entries: list[EntryInput]) -> list[dict[str, Any]]:
    """Return the entries as they are stored. They may lie outside the scope, since that limits only what is written."""
    stored: list[dict[str, Any]] = []
    for number, entry in enumerate(entries):
        if entry.repo not in (None, repo.id):
            raise Invalid(**{f"entries.{number}.repo": _("An entry must lie in the bound repo.")})
        if entry.model_dump() in stored:
            raise Invalid(**{f"entries.{number}.path": _("This entry is listed twice. Remove one.")})
        stored.append(entry.model_dump())
    return stored


def _require_distinct(sources: list[SourceInput]) -> None:
    seen = set()
    for number, source in enumerate(sources):
        key = source.path, source.release, source.namespace if source.release else None
        if key in seen:
            sentence = _("%(path)s is listed twice. Give each release of a chart its own name.", path=source.path)
            raise Invalid(**{f"sources.{number}.release": sentence})
        seen.add(key)


def _require_tls_for_logins(sources: list[SourceInput]) -> None:
    for number, chart in enumerate(source.chart for source in sources):
        if chart:
            chart_logins.require_tls(f"sources.{number}.chart.repository", chart.repository, chart.credential())

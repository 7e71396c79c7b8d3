"""Binding a cluster to a repo, which moves custody of the cluster's writes there."""

from typing import Any

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.cluster import UnknownKind
from app.clusters.connection import connect, explained
from app.clusters.forms import NewBinding
from app.clusters.models import Binding, Cluster, Delivery, is_unencrypted, lies_within, new_version
from app.clusters.source_forms import Source
from app.clusters.wording import say
from app.kube import MASK
from app.platform import audit
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Forbidden, Invalid
from app.repos.models import Repo

FIELDS = ("repo_id", "path", "namespaces", "kinds", "delivery", "sources", "credentials")


def draft(cluster: Cluster, new: NewBinding) -> Binding:
    """The binding that `new` describes, checked but not stored."""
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
        sources=[source.model_dump() for source in sources],
        credentials=_credentials(sources, cluster.binding.credentials if cluster.binding else {}),
    )


def bind(actor: User | None, cluster: Cluster, new: NewBinding) -> Binding:
    wanted, binding = draft(cluster, new), cluster.binding
    changed = [name for name in FIELDS if binding and getattr(binding, name) != getattr(wanted, name)]
    if binding is None:
        cluster.binding = binding = wanted
        audit.record(actor, "binding.created", cluster.name, **_described(binding))
    elif changed:  # saving it as it is makes no plan stale
        before = _described(binding)
        for name in [*changed, "repo"]:
            setattr(binding, name, getattr(wanted, name))
        binding.version = new_version()
        audit.record(actor, "binding.changed", cluster.name, **_described(binding), changed=changed, before=before)
    session.commit()
    return binding


def unbind(actor: User, cluster: Cluster) -> None:
    detach(actor, cluster)
    session.commit()


def detach(actor: User, cluster: Cluster) -> None:
    """Joins the caller's transaction."""
    if cluster.binding:
        audit.record(actor, "binding.removed", cluster.name, **_described(cluster.binding))
        cluster.binding = None


def masked_sources(binding: Binding) -> list[dict[str, Any]]:
    """For everyone but admins, since extra values may feed a Secret."""
    return [{**source, "extra_values": dict.fromkeys(source["extra_values"], MASK)} for source in binding.sources]


def sources_within(binding: Binding, granted: list[str] | None) -> list[dict[str, Any]]:
    """Return the masked sources, or for a narrowed grant those that are stated to be in its namespaces."""
    sources = masked_sources(binding)
    if granted is None:
        return sources
    return [{**source, "extra_values": {}} for source in sources if source["namespace"] in granted]


def _described(binding: Binding) -> dict[str, Any]:
    plain = {name: getattr(binding, name) for name in ("path", "namespaces", "kinds", "delivery")}
    return {"repo": binding.repo.name, **plain, "sources": masked_sources(binding)}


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
    """A name that is already stored is not looked up, so that a binding can be edited while its cluster is down."""
    if cluster.binding and typed in (cluster.binding.kinds or ()):
        return typed
    with explained():
        try:
            kind = connect(cluster).find_kind(typed)
        except UnknownKind as error:
            raise Invalid(kinds=say(error.message)) from None
    return kind.full_name if "." in typed else kind.kind


def _require_distinct(sources: list[Source]) -> None:
    seen = set()
    for number, source in enumerate(sources):
        key = source.path, source.release, source.namespace if source.release else None
        if key in seen:
            sentence = _("%(path)s is listed twice. Give each release of a chart its own name.", path=source.path)
            raise Invalid(**{f"sources.{number}.release": sentence})
        seen.add(key)


def _require_tls_for_logins(sources: list[Source]) -> None:
    for number, chart in enumerate(source.chart for source in sources):
        if chart and (chart.username or chart.password) and is_unencrypted(chart.repository):
            sentence = _("Plain http would send the login unencrypted. Use the https or oci address.")
            raise Invalid(**{f"sources.{number}.chart.repository": sentence})


def _credentials(sources: list[Source], stored: dict[str, Any]) -> dict[str, Any]:
    """Kept by address, so that a stored password is never sent to a repository that it was not given for."""
    charts = [source.chart for source in sources if source.chart]
    merged = {chart.repository: dict(stored.get(chart.repository, {})) for chart in charts}
    for chart in charts:
        merged[chart.repository] |= chart.credential()
    return {repository: parts for repository, parts in merged.items() if any(parts.values())}

"""Binds a cluster to a repo, and unbinds it."""

from collections.abc import Mapping, Sequence
from typing import Any

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.cluster import UnknownKind
from app.bindings.forms import EntryInput, NewBinding, OtherRepoInput, SourceInput
from app.bindings.models import PLAIN_FIELDS, Binding, Delivery, OtherRepo, lies_within
from app.bindings.wording import say
from app.clusters.connection import connect, explained
from app.clusters.models import Cluster, new_version
from app.platform import audit
from app.platform.db import session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Forbidden, Invalid
from app.repos import chart_logins
from app.repos import service as repos
from app.repos.models import Repo


def draft(cluster: Cluster, new: NewBinding) -> Binding:
    """Return the binding that `new` describes, checked but not stored."""
    if not gitops_licensed():
        raise Forbidden(_("GitOps mode is not licensed on this server, so bindings cannot be made or changed."))
    parts = _parts(new)
    sources = new.sources or []
    _require_tls_for_logins(sources)
    binding = restored(
        parts[0]
        | {
            "namespaces": new.namespaces,
            "kinds": new.kinds and list(dict.fromkeys(_kind_name(cluster, typed) for typed in new.kinds)),
            "entries": _placed("entries", new.entries or [], parts),
            "helm": new.helm,
            "sources": _placed("sources", sources, parts),
            "other_repos": sorted(parts[1:], key=lambda part: part["repo"]),
        }
    )
    _require_distinct(binding)
    return binding


def restored(stated: Mapping[str, Any]) -> Binding:
    """Return a binding that is not stored, for another's `stated`. Raises `NotFound` if a repo has been deleted."""

    def with_repo(part: Mapping[str, Any]) -> dict[str, Any]:
        return {**part, "repo": repos.get(part["repo"]), "repo_id": part["repo"]}

    others = [OtherRepo(**with_repo(other)) for other in stated["other_repos"]]
    return Binding(**with_repo(stated) | {"other_repos": others})


def bind(actor: User | None, cluster: Cluster, new: NewBinding) -> Binding:
    wanted, binding = draft(cluster, new), cluster.binding
    if binding is None:
        cluster.binding = binding = wanted
        audit.record(actor, "binding.created", cluster.name, **binding.audit_details())
    elif binding.stated != wanted.stated:  # saving it as it is makes no plan stale
        changed = [name for name, value in wanted.stated.items() if value != binding.stated[name]]
        before = binding.audit_details()
        for name in (*PLAIN_FIELDS, "repo", "repo_id"):
            setattr(binding, name, getattr(wanted, name))
        binding.other_repos = [_updated(binding, other) for other in wanted.other_repos]
        binding.version = new_version()
        audit.record(actor, "binding.changed", cluster.name, **binding.audit_details(), changed=changed, before=before)
    for source in new.sources or ():
        if chart := source.chart:
            repo = (binding.part_in(source.repo) or binding).repo
            chart_logins.change(actor, repo, chart.repository, chart.credential())
    session.commit()
    return binding


def _updated(binding: Binding, wanted: OtherRepo) -> OtherRepo:
    """Return the binding's own row for that repo, or a new one, with the wanted settings."""
    known = (other for other in binding.other_repos if other.repo_id == wanted.repo_id)
    row = next(known, None) or OtherRepo(repo=wanted.repo, repo_id=wanted.repo_id)
    row.path, row.delivery = wanted.path, wanted.delivery
    return row


def copy_of(origin: Cluster, entries: list[EntryInput]) -> NewBinding:
    """Return that cluster's binding with other entries."""
    if origin.binding is None:
        raise Invalid(cluster=_("This cluster is not bound to a repo."))
    return NewBinding.parse(origin.binding.stated).model_copy(update={"entries": entries})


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


def _parts(new: NewBinding) -> list[dict[str, Any]]:
    """Return each repo's id, path and delivery, the first repo's first."""
    given: dict[str, NewBinding | OtherRepoInput] = {"": new}
    given |= {f"other_repos.{number}.": other for number, other in enumerate(new.other_repos or ())}
    parts, taken = [], set()
    for prefix, part in given.items():
        if (repo := session.get(Repo, part.repo)) is None:
            raise Invalid(**{f"{prefix}repo": _("There is no such repo.")})
        if (repo.place, repo.branch) in taken:
            sentence = _("The binding has this branch of this remote already. List it once, with a wider path.")
            raise Invalid(**{f"{prefix}repo": sentence})
        taken.add((repo.place, repo.branch))
        path = _path_within(repo, part.path, f"{prefix}path")
        parts.append({"repo": repo.id, "path": path, "delivery": part.delivery or Delivery.DIRECT})
    return parts


def _path_within(repo: Repo, path: str | None, field: str) -> str | None:
    if path is None or path == ".":
        return None
    if not lies_within(path, repo.scope):
        example = f"{repo.scope}/{path.rpartition('/')[2]}"
        sentence = _(
            "This lies outside the repo's scope, %(scope)s. Give the path from the repo's root, such as %(example)s.",
            scope=repo.scope,
            example=example,
        )
        raise Invalid(**{field: sentence})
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


def _placed(name: str, rows: Sequence[EntryInput | SourceInput], parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return entries or sources as they are stored. They may lie outside the scope, which limits only the writing."""
    first, *others = (part["repo"] for part in parts)
    for number, row in enumerate(rows):
        if row.repo not in (None, first, *others):
            raise Invalid(**{f"{name}.{number}.repo": _("Choose one of the binding's repos, or add this one to them.")})
    return [row.model_dump(exclude=None if row.repo in others else {"repo"}) for row in rows]


def _require_distinct(binding: Binding) -> None:
    for number, entry in enumerate(binding.entries):
        if entry in binding.entries[:number]:
            raise Invalid(**{f"entries.{number}.path": _("This entry is listed twice. Remove one.")})
    seen = set()
    for number, source in enumerate(binding.sources):
        key = source.get("repo"), source["path"], source["release"], source["release"] and source["namespace"]
        if key in seen:
            sentence = _("%(path)s is listed twice. Give each release of a chart its own name.", path=source["path"])
            raise Invalid(**{f"sources.{number}.release": sentence})
        seen.add(key)


def _require_tls_for_logins(sources: list[SourceInput]) -> None:
    for number, chart in enumerate(source.chart for source in sources):
        if chart:
            chart_logins.require_tls(f"sources.{number}.chart.repository", chart.repository, chart.credential())

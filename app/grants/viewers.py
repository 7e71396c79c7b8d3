"""Decides how much of a repo someone may see, and hides the rest in messages."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import select

from app.accounts.models import Role, User
from app.clusters import grants
from app.clusters.grants import Grant
from app.clusters.models import Cluster
from app.grants.disclosure import OPEN_CODES, OPEN_PARAMETERS, SAID_INSTEAD
from app.messages import Message, Wording
from app.platform.db import session
from app.repos.models import Repo

HIDDEN = "[…]"
OUTSIDE_GRANT = "outside_grant"  # the key of the sentence that explains it


@dataclass(frozen=True)
class Viewer:
    """Someone who looks at one cluster's cards or drift. By default they may see nothing."""

    namespaces: Collection[str] | None = ()  # None: all
    sees_whole_repo: bool = False
    known: frozenset[tuple[str, str]] = frozenset()  # parameters, by name and value, that they can see elsewhere

    def knowing(self, **values: Collection[str]) -> "Viewer":
        return replace(self, known=self.known | {(name, value) for name in values for value in values[name]})

    def may_read(self, namespace: str) -> bool:
        return self.namespaces is None or namespace in self.namespaces

    def redact(self, message: Message, wording: Wording, also: Collection[str] = ()) -> Message:
        """Return the message without what may lie outside the grant, and without the parameters named in `also`."""
        if self.sees_whole_repo:
            return message
        keys = [SAID_INSTEAD.get(key, key) for key in message.key.split("/")]
        params, is_incomplete = {}, False
        for name, value in message.params.items():
            users = [key for key in keys if f"%({name})" in wording[key]]
            is_open = users and all(self._is_open(key, name, message) for key in users)
            if name not in also and (is_open or self._knows(name, value)):
                params[name] = value
            elif users:
                params[name], is_incomplete = HIDDEN, True
        return Message("/".join([*keys, OUTSIDE_GRANT] if is_incomplete else keys), params)

    def _is_open(self, key: str, name: str, message: Message) -> bool:
        if key.partition(".")[0] in OPEN_CODES:
            return True
        is_elsewhere = "object" in message.params and not self._knows("object", message.params["object"])
        # A target is written with its namespace only where the referrer is in another.
        is_referrer_elsewhere = key == "dangling_reference" and "/" in message.params["target"]
        return name in OPEN_PARAMETERS.get(key, ()) and not is_elsewhere and not is_referrer_elsewhere

    def _knows(self, name: str, value: str) -> bool:
        if name == "object":  # "Kind namespace/name", or "Kind name" for a cluster-scoped one
            namespace, slash, _name = value.partition(" ")[2].partition("/")
            return self.may_read(namespace if slash else "")
        return (name, value) in self.known


UNRESTRICTED = Viewer(None, sees_whole_repo=True)


@dataclass
class Viewers:
    """Makes one user's Viewer for any cluster, with the same few queries however many are asked for."""

    user: User

    def of(self, cluster: Cluster, repo_id: int | None) -> Viewer:
        """Return the user's Viewer for a cluster and its repo.

        The whole repo shows only with a grant for all namespaces of every cluster that is bound to it. That must
        hold for each repo of the cluster's binding too, since one render may read several.
        """
        if self.user.role is not Role.OPERATOR or self._is_granted_everything:
            return UNRESTRICTED
        namespaces = self._namespaces(cluster)
        partly_seen = (each.binding for each in self._clusters if self._namespaces(each) is not None)
        shared = {repo.place for binding in partly_seen if binding for repo in binding.repos}
        read = {self._places.get(repo_id), *(repo.place for repo in (cluster.binding.repos if cluster.binding else ()))}
        viewer = Viewer(namespaces, namespaces is None and shared.isdisjoint(read))
        return viewer.knowing(cluster=[each.name for each in self._clusters if self._namespaces(each) != []])

    def _namespaces(self, cluster: Cluster) -> list[str] | None:
        return grants.namespaces_in(self._grants, cluster)

    @property
    def _is_granted_everything(self) -> bool:
        return any(grant.cluster_id is None and grant.namespaces is None for grant in self._grants)

    @cached_property
    def _grants(self) -> list[Grant]:
        return grants.of_user(self.user)

    @cached_property
    def _clusters(self) -> list[Cluster]:
        return list(session.scalars(select(Cluster).filter_by(removed_at=None)))

    @cached_property
    def _places(self) -> dict[int | None, tuple[str, str]]:
        return {repo.id: repo.place for repo in session.scalars(select(Repo))}

"""Other clusters whose bindings read a file that an operation edits: their reconcilers will take the edit too."""

from contextlib import suppress

from sqlalchemy import select

from app.bindings.models import Binding
from app.bindings.tools import last_scope, tools_for
from app.clusters.models import Cluster
from app.engine.stage import Source
from app.engine.survey import survey
from app.engine.tree import Tree
from app.messages import Failure, Message, message
from app.operations.models import Operation
from app.platform.db import session
from app.repos.models import Repo


def notes(operation: Operation, binding: Binding, tree: Tree, files: list[str]) -> list[Message]:
    others = select(Cluster).join(Binding).join(Repo).where(Repo.branch == binding.repo.branch)
    found = []
    for cluster in session.scalars(others.where(Cluster.id != operation.cluster_id)) if files else ():
        theirs = cluster.binding
        if theirs and _same_remote(theirs.repo, binding.repo) and (read := _read_by(cluster, theirs, tree, files)):
            found.append(message("other_binding", cluster=cluster.name, file=read[0]))
    return found


def _same_remote(a: Repo, b: Repo) -> bool:
    """Also where one record uses SSH and the other HTTPS."""
    places = {(repo.address.host, repo.address.path.lower()) for repo in (a, b)}
    return len(places) == 1


def _read_by(cluster: Cluster, binding: Binding, tree: Tree, files: list[str]) -> list[str]:
    with_new_files = tree.edited({file: b"" for file in files if file not in tree.blobs})
    with suppress(Failure):
        readers = survey(with_new_files, last_scope(cluster, binding), tools_for(binding)).graph.readers
        return [file for file in files if any(_is_reached(source, file) for source in readers.get(file, ()))]
    return []


def _is_reached(source: Source, file: str) -> bool:
    return not source.excluded and not source.pinned and file not in source.incidental

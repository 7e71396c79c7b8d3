"""Other clusters whose bindings read a file that an operation edits: their reconcilers will take the edit too."""

from contextlib import suppress

from sqlalchemy import select

from app.bindings.checkouts import Checkouts
from app.bindings.models import Binding, OtherRepo
from app.bindings.tools import tools_for
from app.clusters.models import Cluster
from app.engine import mounts
from app.engine.stage import Source
from app.engine.survey import survey
from app.engine.tree import Tree
from app.messages import Failure, Message, message
from app.operations.models import Operation
from app.platform.db import session
from app.repos.models import Repo
from app.repos.service import records_of_remote


def notes(operation: Operation, repo: Repo, tree: Tree, files: list[str]) -> list[Message]:
    if not files:
        return []
    records, found = records_of_remote(repo.id), []
    reads_it = Binding.repo_id.in_(records) | Binding.other_repos.any(OtherRepo.repo_id.in_(records))
    for cluster in session.scalars(select(Cluster).join(Binding).where(reads_it, Cluster.id != operation.cluster_id)):
        if cluster.binding and (read := _read_by(cluster, cluster.binding, records, tree, files)):
            found.append(message("other_binding", cluster=cluster.name, file=read[0]))
    return found


def _read_by(cluster: Cluster, binding: Binding, records: list[int], tree: Tree, files: list[str]) -> list[str]:
    mount, part = next((mount, part) for mount, part in binding.mounts.items() if part.repo_id in records)
    checkouts = Checkouts.at_hand(binding, but=part.repo_id)
    whole = checkouts.tree({mount: tree.edited({file: b"" for file in files if file not in tree.blobs})})
    with suppress(Failure):
        readers = survey(whole, checkouts.last_scope(cluster), tools_for(binding)).graph.readers
        paths = {file: mounts.outside(mount, file) for file in files}
        return [file for file, path in paths.items() if any(_is_reached(one, path) for one in readers.get(path, ()))]
    return []


def _is_reached(source: Source, file: str) -> bool:
    return not source.excluded and not source.pinned and file not in source.incidental

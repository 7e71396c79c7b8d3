"""Where a new object belongs: beside its nearest relative, in a file that is named as the others are."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from app.engine import naming
from app.engine.stage import Arrival, Declared
from app.engine.workspace import Workspace, folder_of, is_under, joined
from app.kube import Identity, Obj

_MODELS = 40  # so many of the nearest neighbours show the convention
_APP_LABELS = ("app", "app.kubernetes.io/name", "app.kubernetes.io/instance")


class Affinity(NamedTuple):
    namespace: int  # 2 for the same one; 1 where one of the two is that Namespace itself, or both are Namespaces
    name: int  # the length of the shorter name, where the longer one starts with it
    app: bool
    kind: bool


class NewFile(NamedTuple):
    file: str  # does not exist yet
    like: str | None  # the file whose style to follow
    advised: bool = False  # the model chose that neighbour, which the card must say


def affinity(identity: Identity, obj: Obj, neighbour: Declared) -> Affinity:
    other = neighbour.identity
    short, long = sorted((identity.name, other.name), key=len)
    namespaces = [identity.kind, other.kind].count("Namespace")
    is_together = naming.namespace_of(other) == naming.namespace_of(identity)
    return Affinity(
        2 if is_together and other.kind != "Namespace" else int(is_together or namespaces == 2),
        len(short) if f"{long}-".startswith(f"{short}-") and namespaces != 1 else 0,
        any((app := _label(obj, key)) and app == _label(neighbour.obj, key) for key in _APP_LABELS),
        other.kind == identity.kind,
    )


def collecting_file(arrival: Arrival) -> str | None:
    """Returns the file that holds several Namespaces and nothing else, for one more."""
    kinds: dict[str, list[str]] = {}
    for neighbour in arrival.neighbours if arrival.identity.kind == "Namespace" else ():
        kinds.setdefault(neighbour.file, []).append(neighbour.identity.kind)
    files = (file for file, held in kinds.items() if len(held) > 1 and set(held) == {"Namespace"})
    return max((file for file in files if not file.endswith(".json")), key=lambda file: len(kinds[file]), default=None)


def new_file(workspace: Workspace, arrival: Arrival, fallback_folder: str, within: str = "") -> NewFile:
    """Returns the file for a new object, named and placed like its neighbours.

    The neighbours must be objects from manifests in scope, in folders that the new file may join.

    The folder may be new, where the repo has one for each namespace, kind or app. It lies in `within`.
    """
    ranked = sorted(arrival.neighbours, key=lambda n: affinity(arrival.identity, arrival.obj, n), reverse=True)
    used, plain = (*workspace.tree.blobs, *arrival.taken), naming.plain_stem(arrival.identity)
    if not ranked:
        return NewFile(free_path(used, fallback_folder, [], plain, ".yaml"), None)
    advised = _advised(workspace, arrival, ranked)
    nearest = advised or _nearest(arrival, ranked)
    folder = folder_of(nearest.file) if advised else _folder(workspace, arrival, nearest)
    folder = folder if is_under(folder, within) else fallback_folder
    beside = [neighbour for neighbour in ranked if folder_of(neighbour.file) == folder]
    stems = naming.stems_for(arrival.identity, beside[:_MODELS]) if beside else []
    stems = stems or naming.stems_for(arrival.identity, ranked[:_MODELS])
    like = (beside or [nearest])[0].file
    return NewFile(free_path(used, folder, stems[:1], plain, "." + like.rpartition(".")[2]), like, bool(advised))


def free_path(used: Iterable[str], folder: str, stems: Iterable[str], fallback: str, suffix: str) -> str:
    """Returns an unused path with the first free stem, else a numbered one.

    Case is ignored, as some file systems do.
    """
    lowered = {path.lower() for path in used}
    numbered = (f"{fallback}-{number}" for number in itertools.count(2))
    paths = (joined(folder, stem + suffix) for stem in itertools.chain(stems, [fallback], numbered))
    return next(path for path in paths if path.lower() not in lowered and naming.stem_of(path) != "kustomization")


def _label(obj: Obj, key: str) -> object:
    labels = obj["metadata"].get("labels")
    return labels.get(key) if isinstance(labels, dict) else None


def _advised(workspace: Workspace, arrival: Arrival, ranked: Sequence[Declared]) -> Declared | None:
    """Returns the neighbour that the model picks where several folders are equally near."""
    if workspace.tools.adviser is None:
        return None
    best = affinity(arrival.identity, arrival.obj, ranked[0])
    tied = {n.file: n for n in ranked if affinity(arrival.identity, arrival.obj, n) == best}
    follows_a_habit = _folder(workspace, arrival, ranked[0]) != folder_of(ranked[0].file)
    if follows_a_habit or len({folder_of(file) for file in tied}) < 2:
        return None
    return tied.get(workspace.tools.adviser("new_object", arrival.identity, sorted(tied)) or "")


def _nearest(arrival: Arrival, ranked: Sequence[Declared]) -> Declared:
    """Returns the neighbour beside which a new object goes.

    A folder that is kept for this kind alone beats a relative's folder that has none of the kind.
    """
    kind, kinds = arrival.identity.kind, dict[str, list[str]]()
    for neighbour in ranked:
        kinds.setdefault(folder_of(neighbour.file), []).append(neighbour.identity.kind)
    if kind in kinds[folder_of(ranked[0].file)]:
        return ranked[0]
    kept = {folder for folder, held in kinds.items() if len(held) > 1 and set(held) == {kind}}
    near = (n for n in ranked if n.identity.namespace == ranked[0].identity.namespace)
    return next((neighbour for neighbour in near if folder_of(neighbour.file) in kept), ranked[0])


def _folder(workspace: Workspace, arrival: Arrival, nearest: Declared) -> str:
    """Returns the nearest neighbour's folder, with its namespace, kind or name replaced by the new object's."""
    steps = folder_of(nearest.file).split("/")
    own, new = naming.words_for(nearest.identity), naming.words_for(arrival.identity)
    related = affinity(arrival.identity, arrival.obj, nearest)
    parts = sorted(
        (part for part in own if part != "name" or not (related.name or related.app)), key="namespace".__ne__
    )
    top = workspace.top_of(nearest.file)
    for depth in range(0 if top == "." else top.count("/") + 1, len(steps)):
        fitting = (part for part in parts if steps[depth] in own[part] and _is_habit(arrival.neighbours, depth, part))
        if (part := next(fitting, None)) and steps[depth] not in new[part]:
            steps[depth] = new[part][0]
    return "/".join(steps)


def _is_habit(neighbours: Sequence[Declared], depth: int, part: str) -> bool:
    """Returns whether at least two folders at this depth, and most of them, are named after that part of what they
    hold.
    """
    named: dict[str, bool] = {}
    for neighbour in neighbours:
        for step in neighbour.file.split("/")[:-1][depth : depth + 1]:
            named[step] = named.get(step) or step in naming.words_for(neighbour.identity)[part]
    return sum(named.values()) >= 2 and sum(named.values()) * 2 > len(named)

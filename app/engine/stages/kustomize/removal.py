"""Takes entries out, and with them whatever held nothing else: a list, a document, a file, the entry that names it."""

from collections import Counter
from collections.abc import Iterable

from app.engine.draft import Draft
from app.engine.stages.kustomize.kustomization import is_kustomization
from app.engine.stages.kustomize.spot import Address, Spot


def remove_all(draft: Draft, spots: Iterable[Spot], growing: Spot | None = None) -> None:
    """Removes the spots, and what they leave empty.

    The spots must come from one reading of the files. `growing` is a list that has gained a last item since.
    """
    going = {spot.address: spot for spot in spots}
    kept = growing.address if growing is not None else None
    while more := {s.address: s for s in _left_empty(going) if s.address not in going and s.address != kept}:
        going |= more
    outermost = [address for address in going if not any(address[:end] in going for end in range(len(address)))]
    for address in sorted(outermost, key=lambda steps: [(isinstance(s, int), s) for s in steps], reverse=True):
        _remove(draft, going[address])


def _left_empty(going: dict[Address, Spot]) -> Iterable[Spot]:
    counts = Counter(address[:-1] for address in going)
    for spot in going.values():
        if (parent := spot.parent) is None:
            yield from () if spot.origin is None else (spot.origin,)
        elif isinstance(spot.step, int) and counts[parent.address] == len(list(parent)):
            yield parent
        elif spot.step in ("items", "targets", "paths", "replacements", "replicas") and not is_kustomization(parent):
            yield from (parent,) if isinstance(spot.value, list) and _is_holder(spot) else ()


def _is_holder(items: Spot) -> bool:
    """Returns whether this list is the point of the map that it lies in, and no mere field of an object."""
    holder = items.parent.mapping if items.parent is not None else {}
    return "source" in holder or holder.get("apiVersion") == "builtin" or str(holder.get("kind")).endswith("List")


def _remove(draft: Draft, spot: Spot) -> None:
    if spot.parent is None:
        draft.delete(spot.file)
    elif not is_kustomization(spot.parent):
        spot.remove(draft)
    elif str(spot.step).lower() in ("resources", "bases"):
        spot.set(draft, [])
    else:
        _keep_building(draft, spot.parent, spot)
        spot.remove(draft)


def _keep_building(draft: Draft, kustomization: Spot, going: Spot) -> None:
    """Adds an empty `resources` to a kustomization that would say nothing, which kustomize refuses."""
    left = draft.documents(going.file)[kustomization.path[0]]
    if all(value is None or key in ("apiVersion", "kind", going.step) for key, value in left.items()):
        kustomization["resources"].set(draft, [])

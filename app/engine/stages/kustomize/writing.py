"""Ways to make a manifest, a patch or one of a patch's operations say a field's new value."""

from dataclasses import replace

from app.engine.draft import Draft
from app.engine.stages.kustomize import paths
from app.engine.stages.kustomize.spelling import keeping_lines
from app.engine.stages.kustomize.spot import Spot
from app.kube import ABSENT, FieldChange, applied, value_at


def write_within(spot: Spot, rest: paths.Path, draft: Draft, field: FieldChange) -> None:
    if isinstance(written := value_at(spot.value, rest), str) and isinstance(field.new, str):
        spot.reach(rest)[0].set(draft, keeping_lines(written, field.old, field.new))
    elif any(isinstance(step, int) for step in rest):
        spot.reach(rest)[0].set(draft, field.new)
    else:
        spot.set(draft, applied({"": spot.value}, [replace(field, path=("", *rest))]).get("", {}))


def replace_or_remove(operation: Spot, draft: Draft, field: FieldChange) -> None:
    if field.new is ABSENT:
        operation.set(draft, {"op": "remove", "path": operation["path"].value})
    else:
        write_within(operation["value"], (), draft, field)


def add_instead(operation: Spot, draft: Draft, field: FieldChange) -> None:
    operation.set(draft, operation.mapping | {"op": "replace", "value": field.new})


def write_nothing(draft: Draft, field: FieldChange) -> None:
    """A replacement is changed at its source."""


def with_emptied(spot: Spot, top: Spot) -> Spot:
    """The field, or the outermost part below `top` that holds nothing else."""
    while spot.parent is not None and spot.parent.address != top.address and len(spot.parent.value) == 1:
        spot = spot.parent
    return spot

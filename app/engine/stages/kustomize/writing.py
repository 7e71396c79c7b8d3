"""Ways to make a manifest, a patch or one of a patch's operations say a field's new value."""

from dataclasses import replace

from app.engine.draft import Draft
from app.engine.stages.kustomize import paths
from app.engine.stages.kustomize.spelling import keeping_vars
from app.engine.stages.kustomize.spot import Spot
from app.kube import ABSENT, FieldChange, applied


def write_within(spot: Spot, rest: paths.Path, draft: Draft, field: FieldChange) -> None:
    if any(isinstance(step, int) for step in rest):
        target, new = spot.reach(rest)[0], field.new
    else:
        target, new = spot, applied({"": spot.value}, [replace(field, path=("", *rest))]).get("", {})
    target.set(draft, keeping_vars(target.value, new, field))


def replace_or_remove(operation: Spot, draft: Draft, field: FieldChange) -> None:
    if field.new is ABSENT:
        operation.set(draft, {"op": "remove", "path": operation["path"].value})
    else:
        write_within(operation["value"], (), draft, field)


def add_instead(operation: Spot, draft: Draft, field: FieldChange) -> None:
    operation.set(draft, operation.mapping | {"op": "replace", "value": field.new})


def write_nothing(draft: Draft, field: FieldChange) -> None:
    """Does nothing, since a replacement is changed at its source."""


def with_emptied(spot: Spot, top: Spot) -> Spot:
    """Returns the field, or the outermost part below `top` that holds nothing else."""
    while spot.parent is not None and spot.parent.address != top.address and len(spot.parent.value) == 1:
        spot = spot.parent
    return spot

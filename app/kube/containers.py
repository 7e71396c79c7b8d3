"""Finds a workload's containers, wherever its kind keeps the pod template."""

from app.kube.identity import Obj
from app.kube.paths import value_at

_POD_SPECS = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"), ("spec",))


def containers(obj: Obj) -> dict[str, Obj]:
    """Return the object's containers and init containers by name. They are the object's own, and not copies."""
    lists = (value_at(obj, (*spec, part)) for spec in _POD_SPECS for part in ("containers", "initContainers"))
    found = (item for items in lists if isinstance(items, list) for item in items)
    return {item["name"]: item for item in found if isinstance(item, dict) and "name" in item}

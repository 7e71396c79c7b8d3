"""Kubernetes objects as plain data: their identity, when two are the same, and what a change consists of."""

from app.kube.apply import applied
from app.kube.change import Change, FieldChange, diff, differences
from app.kube.equality import same
from app.kube.identity import Identity, Obj, controller_of, without_bookkeeping
from app.kube.masking import MASK, is_secret, masked, masked_pair
from app.kube.patch import merge_patch, patched
from app.kube.paths import ABSENT, FieldPath, Key, keys_of, located, nodes, show_path, value_at
from app.kube.reading import objects_in, read_objects
from app.kube.schema import BUILT_IN, Schema

__all__ = [
    "ABSENT",
    "BUILT_IN",
    "MASK",
    "Change",
    "FieldChange",
    "FieldPath",
    "Identity",
    "Key",
    "Obj",
    "Schema",
    "applied",
    "controller_of",
    "diff",
    "differences",
    "is_secret",
    "keys_of",
    "located",
    "masked",
    "masked_pair",
    "merge_patch",
    "nodes",
    "objects_in",
    "patched",
    "read_objects",
    "same",
    "show_path",
    "value_at",
    "without_bookkeeping",
]

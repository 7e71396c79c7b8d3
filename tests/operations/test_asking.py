import pytest

from app.kube import Schema
from app.messages import Failure
from app.operations.plan.requests import asked_for


def copy_out_of(held):
    policy = {"apiVersion": "example.com/v1", "kind": "Policy", "metadata": {"name": "a"}, "spec": {"object": held}}
    patch = [{"op": "copy", "from": "/spec/object/data/key", "path": "/spec/note"}]
    return asked_for(policy, [{"verb": "update", "patch": patch, "patch_type": "json"}], Schema())


def test_a_patch_may_not_copy_a_value_out_of_a_wrapped_secret():
    held = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"key": "aGlkZGVu"}}
    assert copy_out_of(held)["spec"]["note"] == "aGlkZGVu"
    with pytest.raises(Failure, match="reads_secret"):
        copy_out_of(held | {"kind": "Secret"})

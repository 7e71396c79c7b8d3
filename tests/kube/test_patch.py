import pytest

from app.engine.wording import say
from app.kube import merge_patch, patched
from app.messages import Failure
from tests.support.engine import obj
from tests.support.manifests import WEB, in_container, manifest


def container_after(patch, patch_type="strategic"):
    return patched(obj(WEB), patch, patch_type)["spec"]["template"]["spec"]["containers"][0]


def names(items):
    return [item["name"] for item in items]


def test_a_new_keyed_item_is_appended_and_a_list_without_keys_replaced():
    container = container_after(in_container(env=[{"name": "NEW"}, {"name": "LEVEL", "value": "x"}], args=["--c"]))
    assert names(container["env"]) == ["LEVEL", "REGION", "NEW"]
    assert (container["env"][0]["value"], container["args"], container["image"]) == ("x", ["--c"], "example.com/web:1")


def test_directives():
    assert names(container_after(in_container(env=[{"name": "LEVEL", "$patch": "delete"}]))["env"]) == ["REGION"]
    assert names(container_after(in_container(env=[{"name": "X"}, {"$patch": "replace"}]))["env"]) == ["X"]
    assert container_after(in_container(resources={"$patch": "replace", "a": 1}))["resources"] == {"a": 1}
    assert container_after(in_container(resources={"$retainKeys": ["a"], "a": 1}))["resources"] == {"a": 1}
    assert "resources" not in container_after(in_container(resources=None))


def test_a_merge_patch_replaces_lists():
    assert container_after(in_container(image="x"), "merge") == {"name": "web", "image": "x"}


def test_merge_patch_leads_from_one_object_to_the_other():
    after = patched(obj(WEB), {"spec": {"replicas": None, "paused": True}})
    assert merge_patch(obj(WEB), after) == {"spec": {"replicas": None, "paused": True}}
    assert patched(obj(WEB), merge_patch(obj(WEB), after), "merge") == after


@pytest.mark.parametrize(
    ("patch", "patch_type", "words"),
    [
        ({}, "yaml", "not a type of patch"),
        ({}, "json", "list of operations"),
        ([], "merge", "map of fields"),
        ({"metadata": None}, "merge", "leaves no object"),
        ({"spec": {"$patch": "drop"}}, "strategic", "$patch: drop"),
        ({"spec": {"$retainKeys": 1}}, "strategic", "$retainKeys"),
        ({"spec": {"volumes": [{}]}}, "strategic", "has no “name”"),
        ([{"op": "remove", "path": "/nope"}], "json", "Operation 1"),
        ([{"op": "test", "path": "/data/word", "value": "guess"}], "json", "/data/word"),
        ([7], "json", "Operation 1"),
    ],
)
def test_a_bad_patch_is_explained_without_quoting_the_object(patch, patch_type, words):
    with pytest.raises(Failure) as raised:
        patched(obj(manifest("Secret", "a", body="data: {word: aHVudGVy}")), patch, patch_type)
    assert words in say(raised.value.message)
    assert "aHVudGVy" not in say(raised.value.message)

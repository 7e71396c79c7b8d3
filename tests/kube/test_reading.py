import json

import pytest

from app.engine.wording import say
from app.kube import BUILT_IN, MASK, Schema, masked, masked_pair, patched, read_objects, same
from app.messages import Failure
from tests.support.engine import obj
from tests.support.manifests import config, manifest

FLAGS = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "flags", "namespace": "shop"}}
FLAGS |= {"data": {"theme": "light"}}


@pytest.mark.parametrize(
    "data",
    [
        config().replace("\n", "\r\n").encode("utf-8-sig"),
        config().replace("\n", "\r\n").encode("utf-16"),
        f"#\ttabs\n---\n{config()}---\n".encode(),
        json.dumps(FLAGS, indent="\t").encode(),
        json.dumps([FLAGS]).encode(),
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [FLAGS]}).encode(),
    ],
)
def test_objects_are_read_as_people_save_them(data):
    assert read_objects(data) == [FLAGS]


def test_a_typed_list_lends_its_kind_to_items_that_have_none():
    item = {key: FLAGS[key] for key in ("metadata", "data")}
    assert read_objects(json.dumps({"apiVersion": "v1", "kind": "ConfigMapList", "items": [item]}).encode()) == [FLAGS]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"a: 1\nb: [", "line"),
        (b"\xff\x00\xfe", "UTF-8"),
        (b"NAME READY", "no apiVersion"),
        (b"{apiVersion: v1, kind: Pod}", "no metadata.name"),
    ],
)
def test_anything_else_is_named(data, words):
    with pytest.raises(Failure) as raised:
        read_objects(data)
    assert words in say(raised.value.message)


def test_masking_shows_which_value_changed_and_nothing_of_it():
    before = obj(manifest("Secret", "a", body="data: {same: b25l, word: dHdv}"))
    before = patched(
        before, {"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "dHdv"}}}
    )
    shown = [masked_pair(before, patched(before, {"data": {"word": word}})) for word in ("eA==", "eQ==")]
    old, new = shown[0]
    assert shown[0] == shown[1]
    assert old["data"]["same"] == new["data"]["same"] == old["data"]["word"] == MASK != new["data"]["word"]
    assert "dHdv" not in repr(shown)
    assert masked(obj(config())) == obj(config())


def test_a_secret_that_another_object_wraps_is_masked_and_a_reference_to_one_is_not():
    body = "objects: [{kind: Secret, name: a}, {kind: Secret, data: {word: %s}}]"
    assert masked(obj(manifest("Template", "t", body=body % "eA=="))) == obj(
        manifest("Template", "t", body=body % repr(MASK))
    )


def test_a_custom_kinds_schema_comes_from_openapi_and_survives_storage():
    size = {"allOf": [{"$ref": "#/components/schemas/io.k8s.apimachinery.pkg.api.resource.Quantity"}]}
    item = {"properties": {"size": size, "nested": {"$ref": "#/components/schemas/Pool"}}}
    pool = {
        "x-kubernetes-group-version-kind": [{"group": "example.com", "version": "v1", "kind": "Pool"}],
        "properties": {"disks": {"x-kubernetes-list-map-keys": ["slot"], "items": item}},
    }
    schema = Schema.from_openapi({"components": {"schemas": {"Pool": pool}}}, "example.com", "v1", "Pool")
    a, b = {"disks": [{"slot": 1, "size": "1Gi"}, {"slot": 2}]}, {"disks": [{"slot": 2}, {"slot": 1, "size": "1024Mi"}]}
    assert same(a, b, Schema.from_json(json.loads(json.dumps(schema.as_json))))
    assert not same(a, b, BUILT_IN)
    assert Schema.from_openapi({}, "example.com", "v1", "Pool") == BUILT_IN

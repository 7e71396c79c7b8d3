"""Entries that reach further places by `configurations` or `fieldSpecs`, and what a patch cannot simply override."""

import pytest

from tests.engine.kustomize.repos import (
    IN_PROD,
    PROD,
    K,
    config_map,
    deployment,
    edits_for,
    inline,
    overlay,
    single,
    swapped,
    with_edits,
)
from tests.support.engine import rendered

QUEUE = "apiVersion: example.com/v1\nkind: Queue\nmetadata:\n  name: web\nspec:\n  size: 1\n  broker: shop/mq:v1\n"
PLUGIN = "apiVersion: builtin\nkind: ImageTagTransformer\nmetadata: {name: mq}\nimageTag: {name: shop/mq, newTag: v2}\n"


@pytest.mark.parametrize(
    ("settings", "specs", "spec", "old", "new"),
    [
        ("images:\n  - name: shop/mq\n    newTag: v2\n", "images", {"broker": "shop/mq:v3"}, "v2", "v3"),
        ("replicas:\n  - name: web\n    count: 2\n", "replicas", {"size": 7}, "count: 2", "count: 7"),
    ],
)
def test_an_entry_follows_the_configurations_of_a_base(settings, specs, spec, old, new):
    base = single("configurations: [specs.yaml]\n", web=QUEUE)
    files = overlay(settings, base | {"specs.yaml": f"{specs}:\n  - kind: Queue\n    path: spec/{next(iter(spec))}\n"})
    assert edits_for(files, {"spec": spec}, kind="Queue", scope=IN_PROD) == swapped(files, PROD, old, new)


def test_a_transformer_follows_its_own_field_specs():
    files = single("transformers: [mq.yaml]\n", web=QUEUE) | {"mq.yaml": PLUGIN + "fieldSpecs: [{path: spec/broker}]\n"}
    written = edits_for(files, {"spec": {"broker": "shop/mq:v3"}}, kind="Queue")
    assert written == swapped(files, "mq.yaml", "newTag: v2", "newTag: v3")


def test_a_label_on_every_object_changes_on_one():
    files = single("labels:\n  - pairs: {tier: low}\n", web=deployment(), api=deployment("api"))
    after = with_edits(files, edits_for(files, {"metadata": {"labels": {"tier": "high"}}}))
    assert after[K].startswith(files[K])
    labels = [rendered(after, "Deployment", name)["metadata"]["labels"]["tier"] for name in ("web", "api")]
    assert labels == ["high", "low"]


@pytest.mark.parametrize("patches", ["", "patches:\n" + inline(config_map("web", "level: info"))])
def test_a_text_keeps_its_final_newline_in_an_override(patches):
    files = overlay(patches, single(web=config_map("web", "level: warn\n  a.conf: |\n    one\n    two")))
    for content in ("one\nthree\n", "one\nfour\n"):
        patch = {"data": {"a.conf": content}}
        files = with_edits(files, edits_for(files, patch, kind="ConfigMap", scope=IN_PROD))
        assert rendered(files, "ConfigMap", "web", IN_PROD)["data"]["a.conf"] == content
    assert "".join(files.values()).count("a.conf: |") == 2

"""kubectl reads an unquoted `on:` as "true", and kustomize as "on"."""

import pytest

from tests.support.engine import obj, outcome, run, update, written
from tests.support.manifests import manifest


def flags(data):
    return manifest("ConfigMap", "flags", body=f"data: {data}\n")


@pytest.mark.parametrize(
    ("key", "live"), [("on", "true"), ("on", "on"), ("No", "false"), ("1.10", "1.1"), ("010", "8")]
)
def test_the_declared_key_gets_the_change_however_the_cluster_spells_it(key, live):
    files, before = {"a.yaml": flags(f"{{{key}: a, b: b}}")}, obj(flags(f"{{'{live}': a, b: b}}"))
    assert written(run(files, update(before, {"data": {live: "c"}}))) == {"a.yaml": flags(f"{{{key}: c, b: b}}")}
    assert written(run(files, update(before, {"data": {live: None}}))) == {"a.yaml": flags("{b: b}")}


def test_so_does_one_inside_a_list():
    declared = manifest("Board", "b", body="panels: [{x: 0, y: 0}]\n", api="example.com/v1")
    change = update(obj(declared.replace(" y:", " 'true':")), [{"op": "add", "path": "/panels/0/true", "value": 4}])
    assert written(run({"a.yaml": declared}, change)) == {"a.yaml": declared.replace("y: 0", "y: 4")}


def test_a_quoted_key_is_not_taken_for_another():
    reflection = run({"a.yaml": flags("{'on': a}")}, update(obj(flags("{'true': a}")), {"data": {"true": "c"}}))
    assert written(reflection) == {"a.yaml": flags("{'on': a, 'true': c}")}


def test_a_key_that_the_cluster_would_not_get_is_declined():
    change = update(obj(flags("{'true': a}")), {"data": {"true": None, "on": "a"}})
    assert outcome(run({"a.yaml": flags("{on: a}")}, change)) == ("write_failed", "render_mismatch")

import copy
import random

import pytest

from app.kube import (
    ABSENT,
    Change,
    Identity,
    Key,
    applied,
    controller_of,
    diff,
    patched,
    same,
    show_path,
    value_at,
)
from tests.support.engine import obj
from tests.support.manifests import WEB, config, in_container, manifest

CONTAINER = "spec.template.spec.containers[web]"


def told(before, after):
    return [(show_path(field.path), field.old, field.new) for field in diff(before, after)]


def carried_over(declared, old, new, key="args"):
    """What becomes of a declared list when the live one goes from `old` to `new`."""
    fields = diff({"spec": {key: old}}, {"spec": {key: new}})
    return applied({"spec": {} if declared is None else {key: declared}}, fields)["spec"][key]


def test_list_items_are_addressed_by_key():
    after = patched(obj(WEB), in_container(env=[{"name": "REGION", "value": "west"}]))
    assert told(obj(WEB), after) == [(f"{CONTAINER}.env[REGION].value", "east", "west")]
    assert value_at(after, diff(obj(WEB), after)[0].path) == "west"


def test_a_new_map_is_told_leaf_by_leaf():
    after = patched(obj(config()), {"metadata": {"labels": {"example.com/team": "a", "tier": "b"}}})
    assert told(obj(config()), after) == [
        ('metadata.labels["example.com/team"]', ABSENT, "a"),
        ("metadata.labels.tier", ABSENT, "b"),
    ]


def test_bookkeeping_status_and_spelling_are_no_change():
    served = {"metadata": {"uid": "1", "annotations": {"deployment.kubernetes.io/revision": "2"}}, "status": {"a": 1}}
    after = patched(patched(obj(WEB), served), in_container(resources={"limits": {"cpu": "500m"}}))
    assert told(obj(WEB), after) == []


@pytest.mark.parametrize(
    ("a", "b", "equal"),
    [
        ({"resources": {"limits": {"memory": "1024Mi"}}}, {"resources": {"limits": {"memory": "1Gi"}}}, True),
        ({"resources": {"limits": {"memory": "1e9"}}}, {"resources": {"limits": {"memory": "1G"}}}, True),
        ({"resources": {"limits": {"memory": "1G"}}}, {"resources": {"limits": {"memory": "1Gi"}}}, False),
        ({"data": {"size": "1024Mi"}}, {"data": {"size": "1Gi"}}, False),
        (
            {"spec": {"hard": {"pods": "1k", "requests.cpu": 1}}},
            {"spec": {"hard": {"pods": 1000, "requests.cpu": "1"}}},
            True,
        ),
        ({"spec": {"limits": [{"max": {"cpu": 0.5}}]}}, {"spec": {"limits": [{"max": {"cpu": "500m"}}]}}, True),
        ({"spec": {"limits": {"cpu": "1.1"}}}, {"spec": {"limits": {"cpu": "1.10"}}}, False),
        ({"resources": {"limits": {"version": "1.1"}}}, {"resources": {"limits": {"version": "1.10"}}}, False),
        ({"spec": {"target": {"value": "1.1"}}}, {"spec": {"target": {"value": "1.10"}}}, False),
        ({"a": True}, {"a": 1}, False),
        ({"a": 0}, {}, False),
        ({"resources": {"limits": {}}, "env": [], "x": None}, {}, True),
        ({"namespaceSelector": {}}, {}, False),
        ({"env": [{"name": "A"}, {"name": "B"}]}, {"env": [{"name": "B"}, {"name": "A"}]}, True),
        ({"env": [{"name": "A"}, {"name": "$(A)"}]}, {"env": [{"name": "$(A)"}, {"name": "A"}]}, False),
        ({"initContainers": [{"name": "a"}, {"name": "b"}]}, {"initContainers": [{"name": "b"}, {"name": "a"}]}, False),
        ({"steps": [{"name": "a"}, {"name": "b"}]}, {"steps": [{"name": "b"}, {"name": "a"}]}, False),
    ],
)
def test_equality(a, b, equal):
    assert same(a, b) is same(b, a) is equal
    assert bool(diff(a, b)) is not equal


@pytest.mark.parametrize(
    ("declared", "old", "new", "expected"),
    [
        (["a"], ["a", "drift"], ["a", "drift", "c"], ["a", "c"]),
        (["a", "own"], ["a"], ["b"], ["b", "own"]),
        (["--x=${X}", "--y=1"], ["--x=7", "--y=1"], ["--x=7", "--y=2"], ["--x=${X}", "--y=2"]),
        (["a", "b"], ["a"], ["a", "b"], ["a", "b"]),
        (["a", "b"], ["a", "b"], ["b", "a"], ["b", "a"]),
        ([{"port": 80}], [{"port": 80, "protocol": "TCP"}], [{"port": 81, "protocol": "TCP"}], [{"port": 81}]),
        (None, ["Ingress"], ["Ingress", "Egress"], ["Ingress", "Egress"]),
    ],
)
def test_a_list_without_keys_takes_only_the_operators_part(declared, old, new, expected):
    assert carried_over(declared, old, new) == expected


def test_tolerations_that_the_server_added_stay_out():
    served, mine = {"key": "node.kubernetes.io/not-ready"}, {"key": "gpu"}
    assert carried_over(None, [served], [served, mine], "tolerations") == [mine]


def test_changing_an_items_key_keeps_its_place_and_leaves_defaults_out():
    live = [{"port": 80, "protocol": "TCP", "nodePort": 30001}, {"port": 443, "protocol": "TCP"}]
    after = [live[0] | {"port": 81}, live[1]]
    assert carried_over([{"port": 80}, {"port": 443}], live, after, "ports") == [{"port": 81}, {"port": 443}]


def test_a_new_item_keeps_its_place_among_the_declared_ones():
    a, b, new, injected = ({"name": name} for name in ("a", "b", "new", "injected"))
    assert carried_over([a, b], [a, injected, b], [a, new, injected, b], "initContainers") == [a, new, b]


def test_removing_a_variable_removes_its_namesakes_too():
    a, b = {"name": "A", "value": "1"}, {"name": "B"}
    assert carried_over([a | {"value": "0"}, b, a], [b, a], [b], "env") == [b]


def test_identity_verb_and_controller():
    role = obj(manifest("ClusterRole", "view", api="rbac.authorization.k8s.io/v1"))
    assert Identity.of(role, "x") == ("rbac.authorization.k8s.io", "ClusterRole", "", "view")
    assert Identity.of(obj(config(namespace=None)), "x").namespace == "x"
    assert [Change(*sides).verb for sides in ((None, role), (role, role), (role, None))] == [
        "create",
        "update",
        "delete",
    ]
    owners = [{"name": "a"}, {"name": "b", "controller": True}]
    assert controller_of({"metadata": {"ownerReferences": owners}})["name"] == "b"


def random_value(rng, depth):
    shape = rng.choice(["scalar", "map", "keyed", "list"] if depth else ["scalar"])
    if shape == "map":
        keys = rng.sample(["labels", "env", "initContainers", "limits", "a", "b"], rng.randrange(4))
        return {key: random_value(rng, depth - 1) for key in keys}
    if shape == "keyed":
        return [{"name": name, "x": random_value(rng, depth - 1)} for name in rng.sample("pqrs", rng.randrange(4))]
    if shape == "list":
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return rng.choice([0, 1, True, "", "a", "b", None])


def mutated(rng, value, depth):
    if rng.random() < 0.2 or not isinstance(value, dict | list):
        return random_value(rng, depth) if rng.random() < 0.6 else value
    if isinstance(value, dict):
        return {key: mutated(rng, child, max(depth - 1, 0)) for key, child in value.items() if rng.random() < 0.9}
    items = [mutated(rng, item, max(depth - 1, 0)) for item in value if rng.random() < 0.9]
    return items[::-1] if rng.random() < 0.2 else items


@pytest.mark.parametrize("count", [1000, pytest.param(10_000, marks=pytest.mark.long)])
def test_applying_a_diff_gives_the_other_object_and_leaves_the_first_alone(count):
    rng = random.Random(1)
    for _ in range(count):
        before = {"spec": {"env": random_value(rng, 3), "other": random_value(rng, 3)}}
        after = {"spec": {key: mutated(rng, value, 3) for key, value in before["spec"].items()}}
        untouched = copy.deepcopy(before)
        assert same(applied(before, diff(before, after)), after), (before, after)
        assert before == untouched


def test_the_work_of_adding_many_items_does_not_grow_with_the_cube_of_their_number(monkeypatch):
    def with_env(*prefixes):
        return {"spec": {"env": [{"name": f"{prefix}{n}", "value": "x"} for prefix in prefixes for n in range(100)]}}

    comparisons, fits = [], Key.fits
    monkeypatch.setattr(Key, "fits", lambda key, item: comparisons.append(key) or fits(key, item))
    before, after = with_env("B"), with_env("A", "B", "C")
    assert applied(before, diff(before, after)) == after
    assert len(comparisons) < 100**2


def test_an_item_of_a_long_list_without_keys_is_found_by_likeness_not_by_place():
    declared = [{"host": f"h{number}", "weight": 1} for number in range(1000)]
    live = [item | {"protocol": "TCP"} for item in declared]
    asked = [item | {"weight": 9} if item["host"] == "h5" else item for item in live]
    changes = diff({"spec": {"routes": live}}, {"spec": {"routes": asked}})
    routes = applied({"spec": {"routes": [{"host": "extra", "weight": 1}, *declared]}}, changes)["spec"]["routes"]
    assert [item["host"] for item in routes if item["weight"] == 9] == ["h5"]

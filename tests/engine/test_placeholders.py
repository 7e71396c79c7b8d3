"""A `${VAR}` may stand for anything that fits, so it never shows that the repo has a change."""

import pytest

from tests.support.engine import create, obj, outcome, run, update, written
from tests.support.manifests import config, manifest

PLACEHOLDER = ("write_failed", "placeholder")


def changed(declared, old, new, key="args"):
    pod = manifest("Pod", "p", body="spec:\n  {}: {}\n")
    live, after = (obj(pod.format(key, side)) for side in (old, new))
    return run(
        {"a.yaml": pod.format(key, declared)}, update(live, [{"op": "add", "path": "/spec", "value": after["spec"]}])
    )


@pytest.mark.parametrize(
    ("declared", "old", "new", "key"),
    [
        ("['${X}', --b]", "[--a, --debug, --b]", "[--a, --b]", "args"),
        ("['${X}']", "[--a, --debug]", "[--a]", "args"),
        ("[--a, '${X}']", "[--x, --a]", "[--a, --y]", "args"),
        ("[--a, '${X}']", "[--a]", "[--a, --y]", "args"),
        ("[{verbs: ['${X}']}]", "[{verbs: [get, delete]}]", "[{verbs: [get]}]", "rules"),
        ("[{name: A}, '${MORE}']", "[{name: A}, {name: B}]", "[{name: A}]", "env"),
    ],
)
def test_one_that_may_stand_for_the_changed_item_is_declined(declared, old, new, key):
    assert outcome(changed(declared, old, new, key)) == PLACEHOLDER


@pytest.mark.parametrize(
    ("declared", "old", "new"),
    [
        ("['${X}', --b=2]", "[--a, --b=1]", "[--a, --b=2]"),
        ("['${X}', --b]", "[--a]", "[--a, --b]"),
        ("['--a=${X}']", "[--a=1, --debug]", "[--a=1]"),
        ("['echo ${HOME}']", "[a, b]", "['echo ${HOME}']"),
    ],
)
def test_a_change_beside_one_is_recognised_once_the_repo_has_it(declared, old, new):
    assert outcome(changed(declared, old, new)) == ("reflected", "already_in_repo")


@pytest.mark.parametrize("declared", [config(namespace="${NS}"), config("fl${REST}")])
def test_a_new_object_that_one_may_declare_already_gets_no_second_file(declared):
    assert outcome(run({"a.yaml": declared}, create(obj(config())))) == PLACEHOLDER


def test_a_name_that_is_all_placeholder_keeps_no_new_object_out():
    assert list(written(run({"a.yaml": config("${APP}")}, create(obj(config())))).values()) == [config()]

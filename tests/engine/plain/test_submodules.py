import pytest

from app.engine.scope import Scope, SourceSettings
from tests.support.engine import Link, notes, obj, outcome, run, update
from tests.support.manifests import config

DARKEN = update(obj(config()), {"data": {"theme": "dark"}})
MODULES = {".gitmodules": '[submodule "team"]\r\n\tpath = apps/my team\r\n\turl = ../team.git\r\n'}


@pytest.mark.parametrize(
    ("files", "scope"), [({}, "."), ({}, "apps/my team/prod"), ({"prod/team": Link("../apps/my team/prod")}, "prod")]
)
def test_an_object_that_may_live_in_one_is_not_called_undeclared(files, scope):
    reflection = run(MODULES | files, DARKEN, scope=Scope(scope))
    assert outcome(reflection) == ("write_failed", "render_failed")
    assert "apps/my team is a git submodule" in notes(reflection, "render_failed")[0]


@pytest.mark.parametrize(
    ("files", "scope"),
    [
        ({}, Scope("prod")),
        ({}, Scope(sources=(SourceSettings("apps/my team", exclude=True),))),
        ({"apps/my team/a.yaml": config("checked-out")}, Scope()),
        ({"apps/kustomization.yaml": "resources: []\n"}, Scope()),
    ],
)
def test_one_that_is_out_of_scope_excluded_present_or_not_built_is_no_gap(files, scope):
    assert outcome(run(MODULES | files, DARKEN, scope=scope)) == ("no_counterpart", "not_declared")


def test_it_holds_back_no_change_to_a_declared_object():
    assert run(MODULES | {"a.yaml": config()}, DARKEN).files == ["a.yaml"]

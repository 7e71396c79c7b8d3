import pytest

from app.engine import survey as surveys
from app.engine import workspace
from app.engine.scope import Scope, SourceSettings
from app.engine.sources import folders, in_scope
from tests.support.engine import Link, create, delete, fresh_tools, notes, obj, outcome, run, tree_of, update, written
from tests.support.manifests import config

DARKEN = update(obj(config()), {"data": {"theme": "dark"}})


def test_the_survey_lists_folders_that_hold_objects():
    files = {"a/x.yaml": config("x"), "a/b/y.yaml": config("w"), "old/z.yaml": config("z"), "ci/run.yml": "on: push"}
    found = surveys.survey(tree_of(files), Scope(sources=(SourceSettings("old", exclude=True),)), fresh_tools())
    assert {(s.layout, s.path, s.excluded) for s in found.sources} == {
        ("plain", "a", False),
        ("plain", "a/b", False),
        ("plain", "old", True),
    }
    assert {(s.path, d.identity.name, d.file) for s, d in found.objects} == {
        ("a", "x", "a/x.yaml"),
        ("a/b", "w", "a/b/y.yaml"),
    }


@pytest.mark.parametrize(
    "content",
    [
        "a: [",
        "name: {{ .Values.name }}",
        "{% if x %}\na: 1\n{% endif %}",
        b"\xff\x00\xfe",
        Link("bad.yaml"),
        Link("../up.yaml"),
        Link("/etc/x"),
    ],
)
def test_an_unreadable_file_is_named_and_stops_nothing(content):
    reflection = run({"a.yaml": config(), "bad.yaml": content}, DARKEN)
    assert reflection.files == ["a.yaml"]
    assert [(note.code, note.params["file"]) for note in reflection.notes] == [("unreadable_file", "bad.yaml")]


def test_other_files_get_no_note():
    others = {"empty.yaml": "", "list.yaml": "- 1", "odd.yaml": "kind: [1]\nmetadata: 2", "ts.json": "{/* x */ ["}
    assert run({"a.yaml": config(), "loop": Link("."), **others}, DARKEN).notes == []


def test_an_object_in_an_unreadable_file_is_not_called_undeclared():
    assert outcome(run({"a.yaml": config() + "b: ["}, DARKEN)) == ("write_failed", "render_failed")
    assert outcome(run({"a.yaml": config() + "b: ["}, create(obj(config())))) == ("write_failed", "render_failed")
    assert outcome(run({"a.yaml": config("flags-2") + "b: ["}, DARKEN)) == ("no_counterpart", "not_declared")


def test_a_json_manifest_that_breaks_off_before_its_version_is_unreadable():
    files = {"a.json": '{"kind": "ConfigMap", "metadata": {"name": "flags"'}
    assert outcome(run(files, DARKEN)) == ("write_failed", "render_failed")


def test_unreadable_files_are_summed_up_unless_they_name_the_object():
    files = {"a.yaml": config(), "z.yaml": "uses: [ConfigMap, flags"} | {f"t/{n}.yaml": "a: [" for n in range(60)}
    bearing, others = notes(run(files, DARKEN), "unreadable_file")
    assert "z.yaml" in bearing
    assert others.startswith("60 files")


@pytest.mark.parametrize(
    ("module", "limit"), [(workspace, "MAX_FILE_BYTES"), (folders, "MAX_BYTES"), (in_scope, "MAX_FILES")]
)
def test_limits_are_reported_as_such(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 0)
    assert outcome(run({"a.yaml": config()}, DARKEN, using=fresh_tools())) == ("write_failed", "limit")


def test_a_linked_file_counts_once_and_is_edited_where_it_really_is():
    files = {"z/a.yaml": config(), "link.yaml": Link("z/a.yaml"), "dir": Link("z")}
    assert run(files, DARKEN).files == ["z/a.yaml"]
    assert written(run(files, delete(obj(config())))) == {"link.yaml": None, "z/a.yaml": None}


def test_a_link_out_of_the_scope_is_read_but_not_written():
    files = {"common/a.yaml": config(), "prod/common": Link("../common")}
    assert outcome(run(files, DARKEN, scope=Scope("prod"))) == ("write_failed", "render_mismatch")
    assert "prod/common" in notes(run(files, DARKEN, scope=Scope("common")), "inherited_by")[0]


def test_a_file_that_serves_two_namespaces_is_not_edited_for_one():
    files = {"shop/a.yaml": config(namespace=None), "test/a.yaml": Link("../shop/a.yaml")}
    scope = Scope(sources=tuple(SourceSettings(name, namespace=name) for name in ("shop", "test")))
    assert outcome(run(files, DARKEN, scope=scope)) == ("write_failed", "render_mismatch")

"""The prover against a stage that guesses: the plain one, with its candidates given by the test."""

import pytest

from app.engine.scope import Scope
from app.engine.stage import Candidate, Source
from app.engine.stages.plain import Plain
from app.messages import message
from tests.support.engine import delete, fresh_tools, notes, obj, outcome, run, update, written
from tests.support.manifests import config, manifest

A = config("a") + "  size: small\n"
B = config("b").replace("data:\n  theme", "  annotations: {checksum/a: x1, other: y1}\ndata:\n  theme")
FILES = {"in/a.yaml": A, "in/other/b.yaml": B, "out.yaml": config("c")}
DARKEN = update(obj(A), {"data": {"theme": "dark"}})
OLD_HASH, NEW_HASH = "h" * 10, "k" * 10
RIGHT = {"in/a.yaml": ("light", "dark")}


@pytest.fixture
def guessing(monkeypatch):
    """Each guess maps a file to the old and new text in it."""

    def reflection(guesses, *changes):
        def candidates(_, task):
            for guess in guesses:
                edits = {path: task.workspace.text(path).replace(*swap).encode() for path, swap in guess.items()}
                yield Candidate(edits, [message("input.manifest", file=path) for path in guess])

        monkeypatch.setattr(Plain, "candidates", candidates)
        return run(FILES, *(changes or [DARKEN]), scope=Scope("in"), using=fresh_tools())

    return reflection


@pytest.mark.parametrize(
    ("guess", "why"),
    [
        ({}, "no_effect"),
        ({"in/a.yaml": ("light", "black")}, "field"),
        ({"in/a.yaml": ("light\n  size: small", "dark")}, "field"),
        ({"in/a.yaml": ("light", "[")}, "broke"),
        ({"in/a.yaml": ("name: a", "name: z")}, "added"),
        ({"in/a.yaml": (A, A.replace("light", "dark") + "---\n" + A)}, "added"),
        (RIGHT | {"in/other/b.yaml": ("y1", "y2")}, "other"),
        (RIGHT | {"in/other/b.yaml": (B, "")}, "removed"),
        (RIGHT | {"out.yaml": ("light", "dark")}, "outside_scope"),
    ],
)
def test_a_wrong_guess_is_rejected_and_the_next_one_tried(guessing, guess, why):
    rejected = guessing([guess])
    assert (outcome(rejected), rejected.edits) == (("write_failed", "render_mismatch"), {})
    assert rejected.reason.key.startswith(f"render_mismatch.{why}")
    assert written(guessing([guess, RIGHT])) == {"in/a.yaml": A.replace("light", "dark")}


def test_each_field_may_come_from_another_candidate(guessing):
    change = update(obj(A), {"data": {"theme": "dark", "size": "large"}})
    assert guessing([RIGHT], change).edits == {}
    reflection = guessing([RIGHT, {"in/a.yaml": ("small", "large")}], change)
    assert written(reflection) == {"in/a.yaml": A.replace("light", "dark").replace("small", "large")}


def test_one_edit_may_settle_two_changes_of_the_plan(guessing):
    both = RIGHT | {"in/other/b.yaml": ("light", "dark")}
    assert outcome(guessing([both], DARKEN, update(obj(B), {"data": {"theme": "dark"}}))) == ("reflected", None)


def test_a_later_edit_may_not_undo_an_earlier_one(guessing):
    undoing = {"in/a.yaml": ("dark", "light"), "in/other/b.yaml": (B, "")}
    assert outcome(guessing([RIGHT, undoing], DARKEN, delete(obj(B)))) == ("write_failed", "render_mismatch")


def test_a_checksum_may_follow_and_is_listed(guessing):
    reflection = guessing([RIGHT | {"in/other/b.yaml": ("x1", "x2")}])
    assert outcome(reflection) == ("reflected", None)
    assert "checksum/a of ConfigMap shop/b" in notes(reflection, "side_effect")[0]


def test_a_checksum_that_the_operator_set_must_come_out_as_set(guessing):
    change = update(obj(B), {"metadata": {"annotations": {"checksum/a": "mine"}}})
    assert outcome(guessing([{"in/other/b.yaml": ("x1", "x2")}], change)) == ("write_failed", "render_mismatch")


@pytest.mark.parametrize(("spelt", "state"), [("protocol: TCP", "reflected"), ("protocol: UDP", "write_failed")])
def test_a_new_item_may_spell_out_a_server_default(guessing, spelt, state):
    change = update(obj(A), {"spec": {"ports": [{"port": 80}]}})
    guess = {"in/a.yaml": (A, f"{A}spec: {{ports: [{{port: 80, {spelt}}}]}}")}
    assert guessing([guess], change).state == state


def test_a_name_hash_may_change_with_its_references(monkeypatch):
    declare = Source.declare

    def generated(source, workspace, found, file, detail):
        return declare(source, workspace, found, file, stem="flags" * (found["kind"] == "ConfigMap"), detail=detail)

    def rehash(_, task):
        renamed = {
            path: text.replace(OLD_HASH, NEW_HASH).replace("light", "dark").encode() for path, text in files.items()
        }
        yield Candidate(renamed, [])

    monkeypatch.setattr(Source, "declare", generated)
    monkeypatch.setattr(Plain, "candidates", rehash)
    files = {
        "a.yaml": config(f"flags-{OLD_HASH}"),
        "b.yaml": manifest("Pod", "p", body=f"spec: {{from: flags-{OLD_HASH}}}"),
    }
    change = update(obj(files["a.yaml"]), {"data": {"theme": "dark"}})
    reflection = run(files, change, using=fresh_tools())
    assert notes(reflection, "side_effect")[0].startswith(
        f"ConfigMap shop/flags-{OLD_HASH} gets the new name flags-{NEW_HASH}"
    )
    assert outcome(run(reflection.edits, change, using=fresh_tools())) == ("reflected", "already_in_repo")
    assert outcome(run(reflection.edits, delete(change.before), using=fresh_tools()))[1] == "not_declared"


def test_a_field_that_differs_between_two_renders_is_ignored(guessing, monkeypatch):
    steady = Plain.render

    def render(self, workspace, source, earlier, attempt):
        again = {"in/other/b.yaml": B.replace("y1", "y3").encode()} if attempt > 1 else {}
        return steady(self, workspace.edited(again), source, earlier, attempt)

    monkeypatch.setattr(Plain, "render", render)
    monkeypatch.setattr(Plain, "may_vary", True)
    assert outcome(guessing([RIGHT | {"in/other/b.yaml": ("y1", "y2")}])) == ("reflected", None)
    assert outcome(guessing([RIGHT | {"in/other/b.yaml": ("light", "dark")}])) == ("write_failed", "render_mismatch")

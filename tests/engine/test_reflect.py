import json
import re
from dataclasses import replace

from app.engine import report
from app.engine.reflect import reflect
from app.engine.scope import Scope
from app.engine.tree import Tree
from app.engine.wording import WORDING, say
from app.kube import patched
from tests.engine.kustomize import repos as kustomize_repos
from tests.support.engine import create, delete, fresh_tools, obj, outcome, rendered, run, tree_of, update, written
from tests.support.manifests import config, manifest

DARK = {"data": {"theme": "dark"}}
SECRET = manifest("Secret", "login", body="data:\n  word: b2xk\n")
FILES = {"flags.yaml": config(), "login.yaml": SECRET}
DARKEN = update(obj(config()), DARK)
OWNER = {"metadata": {"ownerReferences": [{"kind": "Shop", "name": "main", "uid": "1", "controller": True}]}}


def test_nothing_is_read_for_an_owned_object():
    tree = Tree(tree_of(FILES).blobs, read=None)
    reflection = reflect(tree, Scope(), [update(patched(obj(config()), OWNER), DARK)], fresh_tools())
    assert outcome(reflection) == ("not_applicable", "controller_owned")
    assert "Shop main" in say(reflection.reason)


def test_changes_with_nothing_to_write_hold_nothing_back():
    owned, by_hand = delete(patched(obj(config("owned")), OWNER)), delete(obj(config("by-hand")))
    assert outcome(run(FILES, owned, DARKEN)) == ("reflected", None)
    reflection = run(FILES, owned, by_hand, DARKEN)
    assert (outcome(reflection), reflection.files) == (("no_counterpart", "not_declared"), ["flags.yaml"])


def test_one_unwritable_change_holds_back_all_and_no_row_claims_otherwise():
    new_secret = create(obj(SECRET.replace("login", "mail")))
    assert outcome(run(FILES, DARKEN, new_secret)) == ("not_applicable", "secret")
    reflection = run(FILES, DARKEN, new_secret, update(obj(SECRET), {"data": {"word": "bmV3"}}))
    assert (outcome(reflection), reflection.edits, reflection.diff) == (("write_failed", "secret"), {}, "")
    assert [outcome(row)[1] for row in reflection.rows] == ["held_back", "secret", "secret"]
    assert not re.search("b2xk|bmV3", repr(reflection))


def test_one_object_cannot_be_changed_twice():
    assert outcome(run(FILES, DARKEN, delete(obj(config())))) == ("write_failed", "ambiguous")


def test_a_deletion_remembers_what_it_removed_but_nothing_of_a_secret():
    def replaced(declared):
        return run({"a.yaml": declared}, delete(obj(declared))).rows[0].replaced

    assert replaced(config()) != replaced(config(theme="dark"))
    assert replaced(SECRET) == replaced(SECRET.replace("b2xk", "bmV3"))


def test_a_reflection_is_stored_without_its_edits():
    reflection = run(FILES | {"bad.yaml": "["}, DARKEN, delete(obj(SECRET)), delete(obj(config("gone"))))
    stored = json.dumps(report.to_stored(reflection))
    assert report.from_stored(json.loads(stored)) == replace(reflection, edits={})
    assert "b2xk" not in stored


def test_every_sentence_can_be_filled_in():
    for sentence in WORDING.values():
        assert sentence % dict.fromkeys(re.findall(r"%\((\w+)\)s", sentence), "x")


def test_a_warm_plan_reads_only_the_file_that_it_edits():
    tree, tools, read = tree_of({f"{n}/a.yaml": config(f"c{n}") for n in range(20)} | FILES), fresh_tools(), set()
    reflect(tree, Scope(), [DARKEN], tools)
    pushed = tree.edited({"3/a.yaml": config("other").encode()})
    reflect(Tree(pushed.blobs, lambda path: read.add(path) or pushed.read(path)), Scope(), [DARKEN], tools)
    assert read == {"flags.yaml", "3/a.yaml"}


WRAPPER = manifest("Template", "t", body="objects: [{kind: Secret, type: a, stringData: {word: hunter2}}]\n")


def setting(field, value):
    return update(obj(WRAPPER), [{"op": "add", "path": f"/objects/0/{field}", "value": value}])


def test_a_wrapped_secrets_values_are_not_stored():
    reflection = run({"a.yaml": WRAPPER.replace("type: a", "type: c")}, setting("type", "b"))
    assert (reflection.files, reflection.notes[0].code) == (["a.yaml"], "conflicting_declaration")
    assert "hunter" not in repr(reflection)


def test_a_wrapped_secrets_values_are_not_written():
    assert outcome(run({"a.yaml": WRAPPER}, setting("stringData/word", "hunter3"))) == ("write_failed", "secret")
    assert outcome(run(FILES, create(obj(WRAPPER)))) == ("not_applicable", "secret")


def test_a_restart_is_never_committed():
    files = {"web.yaml": kustomize_repos.deployment()}
    restart = {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"}}}}
    live = rendered(files, "Deployment", "web")

    alone, along = (run(files, update(live, {"spec": restart | more})) for more in ({}, {"replicas": 3}))

    assert (outcome(alone), alone.edits) == (("not_applicable", "restart"), {})
    assert written(along) == {"web.yaml": files["web.yaml"].replace("replicas: 2", "replicas: 3")}


def test_a_move_to_another_api_version_is_written():
    backup = "apiVersion: example.com/v1alpha1\nkind: Backup\nmetadata:\n  name: daily\n  namespace: shop\n"
    reflection = run({"backup.yaml": backup}, update(obj(backup), {"apiVersion": "example.com/v1"}))

    assert written(reflection) == {"backup.yaml": backup.replace("v1alpha1", "v1")}

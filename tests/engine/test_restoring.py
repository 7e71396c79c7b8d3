"""A change, and then its revert from the files as they were."""

import pytest

from app.engine.merging import MergeConflict, replayed
from app.engine.scope import Scope
from app.engine.tree import Tree
from app.kube import Change, patched
from tests.support.charts import chart, container, deployment, scaled, scope_of
from tests.support.engine import delete, notes, outcome, rendered, run, tree_of, update, written

SETTINGS = "# Read at start.\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  colour: blue\n"
WEB = deployment(image="shop/web:1")
OVERLAY = {
    "base/kustomization.yaml": "resources:\n  - web.yaml\n  - settings.yaml\n",
    "base/web.yaml": WEB,
    "base/settings.yaml": SETTINGS,
    "prod/kustomization.yaml": "namespace: shop\nresources:\n  - ../base\n",
}
PROD = Scope("prod")
TAGGED = chart("image: {}\n", deployment(image='"shop/web:{{ .Values.image.tag | default .Chart.AppVersion }}"'))
SWITCHED = chart("enabled: true\n", "{{ if .Values.enabled }}\n" + SETTINGS + "{{ end }}\n")


def edited(files, reflection):
    return {path: content for path, content in (files | written(reflection)).items() if content is not None}


def reverted(files, change, scope, back=None, meanwhile=dict):
    done = run(files, change, scope=scope)
    assert done.files, done.reason
    after = edited(files, done)
    now = meanwhile(after)
    restore = replayed(tree_of(after), tree_of(files), onto=tree_of(now))
    revert = run(now, back or Change(change.after, change.before), scope=scope, restore=restore)
    assert outcome(revert) == ("reflected", None), revert.reason
    return edited(now, revert), revert


@pytest.mark.parametrize(
    ("files", "scope", "kind", "patch"),
    [
        (OVERLAY, PROD, "Deployment", container(image="shop/web:2")),
        (OVERLAY, PROD, "Deployment", scaled(5)),
        (OVERLAY, PROD, "ConfigMap", None),
        ({"apps/odd name.yml": SETTINGS}, None, "ConfigMap", None),
        ({"apps/odd name.yml": SETTINGS, "apps/web.yaml": WEB}, None, "ConfigMap", None),
        (TAGGED, scope_of(), "Deployment", container(image="shop/web:2")),
        (SWITCHED, scope_of(), "ConfigMap", None),
    ],
    ids=[
        "image pin",
        "replicas",
        "delete patch",
        "removed file",
        "beside another",
        "tag over the chart's version",
        "switched off",
    ],
)
def test_a_revert_gives_back_the_very_bytes(files, scope, kind, patch):
    live = rendered(files, kind, "web" if kind == "Deployment" else "settings", scope)
    assert reverted(files, update(live, patch) if patch else delete(live), scope)[0] == files


def test_a_restored_declaration_does_not_gain_the_drift_that_its_object_had():
    live = patched(rendered(OVERLAY, "ConfigMap", "settings", PROD), {"data": {"size": "big"}})
    files, revert = reverted(OVERLAY, delete(live), PROD)
    assert files == OVERLAY
    assert ["data.size" in note for note in notes(revert, "conflicting_declaration")] == [True]


def test_restored_lines_that_no_longer_give_the_old_value_get_a_further_edit():
    def release(files):
        return files | {"base/web.yaml": WEB.replace("web:1", "web:3")}

    live = rendered(OVERLAY, "Deployment", "web", PROD)
    files, _ = reverted(OVERLAY, update(live, container(image="shop/web:2")), PROD, meanwhile=release)
    assert rendered(files, "Deployment", "web", PROD) == live


@pytest.mark.parametrize("path", ["prod/kustomization.yaml", "elsewhere/notes.txt"])
def test_restored_files_that_change_anything_else_or_leave_the_scope_are_left_out(path):
    change = update(rendered(OVERLAY, "Deployment", "web", PROD), scaled(5))
    restore = {path: (OVERLAY["prod/kustomization.yaml"] + "commonAnnotations: {a: b}\n").encode()}
    assert run(OVERLAY, change, scope=PROD, restore=restore).edits == run(OVERLAY, change, scope=PROD).edits


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a b c", "A b c", "a B c", "A B c"),
        ("a b c", "A B c", "a B C", "A B C"),
        ("a b c", "a b c d", "a c", "a c d"),
        ("a b c", "a x b c", "a B c", "a x B c"),
        ("a b c", "a X c", "a Y c", None),
        ("a b c", "a x b c", "a y b c", None),
        ("a b c d", "a b x c d", "a d", None),
        ("a b", "a B", None, None),
        (None, "a", "b", None),
    ],
)
def test_changes_merge_unless_they_share_a_line(base, ours, theirs, merged):
    def tree(words):
        return Tree.of({"f": "".join(f"{word}\n" for word in words.split()).encode()} if words else {})

    if merged:
        assert replayed(tree(base), tree(theirs), onto=tree(ours)) == {"f": tree(merged).read("f")}
    else:
        with pytest.raises(MergeConflict):
            replayed(tree(base), tree(theirs), onto=tree(ours))


def test_restored_files_that_do_nothing_for_the_change_are_left_out():
    change = update(rendered(OVERLAY, "Deployment", "web", PROD), scaled(5))
    restore = {"prod/notes.txt": b"Unrelated.\n"}
    assert run(OVERLAY, change, scope=PROD, restore=restore).edits == run(OVERLAY, change, scope=PROD).edits

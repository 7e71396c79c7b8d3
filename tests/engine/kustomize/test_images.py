import pytest

from app.engine.scope import Scope
from tests.engine.kustomize.repos import (
    IN_PROD,
    PROD,
    K,
    appended,
    changing,
    container_patch,
    deployment,
    edits,
    edits_for,
    in_container,
    indented,
    inline,
    overlay,
    single,
    swapped,
    with_edits,
)
from tests.support.engine import notes, run, text

DIGEST = "sha256:" + "ab" * 32
TWINS = {"web": deployment(image="shop/app:v1"), "api": deployment("api", "shop/app:v1")}
V2 = in_container(image="shop/app:v2")
PINNED = "images:\n  - name: shop/app\n    newTag: v1\n"


@pytest.mark.parametrize(
    ("entry", "image", "new_entry"),
    [
        ("newTag: v4", "shop/web:1.10", 'newTag: "1.10"'),
        ("newTag: v4", "mirror:5000/web:v4", "newTag: v4\n    newName: mirror:5000/web"),
        ("newTag: v4", f"shop/web@{DIGEST}", f"digest: {DIGEST}"),
        ("newTag: v4", f"shop/web:v4@{DIGEST}", f"newTag: v4\n    digest: {DIGEST}"),
        (f"digest: {DIGEST}", "shop/web:v5", "newTag: v5"),
        ("newName: mirror/web", "mirror/web:v2", "newName: mirror/web\n    newTag: v2"),
        ("newName: mirror/web", "other/web:v1", "newName: other/web"),
    ],
)
def test_an_entry_changes_in_the_keys_that_differ(entry, image, new_entry):
    files = single(f"images:\n  - name: shop/web\n    {entry}\n")
    assert edits_for(files, in_container(image=image)) == swapped(files, K, entry, new_entry)


def test_without_an_entry_the_manifest_decides():
    files = single("images:\n  - {name: shop/web-tools, newTag: v9}\n")
    assert edits_for(files, in_container(image="shop/web:v2")) == swapped(files, "web.yaml", "web:v1", "web:v2")


def test_a_new_entry_names_the_image_as_the_base_leaves_it():
    files = overlay(base=single("images:\n  - {name: shop/web, newName: mirror/web}\n"))
    changed = edits_for(files, in_container(image="mirror/web:v2"), scope=IN_PROD)
    assert changed == appended(files, PROD, "images:\n  - name: mirror/web\n    newTag: v2\n")


def test_the_deprecated_list_is_continued():
    files = overlay("imageTags:\n  - {name: other, newTag: v9}\n")
    changed = edits_for(files, in_container(image="shop/web:v2"), scope=IN_PROD)
    assert changed == {PROD: files[PROD] + "  - {name: shop/web, newTag: v2}\n"}


def test_an_image_that_another_workload_has_too_gets_a_patch():
    files = overlay(base=single(PINNED, **TWINS))
    patch = inline(container_patch("web", "image: shop/app:v2\n"))
    assert edits_for(files, V2, scope=IN_PROD) == appended(files, PROD, "patches:\n" + patch)


def test_an_init_container_with_the_same_image_stays():
    both = deployment(image="shop/app:v1") + "      initContainers:\n        - {name: init, image: shop/app:v1}\n"
    files = overlay(base=single(web=both))
    patch = inline(container_patch("web", "image: shop/app:v2\n"))
    assert edits_for(files, V2, scope=IN_PROD) == appended(files, PROD, "patches:\n" + patch)


def test_a_shared_entry_that_beats_every_patch_gets_one_transformer_that_is_then_reused():
    files = single(PINNED, **TWINS)
    transformer = text("""
        apiVersion: builtin
        kind: PatchTransformer
        metadata:
          name: web-deployment
        target:
          kind: Deployment
          name: web
        patch: |-
        """) + indented(container_patch("web", "image: shop/app:v2\n"), 2)
    first = edits_for(files, V2)
    assert first == appended(files, K, "transformers:\n  - web-deployment-patch.yaml\n") | {
        "web-deployment-patch.yaml": transformer
    }
    files = with_edits(files, first)
    assert edits_for(files, in_container(image="shop/app:v3")) == swapped(
        files, "web-deployment-patch.yaml", "v2", "v3"
    )
    assert edits_for(files, V2, "api") == swapped(files, K, "newTag: v1", "newTag: v2")


def test_a_plan_that_moves_every_user_of_an_entry_changes_the_entry():
    files = single(PINNED, **TWINS)
    assert edits(files, changing(files, V2), changing(files, V2, "api")) == swapped(files, K, "v1", "v2")


def test_a_plan_that_moves_the_users_apart_still_holds():
    files = single(PINNED, **TWINS)
    changes = changing(files, V2), changing(files, in_container(image="shop/app:v3"), "api")
    assert edits(files, *changes, scope=Scope(), renders=3)[K].count("newTag: v3") == 1


def test_under_a_shared_renaming_entry_the_tag_changes_in_the_manifest():
    files = single("images:\n  - {name: shop/app, newName: mirror/app}\n", **TWINS)
    assert edits_for(files, in_container(image="mirror/app:v2")) == swapped(files, "web.yaml", "app:v1", "app:v2")


@pytest.mark.parametrize(
    ("entry", "image", "new_entry"),
    [
        (f"newTag: v4@{DIGEST}", f"shop/web:v5@{DIGEST[:-1]}c", f"newTag: v5@{DIGEST[:-1]}c"),
        (f"newTag: v4@{DIGEST}", "shop/web:v5", "newTag: v5"),
        ("newName: mirror/web:v4", "mirror/web:v5", "newName: mirror/web:v5"),
    ],
)
def test_an_entry_keeps_its_spelling(entry, image, new_entry):
    files = single(f"images:\n  - name: web\n    newName: shop/web\n    {entry}\n", web=deployment(image="web"))
    files[K] = files[K].replace("    newName: shop/web\n", "") if "newName" in entry else files[K]
    assert edits_for(files, in_container(image=image)) == swapped(files, K, entry, new_entry)


@pytest.mark.parametrize(("own", "warned"), [("", True), ("images:\n  - name: shop/web\n    newTag: v3\n", False)])
def test_a_new_override_of_a_shared_image_is_a_warning(own, warned):
    files = overlay(own, single("images:\n  - name: shop/web\n    newTag: v2\n"))
    reflection = run(files, changing(files, in_container(image="shop/web:v4"), scope=IN_PROD), scope=IN_PROD)
    assert list(reflection.edits) == [PROD]
    assert ["base/kustomization.yaml" in note for note in notes(reflection, "pins_value")] == [True] * warned


def test_a_parents_entry_that_the_image_no_longer_meets_is_no_override():
    entry = "images:\n  - name: web\n    newName: shop/web\n    newTag: {}\n"
    files = {f"east/{path}": one for path, one in single(entry.format("v2"), web=deployment(image="web")).items()}
    files[K] = "resources: [east]\n" + entry.format("v9")
    written = edits_for(files, in_container(image="shop/web:v3"), scope=Scope("east"))
    assert written == swapped(files, f"east/{K}", "v2", "v3")

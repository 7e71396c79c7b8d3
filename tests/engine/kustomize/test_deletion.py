from app.engine.scope import Scope
from tests.engine.kustomize.repos import (
    IN_PROD,
    PROD,
    K,
    appended,
    config_map,
    deployment,
    edits,
    edits_for,
    in_container,
    inline,
    overlay,
    patch_for,
    refusal,
    single,
    swapped,
)
from tests.support.engine import create, delete, notes, obj, rendered, run, written

TWO = {"web": deployment(), "api": deployment("api")}
ONLY_API = "resources:\n  - api.yaml\n"
GONE = "$patch: delete\n" + patch_for("web", "")
PAUSING = "- op: add\n  path: /spec/paused\n  value: true\n"


def paused(name):
    return patch_for(name, "spec:\n  paused: true\n")


def deleting(files, name="web", kind="Deployment", scope=None):
    return delete(rendered(files, kind, name, scope))


def apps(**settings):
    files = {K: "resources:\n  - api\n  - web\n"}
    for name, manifest in TWO.items():
        files |= {f"{name}/{path}": content for path, content in single(settings.get(name, ""), app=manifest).items()}
    return files


def test_a_file_with_other_documents_stays_listed():
    files = single(all=deployment() + "---\n" + deployment("api"))
    assert edits(files, deleting(files, "api")) == {"all.yaml": deployment()}


def test_emptied_lists_go_with_their_keys():
    files = single("replicas:\n  - {name: web, count: 3}\npatchesStrategicMerge:\n  - p.yaml\n", **TWO) | {
        "p.yaml": paused("web")
    }
    assert edits(files, deleting(files)) == {K: ONLY_API, "web.yaml": None, "p.yaml": None}


def test_a_patch_for_several_objects_loses_one_document():
    both = paused("api") + "---\n" + paused("web")
    files = single("patches:\n  - path: p.yaml\n" + inline(both), **TWO) | {"p.yaml": both}
    expected = ONLY_API + "patches:\n  - path: p.yaml\n" + inline(paused("api"))
    assert edits(files, deleting(files)) == {K: expected, "web.yaml": None, "p.yaml": paused("api")}


def test_a_patch_file_that_another_entry_uses_stays():
    entry = "  - path: p.yaml\n    target: {{name: {}}}\n"
    files = single("patches:\n" + entry.format("web") + entry.format("api"), **TWO) | {"p.yaml": PAUSING}
    assert edits(files, deleting(files)) == {K: ONLY_API + "patches:\n" + entry.format("api"), "web.yaml": None}


def test_a_replacement_loses_the_target_and_goes_with_its_source_if_nothing_misses_it():
    source = "replacements:\n  - source: {name: api, fieldPath: spec.replicas}\n    targets:\n"
    target = "      - select: {{name: {}}}\n        fieldPaths: [spec.replicas]\n"
    files = single(source + target.format("web") + target.format("db"), db=deployment("db"), **TWO)
    assert edits(files, deleting(files))[K] == files[K].replace(target.format("web"), "").replace("  - web.yaml\n", "")
    assert edits(files, deleting(files, "api"))[K] == "resources:\n  - db.yaml\n  - web.yaml\n"
    files |= swapped(files, "api.yaml", "replicas: 2", "replicas: 3")
    assert refusal(files, deleting(files, "api")) == "render_mismatch"


def test_entries_that_might_serve_something_else_stay_and_are_shown():
    settings = "images:\n  - {name: shop/web, newTag: v2}\npatches:\n" + inline(PAUSING) + "    target: {name: w.*}\n"
    files = single(settings, **TWO)
    reflection = run(files, deleting(files))
    assert written(reflection) == {K: ONLY_API + settings, "web.yaml": None}
    assert [note.split("`")[1] for note in notes(reflection, "uncertain_entry")] == ["patches", "images"]


def test_a_generator_takes_the_files_that_only_it_reads():
    entry = "  - name: {0}\n    envs: [{0}.env, shared.env]\n"
    files = single("configMapGenerator:\n" + entry.format("a") + entry.format("b")) | {
        f"{n}.env": f"{n}=1\n" for n in ("a", "b", "shared")
    }
    assert edits(files, deleting(files, "a", "ConfigMap")) == swapped(files, K, entry.format("a"), "") | {"a.env": None}


def test_the_last_generator_leaves_a_kustomization_that_builds():
    files = {K: "kind: Kustomization\nconfigMapGenerator:\n  - {name: a, literals: [A=1]}\n"}
    assert edits(files, deleting(files, "a", "ConfigMap")) == {K: "kind: Kustomization\nresources: []\n"}


def test_entries_go_at_every_level():
    files = apps() | {K: "namePrefix: eu-\nresources:\n  - api\n  - web\nreplicas:\n  - {name: web, count: 3}\n"}
    assert edits(files, deleting(files, "eu-web"))[K] == "namePrefix: eu-\nresources:\n  - api\n  - web\n"


def test_a_delete_patch_takes_the_place_of_the_overlays_entries():
    files = overlay("replicas:\n  - {name: web, count: 3}\npatches:\n" + inline(paused("web")), single(**TWO))
    assert edits(files, deleting(files, scope=IN_PROD), scope=IN_PROD) == {
        PROD: overlay("patches:\n" + inline(GONE))[PROD]
    }


def test_a_delete_patch_follows_the_convention():
    files = overlay("patchesStrategicMerge:\n  - api.yaml\n", single(**TWO)) | {"prod/api.yaml": paused("api")}
    assert edits(files, deleting(files, scope=IN_PROD)) == {PROD: files[PROD] + "  - web.yaml\n", "prod/web.yaml": GONE}


def test_a_generated_object_of_the_base_loses_the_overlays_merge():
    base = single("configMapGenerator:\n  - {name: a, literals: [A=1]}\n")
    files = overlay("configMapGenerator:\n  - {name: a, behavior: merge, literals: [A=2]}\n", base)
    patch = inline("$patch: delete\n" + patch_for("a", "", "ConfigMap", "v1"))
    assert edits(files, deleting(files, "a", "ConfigMap", IN_PROD), scope=IN_PROD) == {
        PROD: overlay("patches:\n" + patch)[PROD]
    }


def test_a_shared_component_that_needs_the_object_makes_it_a_delete_patch():
    files = {f"prod/{path}": content for path, content in single("components: [../slow]\n", **TWO).items()}
    files["slow/" + K] = "kind: Component\npatches:\n" + inline(paused("web"))
    changed = edits(files, deleting(files), scope=IN_PROD, renders=2)
    assert changed == appended(files, PROD, "patches:\n" + inline(GONE))


def test_the_second_box_is_offered_only_for_the_last_object():
    files = single(**TWO)
    assert not notes(run(files, deleting(files)), "last_object")
    assert len(notes(run(files, deleting(files), deleting(files, "api")), "last_object")) == 1
    assert not notes(run(single(), deleting(single()), create(obj(config_map("a"), "default"))), "last_object")


def test_the_box_alone_removes_nothing_that_still_has_objects():
    files = single(**TWO)
    assert edits(files, deleting(files), remove_overlay=True) == {K: ONLY_API, "web.yaml": None}


def test_a_removed_overlay_takes_its_inputs_and_leaves_what_it_does_not_read():
    files = apps(web="patches:\n  - path: p.yaml\n    target: {kind: Deployment}\n") | {
        "web/p.yaml": PAUSING,
        "web/README.md": "Web\n",
    }
    files[K] += "replicas:\n  - {name: web, count: 3}\n"
    gone = dict.fromkeys(["web/app.yaml", "web/p.yaml", "web/" + K])
    assert edits(files, deleting(files), remove_overlay=True) == gone | {K: "resources:\n  - api\n"}


def test_the_box_is_still_offered_once_it_is_ticked():
    assert len(notes(run(apps(), deleting(apps()), remove_overlay=True), "last_object")) == 1


def test_a_removed_overlay_leaves_its_base():
    files = overlay()
    assert edits(files, deleting(files, scope=IN_PROD), remove_overlay=True) == {PROD: None}


def test_a_parent_that_loses_its_last_overlay_still_builds():
    files = apps()
    changed = edits(files, deleting(files), deleting(files, "api"), remove_overlay=True, renders=2)
    assert changed == dict.fromkeys(files) | {K: "resources: []\n"}


def test_a_reference_that_cannot_be_removed_refuses_the_removal():
    files = apps() | {K: "resources:\n  - api\n  - &web web\n"}
    assert refusal(files, deleting(files), remove_overlay=True) == "overlay_referenced"
    files = apps() | {K: "resources: [api]\n", "site/" + K: "resources: [../web]\n"}
    assert (
        refusal(files, deleting(files, scope=Scope("web")), scope=Scope("web"), remove_overlay=True)
        == "overlay_referenced"
    )


def test_an_overlay_that_stays_without_its_only_object_still_builds():
    files = overlay()
    reflection = run(files, deleting(files, scope=IN_PROD), scope=IN_PROD)
    assert written(reflection) == appended(files, PROD, "patches:\n" + inline(GONE))
    assert len(notes(reflection, "last_object")) == 1


def test_a_manifest_that_a_component_adds_goes_with_its_entry():
    files = single("components: [extra]\n") | {"extra/api.yaml": deployment("api")}
    files["extra/" + K] = "kind: Component\n" + ONLY_API
    gone = {"extra/api.yaml": None, "extra/" + K: "kind: Component\nresources: []\n"}
    assert edits(files, deleting(files, "api")) == gone


def test_a_transformer_patch_goes_with_its_object():
    twins = {name: deployment(name, "shop/app:v1") for name in TWO}
    original = single("images:\n  - {name: shop/app, newTag: v1}\n", **twins)
    files = original | edits_for(original, in_container(image="shop/app:v2"))
    gone = dict.fromkeys(["web.yaml", "web-deployment-patch.yaml"])
    assert edits(files, deleting(files)) == gone | swapped(original, K, "  - web.yaml\n", "")

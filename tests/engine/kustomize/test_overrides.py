"""Where the input is shared or out of scope, the overlay gets the smallest override in the repo's own way."""

import pytest

from app.engine.scope import Scope
from tests.engine.kustomize.repos import (
    CONTAINER,
    ENV,
    IN_PROD,
    PROD,
    K,
    appended,
    changing,
    config_map,
    container_patch,
    deployment,
    edits,
    edits_for,
    in_container,
    indented,
    inline,
    overlay,
    patch_for,
    removing,
    setting,
    single,
    swapped,
    with_edits,
)
from tests.support.engine import obj, update

LEVEL = in_container(env=[{"name": "LEVEL", "value": "debug"}])
DEBUG = container_patch("web", "env:\n  - name: LEVEL\n    value: debug\n")
OPERATION = f"- op: replace\n  path: {CONTAINER}/env/0/value\n  value: debug\n"
TWO = single(web=deployment(more=ENV), api=deployment("api"))
PAUSED = patch_for("api", "spec:\n  paused: true\n")
PAUSING = "- op: add\n  path: /spec/paused\n  value: true\n"


def target(name, more=""):
    return f"    target:\n{more}      kind: Deployment\n      name: {name}\n"


def in_prod(files, patch, name="web", kind="Deployment", renders=1):
    return edits_for(files, patch, name, kind, IN_PROD, renders)


def test_without_a_convention_the_patch_is_inline():
    files = overlay()
    assert in_prod(files, LEVEL) == appended(files, PROD, "patches:\n" + inline(DEBUG))


def test_a_shared_base_in_scope_stays_as_it_is():
    files = overlay()
    assert edits(files, changing(files, LEVEL, scope=IN_PROD)) == appended(files, PROD, "patches:\n" + inline(DEBUG))


def test_a_base_in_scope_that_only_this_root_uses_is_edited():
    files = with_edits(overlay(), {"staging/" + K: None})
    assert edits_for(files, LEVEL) == swapped(files, "base/web.yaml", "info", "debug")


def test_a_base_in_scope_that_a_root_outside_uses_too_stays_as_it_is():
    files = {f"apps/{path}": content for path, content in overlay().items() if not path.startswith("staging")}
    files["sites/" + K] = "resources:\n  - ../apps/base\n"
    assert edits_for(files, LEVEL, scope=Scope("apps")) == appended(files, "apps/" + PROD, "patches:\n" + inline(DEBUG))


def test_of_two_overlays_under_one_root_only_the_right_one_changes():
    files = overlay() | {K: "resources:\n  - prod\n  - staging\n"}
    assert edits(files, changing(files, LEVEL, scope=IN_PROD)) == appended(files, PROD, "patches:\n" + inline(DEBUG))


@pytest.mark.parametrize(
    ("entry", "model", "new_entry", "new"),
    [
        (
            "patches:\n  - path: ./patches/api-patch.yml\n",
            {"patches/api-patch.yml": PAUSED},
            "  - path: ./patches/web-patch.yml\n",
            {"patches/web-patch.yml": DEBUG},
        ),
        (
            "patchesStrategicMerge:\n  - pause.yaml\n",
            {"pause.yaml": PAUSED},
            "  - web-deployment-patch.yaml\n",
            {"web-deployment-patch.yaml": DEBUG},
        ),
        ("patches:\n" + inline(PAUSING) + target("api"), {}, inline(OPERATION) + target("web"), {}),
        (
            "patchesJson6902:\n  - path: api.yaml\n" + target("api", "      group: apps\n      version: v1\n"),
            {"api.yaml": PAUSING},
            "  - path: web.yaml\n" + target("web", "      group: apps\n      version: v1\n"),
            {"web.yaml": OPERATION},
        ),
    ],
)
def test_a_new_patch_looks_like_the_others(entry, model, new_entry, new):
    files = overlay(entry, TWO) | {f"prod/{path}": content for path, content in model.items()}
    assert in_prod(files, LEVEL) == {PROD: files[PROD] + new_entry} | {
        f"prod/{p}": content for p, content in new.items()
    }


def test_an_overlay_without_patches_follows_the_one_beside_it():
    files = overlay(base=TWO) | {"staging/patch-api.yaml": PAUSED}
    files |= appended(files, "staging/" + K, "patches:\n  - path: patch-api.yaml\n")
    expected = appended(files, PROD, "patches:\n  - path: patch-web.yaml\n") | {"prod/patch-web.yaml": DEBUG}
    assert in_prod(files, LEVEL) == expected


@pytest.mark.parametrize("model", ["", "patches:\n" + inline(PAUSING) + target("api")])
def test_repeated_changes_reuse_one_patch(model):
    files = overlay(model, TWO)
    for value in ("a", "b"):
        files = with_edits(files, in_prod(files, in_container(env=[{"name": "NEW", "value": value}])))
        files = with_edits(files, in_prod(files, {"metadata": {"annotations": {"ticket": value}}}))
    assert files[PROD].count("- patch: ") == model.count("- patch: ") + 1
    assert files[PROD].count("NEW") == files[PROD].count("ticket") == 1
    files = with_edits(files, in_prod(files, in_container(env=[{"name": "NEW", "$patch": "delete"}])))
    files = with_edits(files, in_prod(files, removing("/metadata/annotations")))
    assert not any(word in files[PROD] for word in ("NEW", "env", "annotations"))


def test_a_root_that_only_gathers_leaves_the_override_to_the_overlay():
    files = overlay() | {"clusters/one/" + K: "resources: [../../prod]\n"}
    assert edits(files, changing(files, LEVEL, scope=IN_PROD)) == appended(files, PROD, "patches:\n" + inline(DEBUG))


def test_replicas_get_an_entry_unless_a_line_in_the_patch_is_less():
    files = overlay("namePrefix: eu-\n")
    scaled = in_prod(files, {"spec": {"replicas": 0}}, "eu-web")
    assert scaled == appended(files, PROD, "replicas:\n  - name: web\n    count: 0\n")
    files = overlay("patches:\n" + inline(PAUSED), TWO)
    assert in_prod(files, {"spec": {"replicas": 5}}, "api") == {PROD: files[PROD] + "        replicas: 5\n"}


def test_replicas_of_a_namesake_of_another_kind_stay():
    files = overlay(base=single(web=deployment(), db=deployment().replace("Deployment", "StatefulSet")))
    patch = inline(patch_for("web", "spec:\n  replicas: 5\n"))
    assert in_prod(files, {"spec": {"replicas": 5}}) == appended(files, PROD, "patches:\n" + patch)


def test_a_patch_uses_the_name_and_namespace_that_the_base_gives():
    files = overlay("nameSuffix: -blue\n", single("namespace: shop\nnamePrefix: eu-\n"))
    patch = DEBUG.replace("  name: web\n", "  name: eu-web\n  namespace: shop\n")
    assert in_prod(files, LEVEL, "eu-web-blue") == appended(files, PROD, "patches:\n" + inline(patch))


def test_a_target_passes_over_a_namesake_in_another_namespace():
    named = {
        space: deployment(more="args: [-a]\n").replace("name: web\n", f"name: web\n  namespace: {space}\n")
        for space in "ab"
    }
    files = overlay(base=single(**named)) | {PROD: "resources:\n  - ../base\n"}
    change = update(obj(named["b"]), in_container(args=["-a", "-b"]))
    patch = inline(f"- op: add\n  path: {CONTAINER}/args/-\n  value: -b\n") + target("web") + "      namespace: b\n"
    assert edits(files, change, scope=IN_PROD) == appended(files, PROD, "patches:\n" + patch)


def test_a_variable_of_the_base_is_removed_and_brought_back_in_the_same_patch():
    files = overlay("patches:\n" + inline(DEBUG))
    removed = in_prod(files, removing(CONTAINER + "/env/0"))
    assert removed == swapped(files, PROD, "value: debug", "$patch: delete")
    assert in_prod(files | removed, LEVEL) == {PROD: files[PROD]}


def test_a_field_of_the_base_is_removed_with_null():
    files = overlay(base=single(web=deployment(more="tty: true\n")))
    patch = inline(container_patch("web", "tty: null\n"))
    assert in_prod(files, removing(CONTAINER + "/tty")) == appended(files, PROD, "patches:\n" + patch)


def test_variables_that_refer_to_each_other_keep_their_order():
    files = overlay(base=single(web=deployment(more=ENV.replace("north", "$(LEVEL)"))))
    patch = inline(f"- op: replace\n  path: {CONTAINER}/env/1/value\n  value: $(LEVEL)-x\n") + target("web")
    assert in_prod(files, setting(CONTAINER + "/env/1/value", "$(LEVEL)-x")) == appended(
        files, PROD, "patches:\n" + patch
    )


def test_a_list_in_a_custom_resource_is_not_copied():
    route = patch_for(
        "web", "spec:\n  routes:\n    - {name: a, port: 1}\n    - {name: b, port: 2}\n", "Route", "x.example.com/v1"
    )
    files = overlay(base=single(web=route))
    patch = inline("- op: replace\n  path: /spec/routes/1/port\n  value: 3\n") + target("web").replace(
        "Deployment", "Route"
    )
    assert in_prod(files, setting("/spec/routes/1/port", 3), kind="Route") == appended(
        files, PROD, "patches:\n" + patch
    )


def test_a_label_that_the_base_stamps_is_overridden():
    files = overlay(base=single("labels:\n  - pairs: {team: a}\n", web=config_map("web")))
    patch = inline(patch_for("web", "", "ConfigMap", "v1") + "  labels:\n    team: b\n")
    assert in_prod(files, {"metadata": {"labels": {"team": "b"}}}, kind="ConfigMap") == appended(
        files, PROD, "patches:\n" + patch
    )


def test_a_shared_component_stays_and_the_overlay_overrides_it():
    files = overlay("components:\n  - ../quiet\n")
    files["quiet/" + K] = "kind: Component\npatches:\n" + inline(DEBUG.replace("debug", "warn"))
    files |= appended(files, "staging/" + K, "components:\n  - ../quiet\n")
    assert edits(files, changing(files, LEVEL, scope=IN_PROD)) == appended(files, PROD, "patches:\n" + inline(DEBUG))


def test_an_anchor_in_a_base_that_is_not_edited_is_no_obstacle():
    files = overlay(base=single(web=deployment(more=ENV.replace("info", "&level info"))))
    assert in_prod(files, LEVEL) == appended(files, PROD, "patches:\n" + inline(DEBUG))


def test_an_override_follows_line_ends_list_indent_and_a_missing_final_newline():
    files = overlay() | {PROD: "namespace: prod\r\nresources:\r\n- ../base"}
    entry = "\r\nreplicas:\r\n- name: web\r\n  count: 5"
    assert in_prod(files, {"spec": {"replicas": 5}}) == {PROD: files[PROD] + entry}
    patch = "\npatches:\n- patch: |-\n" + indented(PAUSED.replace(": api", ": web"), 4).rstrip()
    assert in_prod(files, {"spec": {"paused": True}}) == {PROD: files[PROD] + patch.replace("\n", "\r\n")}

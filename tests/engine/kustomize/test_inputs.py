"""A change goes to the input that decides the field."""

import pytest

from app.engine.scope import Scope
from tests.engine.kustomize.repos import (
    CONTAINER,
    ENV,
    K,
    appended,
    changing,
    config_map,
    container_patch,
    deployment,
    edits,
    edits_for,
    in_container,
    inline,
    inputs,
    patch_for,
    refusal,
    removing,
    setting,
    single,
    swapped,
    with_edits,
)
from tests.support.engine import rendered, run, text

LEVEL = in_container(env=[{"name": "LEVEL", "value": "debug"}])
WARN = container_patch("web", "env:\n  - name: LEVEL\n    value: warn  # quiet\n")
TARGET = "    target: {kind: Deployment, name: web}\n"
OPERATION = f"- op: replace\n  path: {CONTAINER}/env/0/value\n  value: warn\n"
INGRESS = patch_for(
    "web", "spec:\n  rules:\n    - host: a.example.com\n      http: {}\n", "Ingress", "networking.k8s.io/v1"
)


def test_the_card_names_the_input():
    files = single("replicas:\n  - {name: web, count: 3}\n")
    assert inputs(run(files, changing(files, {"spec": {"replicas": 4}}))) == ["`replicas` entry in kustomization.yaml"]


@pytest.mark.parametrize(
    ("settings", "patch"),
    [
        ("patches:\n  - path: p.yaml\n", WARN),
        ("patches:\n  - path: p.yaml\n" + TARGET, WARN.replace("name: web", "name: any")),
        ("patches:\n  - path: p.yaml\n    target: {name: w.*}\n", WARN),
        ("patches:\n  - path: p.yaml\n" + TARGET, OPERATION),
        ("patchesStrategicMerge:\n  - p.yaml\n", WARN),
        ("patchesJson6902:\n  - path: p.yaml\n" + TARGET, OPERATION),
        ("namePrefix: ''\nPatches:\n  - Path: p.yaml\n", WARN),
        (
            "patches:\n  - path: p.yaml\n" + TARGET,
            f'[{{"op": "add", "path": "{CONTAINER}/env/0/value", "value": "warn"}}]',
        ),
        (
            "transformers:\n  - p.yaml\n",
            patch_for("p", "patch: |-\n  " + WARN.replace("\n", "\n  "), "PatchTransformer", "builtin"),
        ),
    ],
)
def test_a_patch_file_of_any_form_decides(settings, patch):
    files = single(settings) | {"p.yaml": patch}
    assert edits_for(files, LEVEL) == {"p.yaml": text(patch).replace("warn", "debug")}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "settings",
    [
        "patches:\n" + inline(WARN),
        "patches:\n" + inline(OPERATION) + TARGET,
        "patchesStrategicMerge:\n" + inline(WARN).replace("patch: ", ""),
        f'''patches:\n  - patch: '[{{"op": "add", "path": "{CONTAINER}/env/0/value", "value": "warn"}}]'\n''' + TARGET,
    ],
)
def test_an_inline_patch_keeps_its_other_bytes(settings, newline):
    files = {path: content.replace("\n", newline) for path, content in single(settings).items()}
    assert edits_for(files, LEVEL) == swapped(files, K, "warn", "debug")


def test_patches_run_after_the_deprecated_field_wherever_they_stand():
    files = single("patches:\n  - path: a.yaml\npatchesStrategicMerge:\n  - b.yaml\n") | {
        "a.yaml": WARN,
        "b.yaml": WARN,
    }
    assert edits_for(files, LEVEL) == swapped(files, "a.yaml", "warn", "debug")


def test_a_patch_file_with_several_documents_changes_in_the_right_one():
    both = WARN.replace("web", "api") + "---\n" + WARN
    files = single("patches:\n  - path: p.yaml\n", web=deployment(), api=deployment("api")) | {"p.yaml": both}
    assert edits_for(files, LEVEL) == {"p.yaml": WARN.replace("web", "api") + "---\n" + WARN.replace("warn", "debug")}


def test_a_field_that_no_patch_sets_goes_to_the_manifest():
    files = single("patches:\n" + inline(WARN))
    assert edits_for(files, in_container(env=[{"name": "REGION", "value": "on"}])) == swapped(
        files, "web.yaml", "north", '"on"'
    )


def test_a_new_field_of_a_container_goes_to_the_patch_that_adds_the_container():
    sidecar = container_patch("web", "image: proxy:v1\n").replace("name: app", "name: proxy")
    files = single("patches:\n  - path: p.yaml\n") | {"p.yaml": sidecar}
    assert edits_for(files, setting(CONTAINER + "/tty", True)) == {"p.yaml": sidecar + "          tty: true\n"}


def test_a_new_variable_goes_to_the_operation_that_replaces_the_list():
    operation = f"- op: replace\n  path: {CONTAINER}/env\n  value:\n    - name: A\n      value: a\n"
    files = single("patches:\n  - path: p.yaml\n" + TARGET) | {"p.yaml": operation}
    added = edits_for(files, in_container(env=[{"name": "B", "value": "b"}]))
    assert added == {"p.yaml": operation + "    - name: B\n      value: b\n"}


def test_an_operation_is_found_although_a_later_one_shifted_its_position():
    operations = (
        f"- op: replace\n  path: {CONTAINER}/env/1/value\n  value: west\n- op: remove\n  path: {CONTAINER}/env/0\n"
    )
    files = single("patches:\n  - path: p.yaml\n" + TARGET) | {"p.yaml": operations}
    changed = edits_for(files, setting(CONTAINER + "/env/0/value", "east"), renders=2)
    assert changed == swapped(files, "p.yaml", "west", "east")


def test_an_operation_inside_a_list_without_keys_decides_its_leaf():
    operation = "- op: replace\n  path: /spec/rules/0/host\n  value: b.example.com\n"
    files = single("patches:\n  - path: p.yaml\n    target: {kind: Ingress}\n", web=INGRESS) | {"p.yaml": operation}
    changed = edits_for(files, setting("/spec/rules/0/host", "c.example.com"), kind="Ingress")
    assert changed == swapped(files, "p.yaml", "b.example", "c.example")


def test_an_appended_argument_is_changed_removed_and_followed_where_it_is_appended():
    operation = f"- op: add\n  path: {CONTAINER}/args/-\n  value: --b\n"
    files = single("patches:\n  - path: p.yaml\n" + TARGET, web=deployment(more="args: [--a]\n")) | {
        "p.yaml": operation
    }
    assert edits_for(files, in_container(args=["--a", "--c"])) == swapped(files, "p.yaml", "--b", "--c")
    assert edits_for(files, in_container(args=["--a"])) == {"p.yaml": None, K: "resources:\n  - web.yaml\n"}
    longer = edits_for(files, in_container(args=["--a", "--b", "--c"]), renders=2)
    assert longer == {"p.yaml": operation + operation.replace("--b", "--c")}
    assert edits_for(files, in_container(args=["--z", "--b"])) == swapped(files, "web.yaml", "--a", "--z")


def test_a_patch_that_overrides_a_variable_says_that_it_goes():
    files = single("patches:\n  - path: p.yaml\n") | {"p.yaml": WARN}
    gone = swapped(files, "p.yaml", "value: warn  # quiet", "$patch: delete")
    assert edits_for(files, removing(CONTAINER + "/env/0")) == gone


def test_a_variable_that_only_a_patch_has_leaves_that_patch():
    files = single("patches:\n  - path: p.yaml\n", web=deployment()) | {"p.yaml": WARN}
    assert edits_for(files, removing(CONTAINER + "/env")) == {"p.yaml": container_patch("web", "")}


def test_removed_replicas_leave_the_entry_and_the_manifest():
    files = single("replicas:\n  - {name: web, count: 3}\n")
    manifest = swapped(files, "web.yaml", "  replicas: 2\n", "")
    assert edits_for(files, removing("/spec/replicas")) == manifest | {K: "resources:\n  - web.yaml\n"}


def test_a_removed_annotation_leaves_the_patch_its_name_and_the_rest():
    patch = patch_for("web", "").removesuffix("\n") + "\n  annotations:\n    a: b\nspec:\n  paused: true\n"
    files = single("patches:\n  - path: p.yaml\n") | {"p.yaml": patch}
    assert edits_for(files, removing("/metadata/annotations")) == swapped(
        files, "p.yaml", "  annotations:\n    a: b\n", ""
    )


def test_a_field_that_a_patch_nulls_comes_back_in_that_patch():
    files = single("patches:\n" + inline(patch_for("web", "spec:\n  replicas: null\n")))
    assert edits_for(files, {"spec": {"replicas": 4}}) == swapped(files, K, "null", "4")


def test_a_component_decides_before_the_kustomization_that_uses_it():
    files = single("components:\n  - quiet\n") | {"quiet/" + K: "kind: Component\npatches:\n" + inline(WARN)}
    assert edits_for(files, LEVEL) == swapped(files, "quiet/" + K, "warn", "debug")
    files |= appended(files, K, "patches:\n" + inline(WARN))
    assert edits_for(files, LEVEL) == swapped(files, K, "warn", "debug")


def test_a_label_changes_where_it_is_stamped_if_nothing_else_gets_it():
    files = single("labels:\n  - pairs:\n      team: a\n")
    assert edits_for(files, {"metadata": {"labels": {"team": "b"}}}) == swapped(files, K, "team: a", "team: b")
    assert edits_for(files, removing("/metadata/labels")) == {K: "resources:\n  - web.yaml\n"}


def test_a_shared_annotation_changes_in_its_entry_only_for_all_objects():
    files = single("commonAnnotations:\n  team: a\n", web=config_map("web"), api=config_map("api"))
    changes = [
        changing(files, {"metadata": {"annotations": {"team": "b"}}}, name, "ConfigMap") for name in ("web", "api")
    ]
    after = with_edits(files, edits(files, changes[0]))
    teams = [rendered(after, "ConfigMap", name)["metadata"]["annotations"]["team"] for name in ("web", "api")]
    assert teams == ["b", "a"]
    assert edits(files, *changes) == swapped(files, K, "team: a", "team: b")


def test_a_patch_for_many_objects_stays_and_one_object_gets_its_own():
    everyone = "patches:\n" + inline(WARN) + "    target: {kind: Deployment}\n"
    files = single(everyone, web=deployment(), api=deployment("api"))
    own = inline(WARN.replace("warn  # quiet", "debug")) + "    target: {kind: Deployment, name: web}\n"
    assert edits_for(files, LEVEL) == {K: files[K] + own}


def test_a_label_selector_is_followed():
    labelled = deployment(more=ENV).replace("  name: web\n", "  name: web\n  labels: {tier: front}\n")
    settings = "patches:\n" + inline(WARN) + "    target:\n      labelSelector: tier in (front, edge),!canary\n"
    files = single(settings, web=labelled, api=deployment("api", more=ENV))
    assert edits_for(files, LEVEL) == swapped(files, K, "warn", "debug")
    assert edits_for(files, LEVEL, "api") == swapped(files, "api.yaml", "info", "debug")


def test_an_object_that_a_patch_renames_is_still_found():
    files = single("patches:\n" + inline("- op: replace\n  path: /metadata/name\n  value: shop\n") + TARGET)
    assert edits_for(files, LEVEL, "shop") == swapped(files, "web.yaml", "info", "debug")


def test_a_member_of_a_list_is_edited_in_place():
    listed = "apiVersion: v1\nkind: List\nitems:\n  - " + config_map("web").replace("\n", "\n    ").rstrip() + "\n"
    files = single(web=listed)
    assert edits_for(files, {"data": {"level": "info"}}, kind="ConfigMap") == swapped(files, "web.yaml", "warn", "info")


def test_several_fields_with_several_inputs_cost_one_render():
    files = single("replicas:\n  - {name: web, count: 3}\npatches:\n" + inline(WARN))
    change = in_container(image="shop/web:v2", env=[{"name": "LEVEL", "value": "debug"}])
    change["spec"]["replicas"] = 5
    expected = {K: files[K].replace("count: 3", "count: 5").replace("warn", "debug")}
    assert edits_for(files, change) == expected | swapped(files, "web.yaml", "web:v1", "web:v2")


def test_an_anchor_in_the_deciding_patch_is_not_worked_around():
    files = single("patches:\n" + inline(WARN.replace("value: warn", "value: &level warn")))
    assert refusal(files, changing(files, LEVEL)) == "anchor"


def test_a_new_reference_gets_the_name_that_the_build_will_rename():
    files = single("namePrefix: eu-\nconfigMapGenerator:\n  - {name: settings, literals: [A=b]}\n", web=deployment())
    name = changing(files, {}, "eu-settings", "ConfigMap").identity.name
    changed = edits_for(files, in_container(envFrom=[{"configMapRef": {"name": name}}]), "eu-web", scope=Scope())
    assert changed == {"web.yaml": deployment(more="envFrom:\n  - configMapRef:\n      name: settings\n")}


def test_a_list_that_an_operation_states_gains_and_loses_items_in_that_operation():
    operation = "- op: add\n  path: /spec/rules/0/params\n  value:\n    match:\n    - '{a=\"1\"}'\n    - b\n    - c\n"
    files = single("patches:\n  - path: p.yaml\n    target: {kind: Ingress}\n", web=INGRESS) | {"p.yaml": operation}
    change = setting("/spec/rules/0/params/match", ['{a="1"}', '{x="2"}', "y1", "z", "c"])
    assert edits_for(files, change, kind="Ingress") == swapped(
        files, "p.yaml", "- b\n", "- '{x=\"2\"}'\n    - y1\n    - z\n"
    )


def test_an_override_inside_an_item_of_a_list_without_keys_does_not_copy_the_item():
    files = {"base/" + K: "resources: [web.yaml]\n", "base/web.yaml": INGRESS, "prod/" + K: "resources: [../base]\n"}
    change = setting("/spec/rules/0/host", "c.example.com")
    written = "".join(edits_for(files, change, kind="Ingress", scope=Scope("prod")).values())
    assert "path: /spec/rules/0/host" in written
    assert "http" not in written

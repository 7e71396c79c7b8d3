"""Which kustomizations are sources, and what those above and beside the scope mean for them."""

import pytest

from app.engine.scope import Scope, SourceSettings
from app.engine.survey import survey
from tests.engine.kustomize.repos import (
    CONTAINER,
    IN_PROD,
    PROD,
    Counting,
    K,
    changing,
    config_map,
    deployment,
    edits,
    edits_for,
    in_container,
    inline,
    overlay,
    patch_for,
    refusal,
    removing,
    setting,
    single,
    swapped,
    with_edits,
)
from tests.support.engine import (
    Link,
    create,
    delete,
    fresh_tools,
    notes,
    obj,
    rendered,
    run,
    tools,
    tree_of,
    update,
    written,
)

IN_WEB = Scope("apps/web")
SCALE = {"spec": {"replicas": 5}}


def sources(files, scope=None):
    return [(source.layout, source.path) for source in survey(tree_of(files), scope or Scope(), tools()).sources]


def under(parent, own=""):
    return {f"apps/web/{path}": content for path, content in single(own).items()} | {
        K: "resources: [apps/web]\n" + parent
    }


def test_bases_components_and_unlisted_files_are_no_sources():
    files = overlay() | {
        "base/old.yaml": deployment("old"),
        "unused/" + K: "kind: Component\n",
        "loose/a.yaml": config_map("a"),
    }
    assert sources(files) == [("kustomize", "prod"), ("kustomize", "staging"), ("plain", "loose")]


def test_an_overlay_that_another_copies_is_deployed_too():
    files = overlay() | {"canary/" + K: "nameSuffix: -canary\nresources: [../prod]\n"}
    assert [path for _, path in sources(files)] == ["canary", "prod", "staging"]
    assert edits_for(files, SCALE, "web-canary").keys() == {"canary/" + K}
    change = changing(files, SCALE, scope=IN_PROD)
    assert refusal(files, change) == "render_mismatch"
    assert notes(run(files, change, scope=IN_PROD), "inherited_by")[0].startswith("canary")


def test_a_base_with_settings_of_its_own_is_deployed_too():
    assert ("kustomize", "base") in sources(overlay(), Scope(sources=(SourceSettings("base", namespace="shop"),)))


def test_every_parent_adds_to_the_identity_and_references_follow():
    generator = "configMapGenerator:\n  - {name: settings, literals: [A=1]}\n"
    files = under("", generator) | {
        K: "namespace: shop\nnamePrefix: eu-\nresources: [apps, gone.yaml]\n",
        "apps/" + K: "nameSuffix: -x\nresources: [web]\n",
    }
    files["apps/web/web.yaml"] = deployment(more="envFrom:\n  - configMapRef: {name: settings}\n")
    live = rendered(files | swapped(files, K, ", gone.yaml", ""), "ConfigMap", "eu-settings-x")
    assert edits(files, update(live, {"data": {"A": "2"}}), scope=IN_WEB) == swapped(
        files, "apps/web/" + K, "A=1", "A=2"
    )
    assert edits(files, create(obj(config_map("eu-new-x"), "shop")), scope=IN_WEB)["apps/web/new.yaml"] == config_map(
        "new"
    )


def test_a_parent_that_lists_the_manifests_themselves_gives_them_their_identity():
    files = {K: "namespace: shop\nnamePrefix: eu-\nresources: [apps/web/web.yaml]\n", "apps/web/web.yaml": deployment()}
    assert edits(files, changing(files, SCALE, "eu-web"), scope=IN_WEB) == swapped(
        files, "apps/web/web.yaml", "replicas: 2", "replicas: 5"
    )
    assert refusal(files, delete(rendered(files, "Deployment", "eu-web")), scope=IN_WEB) == "overlay_referenced"


def test_a_parent_that_does_not_include_the_scope_means_nothing():
    files = under("") | {K: "namespace: other\nresources: []\n"}
    assert rendered(files, "Deployment", "web", IN_WEB)["metadata"]["namespace"] == "default"


@pytest.mark.parametrize(
    ("parent", "patch"),
    [
        ("replicas: [{name: web, count: 4}]\n", {"spec": {"replicas": 2}}),
        ("images: [{name: shop/web, newTag: v3}]\n", in_container(image="shop/web:v4")),
        ("patches:\n" + inline(patch_for("web", "spec:\n  replicas: 4\n")), SCALE),
        (
            "patches:\n"
            + inline("- op: add\n  path: /spec/replicas\n  value: 4\n")
            + "    target: {kind: Deployment}\n",
            SCALE,
        ),
        ("commonAnnotations: {team: a}\n", {"metadata": {"annotations": {"team": "b"}}}),
        ("components: [big]\n", SCALE),
    ],
)
def test_a_field_that_a_parent_sets_is_declined(parent, patch):
    files = under(parent) | {"big/" + K: "kind: Component\nreplicas: [{name: web, count: 9}]\n"}
    assert refusal(files, changing(files, patch), scope=IN_WEB) == "overridden_above"
    assert edits(files, changing(files, {"spec": {"paused": True}}), scope=IN_WEB).keys() == {"apps/web/web.yaml"}


RENAMER = "apiVersion: builtin\nkind: %s\nmetadata: {name: t, namespace: shop}\n"


@pytest.mark.parametrize(
    ("parent", "name"),
    [
        ("namePrefix: a-\ncomponents: [eu]\n", "a-eu-web"),
        ("namePrefix: a-\ntransformers: [prefix.yaml]\n", "t-a-web"),
        ("transformers: [namespace.yaml]\n", "web"),
    ],
)
def test_a_parents_components_and_transformers_add_to_the_identity(parent, name):
    files = under(parent) | {
        "eu/" + K: "kind: Component\nnamespace: eu\nnamePrefix: eu-\n",
        "prefix.yaml": RENAMER % "PrefixSuffixTransformer" + "prefix: t-\nfieldSpecs: [{path: metadata/name}]\n",
        "namespace.yaml": RENAMER % "NamespaceTransformer",
    }
    assert edits(files, changing(files, SCALE, name), scope=IN_WEB).keys() == {"apps/web/web.yaml"}


def test_an_edit_that_would_point_a_parents_operation_at_another_item_is_declined():
    operation = f"- op: add\n  path: {CONTAINER}/env/1/value\n  value: south\n"
    files, new = under("patches:\n" + inline(operation) + "    target: {name: web}\n"), {"name": "A", "value": "a"}
    for patch in (removing(CONTAINER + "/env/0"), setting(CONTAINER + "/env/0", new)):
        assert refusal(files, changing(files, patch), scope=IN_WEB) == "overridden_above"
    for patch in (setting(CONTAINER + "/env/0/value", "debug"), setting(CONTAINER + "/env/-", new)):
        assert edits(files, changing(files, patch), scope=IN_WEB).keys() == {"apps/web/web.yaml"}


def test_an_object_that_a_parent_deletes_is_not_reflected():
    files = under("patches:\n" + inline(patch_for("web", "$patch: delete\n")))
    assert refusal(files, changing(under(""), SCALE), scope=IN_WEB) == "overridden_above"


def test_an_object_that_an_unreadable_parent_may_rename_is_not_called_undeclared():
    files = under("namePrefix: eu-\n[")
    assert refusal(files, update(obj(deployment("eu-web"), "shop"), SCALE), scope=IN_WEB) == "render_failed"
    assert refusal(files, update(obj(deployment("api"), "shop"), SCALE), scope=IN_WEB) == "not_declared"
    assert edits(files, changing(under(""), SCALE), scope=IN_WEB).keys() == {"apps/web/web.yaml"}


def test_the_base_of_an_unreadable_overlay_is_still_shared_and_no_root():
    files = overlay()
    change, files["staging/" + K] = changing(files, SCALE, scope=IN_PROD), files["staging/" + K] + "a: [\n"
    assert edits(files, change).keys() == {PROD}
    assert ["staging/" + K in note for note in notes(run(files, change), "unreadable_file")] == [True]
    del files[PROD]
    assert refusal(files, changing(single(), SCALE)) == "render_failed"


def test_a_link_that_moves_to_an_equal_file_is_followed_anew():
    files = {K: "resources: [link.yaml]\n", "a.yaml": deployment(), "b.yaml": deployment()}
    for target in ("a.yaml", "b.yaml"):
        (found,) = survey(tree_of(files | {"link.yaml": Link(target)}), Scope(), tools()).objects
        assert found.declared.file == target


def test_a_deletion_that_would_break_a_parent_is_declined():
    files = under("replicas: [{name: web, count: 4}]\n")
    assert refusal(files, delete(rendered(files, "Deployment", "web")), scope=IN_WEB) == "overridden_above"


def test_roots_outside_are_named_and_the_parent_is_not():
    files = under("") | {"sites/a/" + K: "resources: [../../apps/web]\n", "sites/b/" + K: "resources: []\n"}
    (note,) = notes(run(files, changing(files, SCALE, scope=IN_WEB), scope=IN_WEB), "inherited_by")
    assert note.startswith("sites/a,")


def test_only_the_roots_that_read_a_changed_file_are_built_again():
    files, using = overlay(), fresh_tools(kustomize=(counting := Counting()))
    first = run(files, changing(files, SCALE, scope=IN_PROD), using=using)
    assert sorted(counting.built) == ["./prod", "./prod", "./staging"]
    committed = with_edits(files, written(first))
    again = run(committed, changing(committed, {"spec": {"replicas": 6}}, scope=IN_PROD), using=using)
    assert counting.built[3:] == ["./prod"]
    assert written(again) == swapped(committed, PROD, "count: 5", "count: 6")


def test_an_unreadable_file_that_no_kustomization_lists_is_named():
    files = single() | {"old.yaml": "a: {{ x }\n"}
    reflection = run(files, changing(files, SCALE))
    assert reflection.files == ["web.yaml"]
    assert ["old.yaml" in note for note in notes(reflection, "unreadable_file")] == [True]


def test_an_unreadable_manifest_is_named_beside_the_root_that_it_breaks():
    files = overlay() | {"other/" + K: "1: 2\nresources: [x.yaml]\n", "other/x.yaml": "a: [\n"}
    reflection = run(files, changing(files, SCALE, scope=IN_PROD))
    assert ["other/x.yaml" in note for note in notes(reflection, "unreadable_file")] == [True]


def test_a_base_that_one_root_includes_twice_is_shared():
    files = {path: content.replace("namespace: ", "namePrefix: ") for path, content in overlay().items()}
    files[K] = "resources: [prod, staging]\n"
    assert edits_for(files, SCALE, "prodweb") == {PROD: files[PROD] + "replicas:\n  - name: web\n    count: 5\n"}


def test_an_object_that_one_kustomization_lists_twice_is_ambiguous():
    files = single("namePrefix: eu-\n", a=deployment(), b=deployment(), c=deployment("api"))
    twice, once = (update(obj(deployment(name), "default"), SCALE) for name in ("eu-web", "eu-api"))
    reflection = run(files, twice, once)
    assert [row.reason.code for row in reflection.rows] == ["ambiguous", "render_failed"]
    assert "a.yaml, b.yaml" in notes(reflection, "conflicting_declaration")[0]


@pytest.mark.parametrize(
    ("parent", "reason"),
    [
        ("configMapGenerator: [{name: flags, behavior: merge, literals: [b=2]}]\n", "overridden_above"),
        ("patches:\n" + inline(config_map("flags", "b: two")), "overridden_above"),
        ("", "not_declared"),
    ],
)
def test_a_generated_object_whose_hash_a_parent_changes_is_not_called_undeclared(parent, reason):
    files = under(parent, "configMapGenerator: [{name: flags, literals: [a=1]}]\n")
    live = obj(config_map("flags-2222222222", "a: '1'"), "default")
    assert refusal(files, update(live, {"data": {"a": "3"}}), scope=IN_WEB) == reason


def test_a_component_that_nothing_includes_declares_nothing_but_is_named():
    files = {f"extra/{path}": content for path, content in single("kind: Component\n").items()}
    reason = run(files, update(obj(deployment(), "default"), SCALE)).reason
    assert (reason.code, reason.params["file"]) == ("not_declared", "extra/web.yaml")

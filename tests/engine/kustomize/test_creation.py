from app.engine.scope import Scope
from tests.engine.kustomize.repos import (
    IN_PROD,
    PROD,
    K,
    appended,
    config_map,
    deployment,
    edits,
    overlay,
    refusal,
    single,
    swapped,
    with_edits,
)
from tests.support.engine import create, delete, notes, obj, rendered, run

BANNER = config_map("banner")


def new(name="banner", namespace="prod", data="level: warn"):
    return create(obj(config_map(name, data), namespace))


def test_prefix_suffix_and_namespace_are_left_to_the_build():
    files = overlay("namePrefix: eu-\nnameSuffix: -blue\n")
    listed = swapped(files, PROD, "  - ../base\n", "  - ../base\n  - banner-configmap.yaml\n")
    assert edits(files, new("eu-banner-blue"), scope=IN_PROD) == listed | {"prod/banner-configmap.yaml": BANNER}


def test_a_name_or_namespace_that_the_build_would_change_has_no_place():
    assert refusal(overlay("namePrefix: eu-\n"), new(), scope=IN_PROD) == "no_place"
    assert refusal(overlay(), new(namespace="other"), scope=IN_PROD) == "no_place"


def test_it_goes_to_the_overlay_of_its_namespace_and_not_to_the_shared_base():
    assert edits(overlay(), new(namespace="staging")).keys() == {"staging/" + K, "staging/banner-configmap.yaml"}


def test_folder_name_extension_and_spelling_follow_the_neighbours():
    files = {
        K: "namespace: prod\nnamePrefix: eu-\nresources:\n- ./k8s/deployment-web.yml\n",
        "k8s/deployment-web.yml": "---\n" + deployment(),
    }
    expected = appended(files, K, "- ./k8s/configmap-banner.yml\n") | {"k8s/configmap-banner.yml": "---\n" + BANNER}
    assert edits(files, new("eu-banner")) == expected


def test_it_joins_the_kustomization_of_its_nearest_relative():
    files = {K: "namespace: prod\nresources: [api, web]\n"}
    for name in ("api", "web"):
        files |= {f"{name}/{path}": content for path, content in single(deployment=deployment(name)).items()}
    expected = {"web/" + K: files["web/" + K] + "  - configmap.yaml\n"} | {
        "web/configmap.yaml": config_map("web-flags")
    }
    assert edits(files, new("web-flags")) == expected


def test_the_namespace_is_written_where_no_kustomization_gives_it():
    scope = Scope(namespace="prod", namespace_is_stated=True)
    assert edits(single(), new(), scope=scope)["banner.yaml"] == BANNER.replace(
        "banner\n", "banner\n  namespace: prod\n"
    )


def test_two_new_objects_get_a_file_each():
    files = single("namespace: prod\n", deployment=deployment()) | {
        K: "namespace: prod\nresources:\n  - deployment.yaml\n"
    }
    changed = edits(files, new("a"), new("b"), renders=2)
    assert changed[K] == files[K] + "  - configmap.yaml\n  - b-configmap.yaml\n"


def test_stamped_labels_are_side_effects_and_a_changed_selector_is_not():
    files = overlay("commonLabels: {team: a}\n")
    assert len(notes(run(files, new(), scope=IN_PROD), "side_effect")) == 1
    assert refusal(files, create(obj(deployment("api"), "prod")), scope=IN_PROD) == "no_place"


def test_an_emptied_kustomization_takes_a_new_object():
    changed = edits({K: "namespace: prod\nresources: []\n"}, new())
    assert changed == {K: "namespace: prod\nresources:\n  - banner-configmap.yaml\n", "banner-configmap.yaml": BANNER}


def test_an_object_that_a_patch_deletes_comes_back_by_losing_that_patch():
    original = overlay(base=single(web=deployment(), banner=BANNER))
    files = with_edits(
        original, edits(original, delete(rendered(original, "ConfigMap", "banner", IN_PROD)), scope=IN_PROD)
    )
    assert edits(files, new(), scope=IN_PROD) == {PROD: original[PROD]}
    changed = edits(files, new(data="level: info"), scope=IN_PROD, renders=2)[PROD]
    assert "level: info" in changed
    assert "$patch" not in changed

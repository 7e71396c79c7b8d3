import pytest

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
    inline,
    inputs,
    overlay,
    patch_for,
    refusal,
    setting,
    single,
    swapped,
)
from tests.support.engine import run, text

LEVEL = in_container(env=[{"name": "LEVEL", "value": "debug"}])
LEVEL_PATH = "spec.template.spec.containers.[name=app].env.[name=LEVEL].value"
WEB = deployment(more=ENV)


def local(data="level: warn"):
    return config_map("params", data).replace(
        "\ndata:", '\n  annotations:\n    config.kubernetes.io/local-config: "true"\ndata:'
    )


def replacing(path=LEVEL_PATH, options="", select="{name: web}"):
    return text(f"""
        replacements:
          - source: {{kind: ConfigMap, name: params, fieldPath: data.level}}
            targets:
              - select: {select}
                fieldPaths: ["{path}"]
                options: {{{options}}}
        """)


def test_the_card_says_that_the_edit_goes_to_the_source():
    files = single(replacing(), web=WEB, params=local())
    assert inputs(run(files, changing(files, LEVEL))) == ["the source of a replacement: the manifest in params.yaml"]


def test_a_source_that_is_generated_changes_in_its_env_file():
    options = 'generatorOptions:\n  annotations: {config.kubernetes.io/local-config: "true"}\n'
    files = single(replacing() + options + "configMapGenerator:\n  - {name: params, envs: [p.env]}\n", web=WEB)
    assert edits_for(files | {"p.env": "level=warn\n"}, LEVEL) == {"p.env": "level=debug\n"}


def test_only_the_delimited_part_goes_to_the_source():
    tag = replacing("spec.template.spec.containers.0.image", "delimiter: ':', index: 1")
    files = single(tag, web=WEB, params=local("level: v4"))
    assert edits_for(files, in_container(image="shop/web:v5")) == swapped(files, "params.yaml", "v4", "v5")
    assert edits_for(files, in_container(image="other/web:v4")) == swapped(
        files, "web.yaml", "shop/web:v1", "other/web:v1"
    )


def test_a_number_stays_a_string_in_its_source():
    files = single(replacing("spec.replicas"), web=WEB, params=local('level: "3"'))
    assert edits_for(files, {"spec": {"replicas": 4}}) == swapped(files, "params.yaml", '"3"', '"4"')


def test_a_replacement_into_a_list_without_keys_is_followed():
    files = single(
        replacing("spec.template.spec.containers.*.args.1"), web=deployment(more="args: [-l, x]\n"), params=local()
    )
    assert edits_for(files, setting(CONTAINER + "/args/1", "debug", "replace")) == swapped(
        files, "params.yaml", "warn", "debug"
    )


def test_a_replacement_in_its_own_file_is_followed():
    files = single("replacements:\n  - path: r.yaml\n", web=WEB, params=local())
    files["r.yaml"] = text(replacing().removeprefix("replacements:\n"))
    assert edits_for(files, LEVEL) == swapped(files, "params.yaml", "warn", "debug")


def test_a_deployed_source_changes_only_with_the_plan():
    files = single(replacing(), web=WEB, params=config_map("params"))
    changes = changing(files, LEVEL), changing(files, {"data": {"level": "debug"}}, "params", "ConfigMap")
    assert refusal(files, changes[0]) == refusal(files, changes[1]) == "render_mismatch"
    assert edits(files, *changes) == swapped(files, "params.yaml", "warn", "debug")


def test_a_replacement_in_the_base_is_overridden_by_a_patch():
    files = overlay(base=single(replacing(), web=WEB, params=config_map("params")))
    patch = inline(container_patch("web", "env:\n  - name: LEVEL\n    value: debug\n"))
    assert edits_for(files, LEVEL, scope=IN_PROD) == appended(files, PROD, "patches:\n" + patch)


def test_a_replacement_in_the_overlay_gets_a_patch_on_its_source_in_the_base():
    files = overlay(replacing(), single(web=WEB, params=local()))
    patch = inline(patch_for("params", "data:\n  level: debug\n", "ConfigMap", "v1"))
    assert edits_for(files, LEVEL, scope=IN_PROD) == appended(files, PROD, "patches:\n" + patch)


def test_an_object_named_by_a_replacement_is_still_found():
    files = single(replacing("metadata.name"), web=WEB, params=local())
    assert edits_for(files, LEVEL, "warn") == swapped(files, "web.yaml", "info", "debug")
    assert K not in edits_for(files, {"spec": {"replicas": 3}}, "warn")


@pytest.mark.parametrize(
    ("index", "written", "new", "changed"),
    [
        (-1, "cart", "eu.shop.till", {"web.yaml": ("cart", "till")}),
        (9, "cart", "till.eu.shop", {"web.yaml": ("cart", "till")}),
        (1, "cart.HERE.net", "cart.eu.shop.org", {"web.yaml": ("HERE.net", "HERE.org")}),
        (1, "cart.HERE.net", "cart.us.shop.net", {"site.yaml": ("eu.shop", "us.shop")}),
        (1, "cart.HERE", "till.us", {"web.yaml": ("cart", "till"), "site.yaml": ("eu.shop", "us")}),
    ],
)
def test_each_part_of_a_delimited_text_is_changed_where_it_comes_from(index, written, new, changed):
    site = config_map("site", "zone: eu.shop")
    site = site.replace("data:\n  zone", "  annotations: {config.kubernetes.io/local-config: 'true'}\ndata:\n  zone")
    replacement = f"""
        replacements:
          - source: {{name: site, fieldPath: data.zone}}
            targets:
              - select: {{kind: Deployment}}
                fieldPaths: [spec.template.spec.containers.0.workingDir]
                options: {{delimiter: ., index: {index}}}
        """
    files = single(replacement, web=deployment(more=f"workingDir: {written}\n"), site=site)
    expected = {file: swapped(files, file, *pair)[file] for file, pair in changed.items()}
    assert edits_for(files, in_container(workingDir=new)) == expected

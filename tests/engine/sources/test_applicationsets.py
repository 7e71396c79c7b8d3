"""Which Applications a set makes, and how a change finds its way back to a parameter."""

import pytest

from app.engine.wording import say
from tests.support.charts import scaled
from tests.support.declarations import (
    DEBUG,
    KIOSK,
    REMOTE,
    WEB,
    application_set,
    application_spec,
    changing,
    entered,
    surveyed,
    swapped,
)
from tests.support.engine import notes, obj, outcome, run, update, written

SET = "clusters/prod/set.yaml"
FILES = {
    "apps/Blog_1/web.yaml": WEB,
    "apps/shop/web.yaml": WEB,
    "apps/.hidden/web.yaml": WEB,
    "teams/a/config.json": '{"team": {"name": "red", "size": 2}}',
    "teams/b/deep/config.json": '[{"team": {"name": "blue", "size": 3}}]',
}
FOLDERS = {"git": {"repoURL": REMOTE, "revision": "HEAD", "directories": [{"path": "apps/*"}]}}
CONFIGS = {"git": {"repoURL": REMOTE, "revision": "main", "files": [{"path": "teams/*/config.json"}]}}
EAST = entered(destination="East", labels={"tier": "prod"})


def listed(*elements):
    return {"list": {"elements": list(elements)}}


def names(generator, name, scope=None, **spec):
    repo = surveyed(FILES | {SET: application_set([generator], application_spec("apps/shop"), name, **spec)}, scope)
    if failures := [say(why) for source, why in repo.failures.items() if source.layout == "applicationset"]:
        return failures[0]
    return [source.declaration.identity.name for source in repo.sources[2:]]


@pytest.mark.parametrize(
    ("generator", "older", "go", "expected"),
    [
        (listed({"a": "x", "values": {"b": "z"}}), "{{a}}-{{ values.b }}", "{{ .a }}-{{ .values.b }}", ["x-z"]),
        (
            FOLDERS,
            "{{path[0]}}-{{path.basenameNormalized}}",
            "{{ index .path.segments 0 }}-{{ .path.basename | normalize }}",
            ["apps-blog-1", "apps-shop"],
        ),
        (
            {
                "git": FOLDERS["git"]
                | {"directories": [{"path": "apps/*"}, {"path": "apps/B*", "exclude": True}], "pathParamPrefix": "app"}
            },
            "{{app.path.basename}}",
            "{{ .app.path.basename }}",
            ["shop"],
        ),
        (
            CONFIGS,
            "{{team.name}}{{team.size}}-{{path.basename}}",
            "{{ .team.name }}{{ .team.size }}-{{ .path.basename }}",
            ["red2-a", "blue3-deep"],
        ),
        (
            {"clusters": {"selector": {"matchLabels": {"tier": "prod"}}}},
            "{{nameNormalized}}-{{metadata.labels.tier}}",
            "{{ slugify .name }}-{{ .metadata.labels.tier }}",
            ["east-prod"],
        ),
        (
            {
                "clusters": {
                    "selector": {"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["prod"]}]}
                }
            },
            "{{name}}",
            "{{ .name }}",
            [],
        ),
        (
            {"matrix": {"generators": [listed({"a": "x"}, {"a": "z"}), listed({"b": "1"})]}},
            "{{a}}{{b}}",
            "{{ .a }}{{ .b }}",
            ["x1", "z1"],
        ),
        (
            {
                "merge": {
                    "mergeKeys": ["a"],
                    "generators": [
                        listed({"a": "x", "b": "1"}, {"a": "z", "b": "1"}),
                        listed({"a": "z", "b": "2"}, {"a": "q"}),
                    ],
                }
            },
            "{{a}}{{b}}",
            "{{ .a }}{{ .b }}",
            ["x1", "z2"],
        ),
        (listed({"a": "x"}, {"a": "z"}) | {"selector": {"matchLabels": {"a": "z"}}}, "{{a}}", "{{ .a }}", ["z"]),
    ],
)
def test_each_generator_gives_the_same_in_both_template_styles(generator, older, go, expected):
    assert names(generator, older, EAST) == expected
    assert names(generator, go, EAST, goTemplate=True) == expected


def test_a_matrixs_second_generator_and_values_see_the_first_ones_parameters():
    files = {
        "git": CONFIGS["git"] | {"files": [{"path": "teams/{{ .of }}/*.json"}], "values": {"v": "{{ .team.name }}"}}
    }
    matrix = {"matrix": {"generators": [listed({"of": "b"}), files]}}

    assert names(matrix, "{{ .of }}-{{ .values.v }}", goTemplate=True) == ["b-blue"]


@pytest.mark.parametrize(
    ("generator", "name", "cause"),
    [
        ({"pullRequest": {"github": {}}}, "a", "pullRequest generator needs a provider"),
        ({"clusters": {"selector": {"matchLabels": {"tier": "prod"}}}}, "a", "labels"),
        ({"merge": {"generators": [{"clusters": {}}, listed({"name": "east"})]}}, "a", "destination"),
        ({"git": FOLDERS["git"] | {"repoURL": "https://git.example.com/other"}}, "a", "git.example.com/other"),
        (listed({"a": "x"}), "{{ .a | nonsense }}", 'function "nonsense" not defined'),
        (listed({"a": "x"}), "{{ .b }}", "asks for .b"),
    ],
)
def test_a_set_that_cannot_be_followed_says_why(generator, name, cause):
    assert cause in names(generator, name, goTemplate=True, goTemplateOptions=["missingkey=error"])


def test_an_object_is_not_called_undeclared_beside_a_set_that_cannot_be_followed():
    files = {SET: application_set([{"scmProvider": {}}], application_spec("{{ .path }}"))}

    assert outcome(run(files, update(obj(WEB, "shop"), scaled(6)), scope=entered())) == (
        "write_failed",
        "render_failed",
    )


PARAMETER = application_spec("kiosk", helm={"parameters": [{"name": "replicas", "value": "{{ .pods }}"}]})


def test_a_list_element_takes_the_edit():
    elements = listed({"name": "blog", "pods": 3}, {"name": "shop", "pods": 3, "z": "last"})
    files = KIOSK | {SET: application_set([elements], PARAMETER, goTemplate=True)}

    assert written(changing(files, scaled(6))) == swapped(files, SET, "3\n            z", "6\n            z")


def test_a_generators_file_takes_the_edit_also_through_a_patch_of_the_template():
    configs = {"git": CONFIGS["git"] | {"files": [{"path": "envs/*.yaml"}]}}
    patch = "spec:\n  source:\n    helm:\n      valuesObject: {{ toJson .own }}\n"
    files = KIOSK | {f"envs/{name}.yaml": f"name: {name}\nown:\n  replicas: 3\n" for name in ("blog", "shop")}
    files[SET] = application_set([configs], application_spec("kiosk"), goTemplate=True, templatePatch=patch)

    assert written(changing(files, DEBUG)) == {"envs/shop.yaml": files["envs/shop.yaml"] + "  level: debug\n"}


def test_the_template_is_edited_only_if_it_serves_this_application_alone():
    template = application_spec("kiosk", helm={"valuesObject": {"replicas": 3}})
    one, two = (
        KIOSK | {SET: application_set([listed(*({"name": name} for name in some))], template, "{{name}}")}
        for some in (["shop"], ["shop", "blog"])
    )

    assert written(changing(one, scaled(6))) == swapped(one, SET, "replicas: 3", "replicas: 6")
    assert outcome(changing(two, scaled(6))) == ("write_failed", "render_mismatch")


def test_the_card_says_that_a_cluster_generator_may_serve_other_clusters():
    files = FILES | {SET: application_set([{"clusters": {}}], application_spec("apps/shop"), "{{name}}")}

    assert "every cluster" in notes(changing(files, scaled(6)), "inherited_by")[0]

"""Which file an edit goes to, with several environments, releases and subcharts."""

from dataclasses import replace

import pytest

from app.engine.scope import Capabilities, Scope
from app.engine.survey import survey
from app.engine.wording import say
from tests.support.charts import (
    CHART,
    CONTAINER,
    change,
    chart,
    config_map,
    container,
    deployment,
    packed,
    release,
    scaled,
    scope_of,
)
from tests.support.engine import Link, delete, fresh_tools, outcome, rendered, run, tree_of, update, written

WEB = deployment(spec="replicas: {{ .Values.replicas }}", image="web:{{ .Values.image.tag }}")
DEFAULTS = "replicas: 1\nimage:\n  tag: '1.4'\n"
PROD = scope_of("prod.yaml")
CACHE = chart(
    "size: 1\n",
    deployment(spec="replicas: {{ .Values.size }}", name="{{ .Chart.Name }}"),
    at="cache",
    metadata=CHART.replace("shop", "cache"),
)


def depending(*entries):
    return CHART + "dependencies:\n" + "".join(f"- {{name: cache, version: 1.0.0, {entry}}}\n" for entry in entries)


def test_the_last_values_file_gets_an_override_and_the_card_names_it():
    files = chart(DEFAULTS, WEB) | {"all.yaml": "image: {tag: '1.3'}\n", "prod.yaml": "# Production\nreplicas: 3\n"}

    reflection = change(files, container(image="web:1.5"), scope=scope_of("all.yaml", "prod.yaml"))

    assert written(reflection) == {"prod.yaml": '# Production\nreplicas: 3\nimage:\n  tag: "1.5"\n'}
    assert list(map(say, reflection.rows[0].inputs)) == ["image.tag in prod.yaml: 1.3 → 1.5"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", b"replicas: 2\n"),
        (b"# Nothing yet\n", b"# Nothing yet\nreplicas: 2\n"),
        (b"\xef\xbb\xbf---\r\nimage:\r\n    tag: x", b"\xef\xbb\xbf---\r\nimage:\r\n    tag: x\r\nreplicas: 2"),
        (b'{"replicas": 7}\n', b'{"replicas": 2}\n'),
        (b"replicas: 7\n---\na: 1\n", b"replicas: 7\n---\na: 1\nreplicas: 2\n"),
    ],
)
def test_a_values_file_keeps_its_form(before, after):
    assert change(chart(DEFAULTS, WEB) | {"prod.yaml": before}, scaled(2), scope=PROD).edits == {"prod.yaml": after}


def test_a_chart_without_values_gets_the_file():
    files = chart("", deployment(spec="replicas: {{ .Values.replicas | default 1 }}"), at=".")
    files = {path.removeprefix("./"): content for path, content in files.items() if "values" not in path}

    assert written(change(files, scaled(2))) == {"values.yaml": "replicas: 2\n"}


def test_a_linked_values_file_is_edited_where_it_lies():
    files = chart(DEFAULTS, WEB) | {"prod.yaml": Link("envs/a.yaml"), "envs/a.yaml": "replicas: 3\n"}

    assert written(change(files, scaled(2), scope=PROD)) == {"envs/a.yaml": "replicas: 2\n"}


def test_an_inherited_list_is_taken_over_whole_and_an_inherited_key_is_nulled():
    template = deployment("args: {{ toJson .Values.args }}", metadata="labels: {{ toJson .Values.labels }}")
    files = chart("args: [a, b]\nlabels: {x: one, z: two}\n", template) | {"prod.yaml": "a: 1\n"}

    reflection = change(files, container(args=["a", "c"]) | {"metadata": {"labels": {"x": None}}}, scope=PROD)

    assert written(reflection) == {"prod.yaml": "a: 1\nlabels:\n  x: null\nargs:\n  - a\n  - c\n"}


def test_each_release_of_a_chart_has_its_own_file():
    files = chart(DEFAULTS, WEB.replace("name: web", "name: {{ .Release.Name }}"))
    files |= {"chart/values-a.yaml": "replicas: 2\n", "chart/values-b.yaml": "replicas: 2\n"}
    scope = Scope(sources=tuple(release(f"chart/values-{name}.yaml", release=name) for name in "ab"))

    assert written(change(files, scaled(5), name="b", scope=scope)) == {"chart/values-b.yaml": "replicas: 5\n"}


def test_a_file_that_two_releases_share_is_not_edited_for_one():
    scope = Scope(sources=(release(namespace="a"), release("prod.yaml", namespace="b")))
    files = chart(DEFAULTS, WEB) | {"prod.yaml": "a: 1\n"}
    live = rendered(files, "Deployment", "web", scope_of(namespace="a"))

    assert outcome(run(files, update(live, scaled(2)), scope=scope)) == ("write_failed", "render_mismatch")


def test_a_chart_outside_the_scope_is_read_and_its_values_inside_are_edited():
    files = chart(DEFAULTS, WEB) | {"envs/prod.yaml": "replicas: 3\n"}
    scope = Scope("envs", sources=(release("envs/prod.yaml"),))

    assert written(change(files, scaled(2), scope=scope)) == {"envs/prod.yaml": "replicas: 2\n"}


def test_a_value_of_its_own_is_preferred_to_a_global_one():
    files = chart("global:\n  tag: v1\n", deployment(image="web:{{ .Values.tag | default .Values.global.tag }}"))

    assert written(change(files, container(image="web:v2"))) == {"chart/values.yaml": "global:\n  tag: v1\ntag: v2\n"}


def test_a_value_that_a_later_one_makes_needless_is_left_out():
    own = deployment(spec="replicas: {{ .Values.web.replicas | default .Values.global.size }}")
    files = chart(
        "global:\n  size: 1\nweb: {}\n", own, deployment(spec="replicas: {{ .Values.global.size }}", name="api")
    )

    reflection = run(files, *(update(rendered(files, "Deployment", name), scaled(3)) for name in ("web", "api")))

    assert written(reflection) == {"chart/values.yaml": "global:\n  size: 3\nweb: {}\n"}
    assert [say(words) for row in reflection.rows for words in row.inputs] == [
        "global.size in chart/values.yaml: 1 → 3"
    ]


def test_a_packed_subchart_under_two_aliases_gets_values_for_one():
    files = chart("a: 1\n", metadata=depending("alias: hot", "alias: cold")) | {"chart/charts/cache.tgz": packed(CACHE)}

    assert written(change(files, scaled(2), name="cold")) == {"chart/values.yaml": "a: 1\ncold:\n  size: 2\n"}


def test_a_subcharts_global_is_set_at_the_top():
    files = chart("a: 1\n", metadata=depending("repository: 'file://../cache'")) | CACHE
    files |= {"cache/values.yaml": "global: {size: 1}\n"}
    files["cache/templates/0.yaml"] = files["cache/templates/0.yaml"].replace(".size", ".global.size")

    assert written(change(files, scaled(2), name="cache")) == {"chart/values.yaml": "a: 1\nglobal:\n  size: 2\n"}


def test_a_subcharts_only_object_is_deleted_by_its_condition():
    files = chart("a: 1\n", metadata=depending("repository: 'file://../cache', condition: cache.enabled")) | CACHE

    reflection = run(files, delete(rendered(files, "Deployment", "cache")))

    assert written(reflection) == {"chart/values.yaml": "a: 1\ncache:\n  enabled: false\n"}


def test_dependencies_and_libraries_are_no_sources_of_their_own():
    files = chart("", metadata=depending("repository: 'file://../cache'")) | CACHE
    files |= chart("", at="lib", metadata=CHART + "type: library\n") | chart("", WEB, at="chart/charts/other")

    assert [source.path for source in survey(tree_of(files), Scope(), fresh_tools()).sources] == ["chart"]


def test_a_chart_sees_its_files_and_the_clusters_version_and_apis():
    data = """
        version: {{ .Capabilities.KubeVersion.Version }}
        routes: {{ .Capabilities.APIVersions.Has "example.com/v1/Route" | quote }}
        file: {{ .Files.Get "files/a.txt" }}"""
    scope = Scope(capabilities=Capabilities("v1.29.4-eks-1", ("example.com/v1", "example.com/v1/Route")))

    live = rendered(chart("", config_map(data)) | {"chart/files/a.txt": "text"}, "ConfigMap", "web", scope)

    assert live["data"] == {"version": "v1.29.4", "routes": "true", "file": "text"}


def test_a_renamed_container_keeps_the_defaults_that_its_template_spells_out():
    files = chart("called: main\n", deployment("imagePullPolicy: IfNotPresent").replace("main", "{{ .Values.called }}"))
    live = update(rendered(files, "Deployment", "web"), container(terminationMessagePath="/dev/termination-log")).after

    reflection = run(files, update(live, [{"op": "replace", "path": f"{CONTAINER}/name", "value": "app"}]))

    assert written(reflection) == {"chart/values.yaml": "called: app\n"}


def test_a_template_may_use_an_anchor_twice():
    files = chart(DEFAULTS, deployment("command: [&a x, *a]\nargs: [&a z, *a]", "replicas: {{ .Values.replicas }}"))

    assert outcome(change(files, scaled(2))) == ("reflected", None)


def test_a_repeated_plan_renders_nothing_but_an_edited_template_is_read_anew():
    calls, real = [], fresh_tools().helm

    def helm(*arguments, **options):
        calls.append(arguments)
        return real(*arguments, **options)

    helm.version = real.version
    tools, values = fresh_tools(helm=helm), DEFAULTS + "size: 1\n"
    first, again = (change(chart(values, WEB), scaled(2), using=tools) for _ in range(2))
    assert (len(calls), first.edits) == (2, again.edits)

    other = change(chart(values, WEB.replace(".replicas", ".size")), scaled(2), using=tools)
    assert written(other) == {"chart/values.yaml": DEFAULTS + "size: 2\n"}


def test_a_random_checksum_that_comes_along_with_a_change_does_not_hold_it_up():
    template = deployment(
        spec="replicas: {{ .Values.count }}", metadata="annotations:\n  checksum/a: a{{ randAlpha 20 }}"
    )
    files, checksum = chart("count: 1\n", template), {"metadata": {"annotations": {"checksum/a": "b"}}}

    assert written(change(files, scaled(2) | checksum)) == {"chart/values.yaml": "count: 2\n"}
    assert outcome(change(files, checksum)) == ("write_failed", "not_a_value")


def test_hooks_tests_the_time_and_chance_are_no_obstacle():
    hook = deployment(
        spec="replicas: {{ .Values.replicas }}", name="check", metadata="annotations: {helm.sh/hook: test}"
    )
    moving = config_map('day: {{ now | date "2006-01-02" | quote }}\nnoise: {{ randAlpha 20 }}')
    files = chart(DEFAULTS, WEB, hook, moving)
    repo = survey(tree_of(files), Scope(), fresh_tools())

    assert outcome(change(files, scaled(2))) == ("reflected", None)
    assert [repo.is_volatile(found, ("data", "day")) for found in repo.objects] == [True, False]


@pytest.mark.parametrize("form", ["loose", "packed", "packed twice"])
def test_the_time_is_volatile_in_a_subchart_however_it_is_vendored(form):
    inner = chart("", config_map('day: {{ now | date "2006-01-02" | quote }}\nfixed: a'), at="shop")
    middle = chart("", at="cache", metadata=CHART.replace("shop", "cache"))
    vendored = {
        "loose": lambda: inner,
        "packed": lambda: {"shop-1.0.0.tgz": packed(inner)},
        "packed twice": lambda: {"cache-1.0.0.tgz": packed(middle | {"cache/charts/shop.tgz": packed(inner)})},
    }[form]()
    files = chart("", metadata=CHART.replace("shop", "top")) | {f"chart/charts/{n}": c for n, c in vendored.items()}
    repo = survey(tree_of(files), Scope(), fresh_tools())

    (found,) = repo.objects
    assert [repo.is_volatile(found, ("data", key)) for key in ("day", "fixed")] == [True, False]


LIMITED = deployment("resources: {{ toJson .Values.resources }}")
LIMITS = "resources:\n  limits: {cpu: 1, memory: 1Gi}\n"
NO_MEMORY_LIMIT = container(resources={"limits": {"memory": None}})


def test_a_limit_from_the_charts_defaults_is_removed_by_a_null():
    reflection = change(chart(LIMITS, LIMITED) | {"prod.yaml": "a: 1\n"}, NO_MEMORY_LIMIT, scope=PROD)

    assert written(reflection) == {"prod.yaml": "a: 1\nresources:\n  limits:\n    memory: null\n"}


@pytest.mark.parametrize("major", [3, 4])
def test_a_null_that_helm_would_print_as_a_limit_is_not_written(major):
    files = chart("resources: {}\n", LIMITED) | {"all.yaml": LIMITS, "prod.yaml": "a: 1\n"}

    reflection = change(files, NO_MEMORY_LIMIT, scope=replace(scope_of("all.yaml", "prod.yaml"), helm=major))

    assert outcome(reflection) == ("write_failed", "render_mismatch")
    assert "would be null" in say(reflection.reason)


@pytest.mark.parametrize(("major", "state"), [(3, "reflected"), (4, "write_failed")])
def test_a_parents_null_removes_a_subcharts_limit_only_under_helm_3(major, state):
    inner = chart(LIMITS, LIMITED, at="chart/charts/cache", metadata=CHART.replace("shop", "cache"))
    files = chart("cache:\n  a: 1\n", metadata=depending("")) | inner

    assert change(files, NO_MEMORY_LIMIT, scope=Scope(helm=major)).state == state

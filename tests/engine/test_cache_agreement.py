"""A warm cache must answer as an empty one does, whatever has changed in the repo or the settings since."""

import random

import pytest

from app.engine.scope import Scope, SourceSettings
from tests.support.charts import CHART, release
from tests.support.declarations import REMOTE, application, entered, kustomization
from tests.support.engine import Link, Remembering, create, delete, fresh_tools, obj, outcome, run, tools, update
from tests.support.manifests import config, manifest

K = "kustomization.yaml"
THEMES = ("light", "dark", "sepia")
FLAGS = [config(namespace=None, theme=theme) for theme in THEMES]
PATCH = "patches: [{path: patch.yaml}]\n"
SECRET = manifest("Secret", "login", None, "stringData: {word: '{{ .Values.word }}'}\n")


def printing(value):
    return config(namespace=None, theme="{{ " + value + " }}")


# For each layout: what each file may hold, a working form first, and None for no file; then the scopes.
PLAIN = (
    {
        "x/p.yaml": [*FLAGS, config(), config("other"), None],
        "x/q.yaml": ["", "[", Link("../y/p.yaml"), Link("../y/q.yaml")],
        "y/p.yaml": [None, config(), config("other")],
        "y/q.yaml": [None, config(), config(theme="&a light")],
    },
    [
        Scope(path, namespace, sources=(SourceSettings("x", **stated),))
        for path in (".", "x")
        for namespace in ("shop", "default")
        for stated in ({}, {"namespace": "shop"}, {"exclude": True})
    ],
)
KUSTOMIZE = (
    {
        "base/" + K: ["resources: [flags.yaml]\n", "resources: [link.yaml]\n", "resources: [a.yaml, b.yaml]\n"],
        "base/flags.yaml": FLAGS,
        "base/link.yaml": [Link("flags.yaml"), Link("a.yaml")],
        "base/a.yaml": FLAGS,
        "base/b.yaml": [config("other", None), "["],
        "prod/" + K: [f"resources: [../base]\n{more}" for more in ("", PATCH, "namespace: shop\n" + PATCH, "[")],
        "prod/patch.yaml": FLAGS,
        "staging/" + K: [None, "namespace: staging\nresources: [../base]\n"],
        K: [None, *(f"resources: [prod]\n{more}" for more in ("namespace: shop\n", "components: [top]\n"))],
        "top/" + K: [f"kind: Component\n{more}" for more in ("namespace: shop\n", "namePrefix: eu-\n", PATCH)],
        "top/patch.yaml": FLAGS,
    },
    [Scope(path, namespace) for path in (".", "prod") for namespace in ("shop", "shop", "default")],
)
HELM = (
    {
        "chart/Chart.yaml": [CHART, CHART.replace("2.4", "light")],
        "chart/values.yaml": [f"theme: {theme}\nword: hunter2\nlook: light\n" for theme in THEMES],
        "chart/templates/flags.yaml": [
            *map(printing, (".Values.theme", 'include "theme" .', ".Chart.AppVersion", '.Files.Get "theme"')),
            "{{ if .Values.look }}\n" + printing(".Values.theme") + "{{ end }}",
        ],
        "chart/templates/_helpers.tpl": [
            '{{ define "theme" }}{{ ' + value + " }}{{ end }}" for value in (".Values.look", ".Release.Name")
        ],
        "chart/templates/login.yaml": [None, SECRET, SECRET.replace(".word", ".theme")],
        "chart/theme": THEMES,
        "prod.yaml": ["", "theme: sepia\n", "look: dark\nword: hunter3\n", "["],
    },
    [
        Scope(namespace="shop", sources=(release(*values, **stated),))
        for values in ((), ("prod.yaml",))
        for stated in ({}, {"release": "light"}, {"namespace": "other"}, {"extra_values": {"theme": "sepia"}})
    ],
)
SUBSTITUTING = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}
DECLARED = (
    {
        "clusters/prod/app.yaml": [
            kustomization("app", postBuild=SUBSTITUTING),
            kustomization("app"),
            application("app"),
            application("app", directory={"recurse": True}),
            application("app", targetRevision="v1"),
        ],
        "clusters/prod/settings.yaml": [*(config("settings", "flux-system", theme) for theme in THEMES), None],
        "clusters/stage/app.yaml": [None, application("app"), application("other")],
        "app/flags.yaml": [config(namespace=None, theme="${theme}"), *FLAGS, None],
        "app/inner/flags.yaml": [None, None, config(), config("other")],
        "app/" + K: [None, None, "resources: [flags.yaml]\n"],
        "app/.argocd-source.yaml": [None, "directory: {exclude: flags.yaml}\n"],
        ".sourceignore": [None, "inner\n"],
    },
    [entered(), Scope("app", addresses=(REMOTE,)), Scope(addresses=(REMOTE,))],
)
LAYOUTS = {"plain": PLAIN, "kustomize": KUSTOMIZE, "helm": HELM, "declared": DECLARED}
# The engine's caches are on trial, and not the programs.
PROGRAMS = {"kustomize": tools().kustomize, "helm": Remembering(tools().helm)}


def trial(layout, seed, steps):
    """Returns the reasons that were met. Few things differ from step to step, so that a key which is too short hits."""
    (forms, scopes), rng, warm, seen = LAYOUTS[layout], random.Random(seed), fresh_tools(**PROGRAMS), set()
    held, scope, live = {path: choices[0] for path, choices in forms.items()}, scopes[0], obj(config())
    for _ in range(steps):
        files = {path: content for path, content in held.items() if content is not None}
        change = rng.choice([*[update(live, {"data": {"theme": "dark"}})] * 4, delete(live), create(live)])
        reflection = run(files, change, scope=scope, using=warm)
        assert reflection == run(files, change, scope=scope, using=fresh_tools(**PROGRAMS)), (
            files,
            scope,
            change.verb,
        )
        seen.add(outcome(reflection)[1])
        path = rng.choice(list(forms))
        held[path] = rng.choice(forms[path])
        scope = rng.choice(scopes) if rng.random() < 0.2 else scope
    return seen


@pytest.mark.parametrize(("layout", "steps"), [("plain", 300), ("kustomize", 20), ("helm", 12), ("declared", 40)])
def test_cached_and_uncached_runs_agree_across_random_edits(layout, steps):
    assert trial(layout, 1, steps) > {None}


@pytest.mark.long
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(100, 103))
def test_the_same_over_many_edits(layout, seed):
    assert trial(layout, seed, 100) > {None, "already_in_repo", "not_declared"}

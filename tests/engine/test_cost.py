"""What a plan renders follows the change, and not the size of the repo."""

from dataclasses import replace

import pytest

from app.adapters.disk_cache import DiskCache
from app.engine.scope import Scope
from tests.bench import monorepos
from tests.support.charts import chart, scaled
from tests.support.declarations import REMOTE, application, entered
from tests.support.engine import fresh_tools, obj, outcome, run, tools, update, written

LIVE = obj(monorepos.DEPLOYMENT.format(name="web"), "shop")


class Counting:
    """A real renderer that notes the name or folder of what it renders."""

    def __init__(self, renderer):
        self.renderer, self.version, self.rendered = renderer, renderer.version, []

    def __call__(self, files, arguments, *, network=False):
        self.rendered.append(arguments[-2] if arguments[0] == "template" else arguments[1])
        return self.renderer(files, arguments, network=network)


def counted(renderer, **more):
    counting = Counting(renderer)
    return counting.rendered, fresh_tools(kustomize=counting, helm=counting, helm_majors={}, **more)


@pytest.mark.parametrize(
    ("files", "scope", "program", "expected"),
    [
        (monorepos.overlays(4, "shop"), Scope("apps"), "kustomize", {"./apps/web"}),
        (monorepos.applications(4, "shop", REMOTE), entered(), "helm", {"web"}),
        (monorepos.chart_of_applications(4, "shop", REMOTE), entered(), "helm", {"web", "apps"}),
    ],
    ids=["overlays", "applications", "a chart of applications"],
)
def test_a_plan_after_a_commit_renders_only_what_it_edits(files, scope, program, expected):
    rendered, using = counted(getattr(tools(), program))
    files = files | written(run(files, update(LIVE, scaled(2)), scope=scope, using=using))
    rendered.clear()

    assert run(files, update(LIVE, scaled(3)), scope=scope, using=using).files
    assert set(rendered) == expected


def test_another_process_finds_the_renders_on_disk(tmp_path):
    files, store = monorepos.overlays(2, "shop"), DiskCache(tmp_path, 10**7)
    (first, one), (second, other) = (counted(tools().kustomize, store=store) for _ in range(2))

    assert run(files, update(LIVE, scaled(2)), using=one) == run(files, update(LIVE, scaled(2)), using=other)
    assert (len(first), second) == (3, [])


def test_a_source_that_timed_out_is_tried_again_only_by_a_plan_that_needs_it(monkeypatch):
    files = monorepos.applications(1, "shop", REMOTE) | {"clusters/prod/slow.yaml": application("slow", "slow")}
    files |= chart("", "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}", at="slow")
    real = tools().helm

    def helm(files, arguments, **options):
        return (replace(real, seconds=0.1) if "slow" in arguments else real)(files, arguments, **options)

    helm.version = real.version
    rendered, using = counted(helm)
    unknown = update(obj(monorepos.DEPLOYMENT.format(name="other"), "shop"), scaled(2))

    def plan(change):
        return outcome(run(files, change, scope=entered(), using=using))[1], rendered.count("slow")

    assert [plan(update(LIVE, scaled(2))), plan(unknown)] == [(None, 1), ("limit", 1)]
    monkeypatch.setattr("app.engine.reflect.RETRY_SECONDS", 0)
    assert [plan(update(LIVE, scaled(3))), plan(unknown)] == [(None, 1), ("limit", 2)]

import shutil

from app.adapters import renderers
from app.bindings import progress, warming
from app.platform.settings import settings
from tests.support.portal import html
from tests.support.shop import WEB, state

PASSWORD = "correct-horse-battery"
KUSTOMIZED = {
    "apps/kustomization.yaml": f"resources: [web.yaml]\nsecretGenerator: [{{name: db, literals: [word={PASSWORD}]}}]\n",
    "apps/web.yaml": WEB,
}


def test_a_plan_finds_the_repo_rendered_and_the_disk_holds_nothing_readable(bound, monkeypatch):
    bound.repo.commit({path: f"{text}# {bound.namespace}\n" for path, text in KUSTOMIZED.items()})
    runs, real = [], renderers.Program.__call__
    monkeypatch.setattr(renderers.Program, "__call__", lambda *given, **more: runs.append(1) or real(*given, **more))
    monkeypatch.setattr(warming, "_warmed", {})

    warming.warm_all()

    (stored,) = (file.read_bytes() for file in (settings().data_dir / "renders").iterdir())
    assert len(runs) == 1
    assert b"Secret" not in stored
    shutil.rmtree(settings().data_dir / "renders")
    assert state(bound.plan(bound.scale(5))) == ("reflected", None)
    assert len(runs) == 2  # the proof


def test_the_card_shows_how_far_a_long_reading_has_come(bound, monkeypatch):
    monkeypatch.setattr(progress, "_EVERY_SECONDS", 0)
    pages, report = bound.portal.pages("operator"), progress.Reporter(bound.cluster)
    card = f"/operations/{bound.ask(bound.scale(5)).json['id']}"

    report(12, 400)
    shown = html(pages.get(card)).select_one("[hx-get$='/progress']")
    assert "12 of the 400 sources" in shown.text
    report(400, 400)
    assert pages.get(shown["hx-get"]).text == ""

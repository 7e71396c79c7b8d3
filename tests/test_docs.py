import re
from pathlib import Path

import pytest

from app.engine import note_wording, reason_wording
from app.engine.stages.helm import wording as helm
from app.engine.stages.kustomize import wording as kustomize
from app.operations import wording
from app.operations.lifecycle import Status

TOP = Path(__file__).parent.parent
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted(TOP.glob("docs/*.md"))]


def codes(*tables):
    return {key.partition(".")[0] for table in tables for key in table} - {"input"}


def quoted_in(*names):
    return {word for name in names for word in re.findall(r"`(\w+)`", (TOP / "docs" / name).read_text())}


def test_every_status_and_reason_is_explained():
    assert {*Status, *codes(wording.REASONS, reason_wording.WORDING)} - quoted_in("states.md") == set()


def test_every_note_and_every_reason_of_a_layout_is_explained():
    said = codes(wording.NOTES, note_wording.WORDING, helm.WORDING, kustomize.WORDING)
    assert said - quoted_in("states.md", "layouts.md", "kustomize.md", "helm.md") == set()


def test_no_reason_is_explained_that_is_never_given():
    first_cells = re.findall(r"^\| (`.*?`) \|", (TOP / "docs/states.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(first_cells))) - {*Status, *codes(wording.WORDING)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []

import re

import pytest

from tests.support import catalogue
from tests.support.portal import html, text

CURE = "run ./run translations, then translate what is empty or fuzzy"
# Placeholders, stray percent signs, code marks, and what would be markup: a translation is not escaped.
MUST_MATCH = re.compile(r'%\(\w+\)\w|[%`<>&"]')

each_language = pytest.mark.parametrize("language", catalogue.TRANSLATED)


@each_language
def test_every_sentence_is_translated_and_no_translation_is_left_over(language):
    translated = catalogue.read(language)
    in_use, known = ({entry.id for entry in each} for each in (catalogue.in_use(), translated))
    assert (in_use - known, known - in_use, list(translated.obsolete)) == (set(), set(), []), CURE
    assert catalogue.unfinished(translated) == [], CURE


@each_language
def test_a_translation_has_the_placeholders_of_its_sentence(language):
    differing = [
        translation
        for entry in catalogue.read(language)
        for sentence, translation in zip(catalogue.forms(entry.id), catalogue.forms(entry.string), strict=True)
        if entry.id and sorted(MUST_MATCH.findall(sentence)) != sorted(MUST_MATCH.findall(translation))
    ]
    assert differing == []


@pytest.mark.parametrize(
    ("wishes", "language", "title"),
    [
        ("tr", "tr", "Giriş yap"),
        ("tr-TR, en;q=0.5", "tr", "Giriş yap"),
        ("de, TR;q=0.8, en;q=0.5", "tr", "Giriş yap"),
        ("en-GB, tr;q=0.9", "en", "Log in"),
        ("tr;q=0", "en", "Log in"),
        ("de, *;q=0.1, ;;=", "en", "Log in"),
    ],
)
def test_the_browser_chooses_the_language_of_a_stranger(portal, wishes, language, title):
    page = html(portal.pages().get("/login", headers={"Accept-Language": wishes}))
    assert (page.html["lang"], page.h1.text) == (language, title)


def test_a_users_choice_beats_the_browser_until_it_is_withdrawn(portal):
    browser = portal.pages("support")
    browser.environ_base["HTTP_ACCEPT_LANGUAGE"] = "en"
    assert "Hesabınız" in text(browser.post("/account/language", data={"language": "tr"}, follow_redirects=True))
    assert "Your account" in text(portal.pages("operator").get("/account"))
    assert "Your account" in text(browser.post("/account/language", data={"language": ""}, follow_redirects=True))


def test_the_api_sets_the_language_and_answers_in_it(portal):
    api = portal.api("support")
    assert api.patch("/me", json={"language": "tr"}).json["language"] == "tr"
    assert api.patch("/me", json={}).json["language"] == "tr"
    assert api.patch("/me", json={"language": "de"}).json["errors"]["language"].startswith("Şunlardan birini seçin")
    assert api.patch("/me", json={"role": "admin"}).status_code == 422
    assert api.patch("/me", json={"language": None}).json["language"] is None

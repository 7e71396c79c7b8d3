"""Chooses the reader's language: their own choice, else their browser's."""

from functools import cache
from io import BytesIO
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import NullTranslations, Translations
from flask import Flask, has_request_context, request
from flask_babel import Babel, Domain, get_locale
from flask_login import current_user

from app.accounts.models import Language
from app.platform.settings import ASSETS


class _Catalogues(Domain):  # type: ignore[misc]
    def get_translations(self) -> NullTranslations:
        return _compiled(Language(str(get_locale())))


def set_up(app: Flask) -> None:
    Babel(app, locale_selector=_choose).domain_instance = _Catalogues()


def catalogue_file(language: Language) -> Path:
    return ASSETS / "translations" / f"{language}.po"


def _choose() -> str | None:
    if not has_request_context():
        return None
    if current_user.is_authenticated and current_user.language:
        return str(current_user.language)
    # Regions are dropped first, or "tr-TR, en;q=0.5" would match "en" exactly and get English.
    wishes = (tag.partition("-")[0].lower() for tag, quality in request.accept_languages if quality)
    return next((wish for wish in wishes if wish in list(Language)), None)


@cache
def _compiled(language: Language) -> NullTranslations:
    """Return a language's catalogue, compiled in memory at first use so that there is no build step to forget."""
    if language is Language.ENGLISH:
        return NullTranslations()
    compiled = BytesIO()
    with catalogue_file(language).open("rb") as source:
        write_mo(compiled, read_po(source))
    return Translations(BytesIO(compiled.getvalue()))

"""`./run translations`: brings each catalogue in step with the sentences in the code and the templates."""

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po, write_po

from app.accounts.models import Language
from app.platform.settings import ASSETS
from app.web.languages import catalogue_file

TRANSLATED = [language for language in Language if language is not Language.ENGLISH]
METHODS = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
OPTIONS = {"**.html": {"silent": "false"}}  # or a template that does not parse would seem to hold no sentence


def in_use():
    template = Catalog()
    for folder in ("app", "jobs", "templates"):
        for _file, _line, sentence, _comments, context in extract_from_dir(
            ASSETS / folder, METHODS, OPTIONS, DEFAULT_KEYWORDS
        ):
            template.add(sentence, context=context)
    return template


def read(language):
    with catalogue_file(language).open("rb") as file:
        return read_po(file, abort_invalid=True)


def forms(text):
    """A plural has several."""
    return list(text) if isinstance(text, tuple | list) else [text]


def unfinished(catalogue):
    return [entry.id for entry in catalogue if entry.id and (entry.fuzzy or not all(forms(entry.string)))]


def update(language):
    """A reworded sentence keeps its old translation, marked fuzzy until someone has checked it."""
    catalogue = read(language)
    catalogue.update(in_use(), update_creation_date=False)
    with catalogue_file(language).open("wb") as file:
        write_po(file, catalogue, width=120, no_location=True, sort_output=True, ignore_obsolete=True)
    print(f"{catalogue_file(language)}: {len(unfinished(catalogue))} of {len(catalogue)} entries are empty or fuzzy")


if __name__ == "__main__":
    for language in TRANSLATED:
        update(language)

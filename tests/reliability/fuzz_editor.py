"""Starts from the texts in FOLDER: `python -m tests.reliability.fuzz_editor FOLDER -runs=20000`."""

import contextlib
import random
import sys

import atheris

with atheris.instrument_imports(include=["app.yamltext"]):
    from app import yamltext
    from tests.reliability.editing import edit_at_random


def try_text(data):
    with contextlib.suppress(yamltext.Unreadable, yamltext.EditRefused):
        edit_at_random(random.Random(data), yamltext.decode(data)[0])


if __name__ == "__main__":
    atheris.Setup(sys.argv, try_text)
    atheris.Fuzz()

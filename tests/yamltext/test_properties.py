import collections
import contextlib
import os
import random
from pathlib import Path

import pytest
import yaml

from app.yamltext import (
    EditRefused,
    Unreadable,
    append_document,
    decode,
    dump,
    load_all,
    remove,
    remove_document,
    set_value,
    value_spans,
)
from app.yamltext.data import same
from tests.yamltext import generate, trial


@pytest.fixture(params=[100, pytest.param(500, marks=pytest.mark.long)])
def count(request):
    return request.param


def generated(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        yield rng, *generate.file(rng)


def test_generated_texts_load_as_the_data_they_were_made_from(count):
    for _, text, documents in generated(range(count)):
        assert same(load_all(text), documents), text


def test_any_edit_gives_the_intended_data_and_moves_no_other_byte(count):
    for rng, text, _ in generated(range(6 * count)):
        trial.try_edit(rng, text)


def test_another_parser_reads_a_dump_as_the_same_data(count):
    for rng, like, _ in generated(range(count)):
        value = generate.value(rng, 3)
        assert same(yaml.load(dump(value, like), yaml.CSafeLoader), value)


def test_removing_a_document_only_cuts_one_piece_out(count):
    for rng, text, documents in generated(range(count)):
        index = rng.randrange(len(documents))
        edited = remove_document(text, index)
        kept = next((i for i, character in enumerate(edited) if character != text[i]), len(edited))
        assert load_all(edited) == documents[:index] + documents[index + 1 :]
        assert text.endswith(edited[kept:])


def test_appending_a_document_keeps_all_before_it(count):
    for rng, text, documents in generated(range(count)):
        if not text.lstrip("\ufeff").startswith("{"):
            value = generate.value(rng)
            edited = append_document(text, value)
            assert load_all(edited) == [*documents, value]
            assert edited.startswith(text)


def texts_under(folder):
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".yaml", ".yml", ".json") and file.is_file():
            try:
                yield str(file.relative_to(folder)), decode(file.read_bytes())[0]
            except Unreadable:
                continue


@pytest.mark.long
def test_edits_of_many_files_are_right_or_refused_for_a_reason():
    """Tries the files under the folder that YEKE_TEST_YAML_FILES names, or else generated ones."""
    folder = os.environ.get("YEKE_TEST_YAML_FILES")
    made_up = ((str(seed), generate.file(random.Random(seed))[0]) for seed in range(3000, 13000))
    outcomes = collections.Counter()
    for name, text in texts_under(Path(folder)) if folder else made_up:
        for attempt in range(3 if trial.is_editable(text) else 0):
            try:
                trial.try_edit(random.Random(f"{name} {attempt}"), text)
                outcomes["right"] += 1
            except EditRefused as refusal:
                outcomes[refusal.reason] += 1
            except Exception as error:
                error.add_note(f"in {name}, attempt {attempt}")
                raise
    print(dict(outcomes))
    assert outcomes["right"] > 1000 * outcomes["unsupported"]


def damaged(rng, text):
    pieces = ["\t", "\r", "\n", " ", "#", "- ", "? ", ": ", ",", "&a ", "*a", "!t ", "<<: ", "|", "\x85", "\ufeff", ""]
    for _ in range(rng.randint(1, 3)):
        position = rng.randrange(len(text))
        text = text[:position] + rng.choice(pieces) + text[position + rng.randint(0, 2) :]
    return text


def test_a_damaged_text_is_edited_refused_or_unreadable_but_never_a_crash(count):
    edited = 0
    for rng, text, _ in generated(range(3 * count)):
        text = damaged(rng, text)
        with contextlib.suppress(Unreadable, EditRefused):
            documents = load_all(text)
            index = rng.randrange(len(documents) or 1)
            path = rng.choice([(), *trial.paths(documents[index] if documents else None)])
            assert all(text[start:end] for start, end in value_spans(text, index, path))
            set_value(text, index, path, generate.value(rng))
            remove(text, index, path)
            remove_document(append_document(text, {"a": 1}), index)
            edited += 1
    assert edited > 0.4 * count

"""The YAML editor on strange texts: a right edit or a refusal, never a crash or a wrong edit.

YEKE_YAML_FILES may name a folder to take them from, such as the valid documents of the YAML test suite.
"""

import collections
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from app import yamltext
from tests.reliability.editing import edit_at_random
from tests.yamltext import generate

RUNS = 20_000


@pytest.fixture
def texts():
    if folder := os.environ.get("YEKE_YAML_FILES"):
        return [file.read_bytes() for file in sorted(Path(folder).rglob("*.yaml"))]
    return [generate.file(random.Random(seed))[0].encode() for seed in range(300)]


def outcome(rng, data):
    try:
        return "right" if edit_at_random(rng, yamltext.decode(data)[0]) else "nothing to edit"
    except yamltext.Unreadable:
        return "unreadable"
    except yamltext.EditRefused as refusal:
        return f"refused: {refusal.reason}"


def test_an_edit_may_not_leave_a_tab_where_libyaml_stops_at_it():
    with pytest.raises(yamltext.EditRefused):
        yamltext.remove("foo: 1\n \t\nbar: 2\n", 0, ("foo",))


@pytest.mark.long
def test_30_edits_of_each_text_are_right_or_refused(texts):
    outcomes = collections.Counter(outcome(random.Random(seed), data) for data in texts for seed in range(30))
    print(f"FIGURE {len(texts)} texts: {dict(outcomes)}")
    assert outcomes["right"] > outcomes.total() / 3


@pytest.mark.long
def test_edits_of_what_a_fuzzer_makes_of_them_are_right_or_refused(texts, tmp_path):
    for number, data in enumerate(texts):
        (tmp_path / str(number)).write_bytes(data)
    options = [f"-runs={RUNS}", "-seed=1", "-max_len=400", "-timeout=60", f"-artifact_prefix={tmp_path}/"]
    command = [sys.executable, "-m", "tests.reliability.fuzz_editor", tmp_path, *options]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert f"Done {RUNS} runs" in done.stderr

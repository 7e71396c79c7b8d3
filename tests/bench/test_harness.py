import json
import sys
from types import SimpleNamespace

from tests.bench import figures as harness
from tests.bench.__main__ import main
from tests.bench.memory import peak_mb


def test_a_ratio_is_of_medians_and_leaves_out_warming_up_and_preparing(monkeypatch):
    clock, figures = [], harness.Figures()
    monkeypatch.setattr(harness, "time", SimpleNamespace(perf_counter=lambda: sum(clock)))
    work = iter([1000, 6, 6, 600])

    figures.ratio(
        "thrice", lambda: clock.append(next(work)), lambda: clock.append(2), 3, lambda: clock.append(50), at_most=2
    )

    assert json.loads(figures.as_json()) == {"thrice": 3}
    assert "MISSED" in figures.lines[0]
    assert [seconds for seconds in clock if seconds != 50] == [1000, 2, 2, 6, 6, 2, 2, 600]


def test_peak_memory_is_that_of_the_command_alone():
    assert peak_mb([sys.executable, "-c", "pass"]) < 40
    assert 100 < peak_mb([sys.executable, "-c", "b'x' * 100_000_000"]) < 140


def test_an_unknown_benchmark_is_refused_by_name():
    assert "no benchmark named nope" in main(["nope"])

"""The results of one run. A missed goal is marked and fails nothing, since timings depend on the machine."""

import json
import time
from statistics import median, quantiles


class Figures:
    def __init__(self):
        self.values = {}
        self.lines = []

    def record(self, name, value, note="", at_most=None, at_least=None):
        """Any figure; put its unit in the name, as in `serve_at_rest_mb`."""
        assert name not in self.values, f"{name} is measured twice"
        self.values[name] = float(f"{value:.4g}")
        notes = [note] if note else []
        if at_most is not None:
            notes.append(f"goal at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}")
        if at_least is not None:
            notes.append(f"goal at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}")
        self.lines.append(f"{name:<40} {self.values[name]:>8g}  {'; '.join(notes)}".rstrip())

    def ratio(self, name, work, baseline, rounds=15, before=None, **goal):
        """The median time of `work()` over that of `baseline()`. `before()` runs, untimed, ahead of each call."""
        self.compare(name, *interleave(work, baseline, rounds, before), **goal)

    def compare(self, name, ours, theirs, **goal):
        """Of two lists of seconds, taken in turns."""
        low, _, high = quantiles([a / b for a, b in zip(ours, theirs, strict=True)], method="inclusive")
        times = f"{median(ours) * 1000:.1f} ms against {median(theirs) * 1000:.1f} ms"
        note = f"{times}, middle half of {len(ours)} rounds {low:.2f} to {high:.2f}"
        self.record(name, median(ours) / median(theirs), note, **goal)

    def as_json(self):
        return json.dumps(self.values)


def interleave(work, baseline, rounds, before=None):
    """Seconds per call of each, after a round to warm up. They take turns to go first, so noise falls on both."""
    sides = [(work, []), (baseline, [])]
    for turn in range(rounds + 1):
        for action, seconds in reversed(sides) if turn % 2 else sides:
            if before:
                before()
            start = time.perf_counter()
            action()
            seconds.append(time.perf_counter() - start)
    return [seconds[1:] for _, seconds in sides]

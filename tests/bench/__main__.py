"""`./run bench [names]` runs the `bench_*` functions of the files `bench_NAME.py` here, all or those named.

pytest runs them, so they take the tests' fixtures, and `figures` for their results:

    def bench_plan(figures, demo):
        figures.ratio("plan_vs_by_hand", plan, by_hand, at_most=0.4)
"""

import sys
from pathlib import Path

import pytest

from tests.bench.figures import Figures


class Plugin:
    def __init__(self):
        self.results = Figures()

    @pytest.fixture
    def figures(self):
        return self.results


def main(arguments):
    """With any `NAME:WORD`, only the functions that have one of the words in their name are run."""
    names, words = ([part for each in arguments if (part := each.partition(":")[at])] for at in (0, 2))
    files = {path.stem.removeprefix("bench_"): path for path in sorted(Path(__file__).parent.glob("bench_*.py"))}
    if unknown := [name for name in names if name not in files]:
        return f"Error: there is no benchmark named {', '.join(unknown)}; choose from {', '.join(files)}."
    plugin = Plugin()
    chosen = [str(files[name]) for name in dict.fromkeys(names) or files]
    naming = ["-o", "python_files=bench_*.py", "-o", "python_functions=bench_*"]
    status = pytest.main([*chosen, *naming, "-k", " or ".join(words), "-q", "-p", "no:cacheprovider"], plugins=[plugin])
    print("", *plugin.results.lines, "", plugin.results.as_json(), sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

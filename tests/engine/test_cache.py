import pytest

from app.engine.cache import Cache, TransientError
from app.engine.scope import Scope
from app.engine.workspace import Workspace
from app.messages import Failure
from tests.support.engine import Link, fresh_tools, tree_of


def test_what_was_used_longest_ago_is_dropped():
    cache = Cache(capacity=4500)
    for key in "abcdae":
        cache.get(key, key.upper, weight=1000)
    assert [key for key in "abcde" if cache.peek(key)] == list("acde")


@pytest.mark.parametrize(("failure", "attempts"), [(Failure, 1), (TransientError, 2)])
def test_only_a_lasting_failure_is_remembered(failure, attempts):
    cache, calls = Cache(), []

    def fail():
        calls.append(1)
        raise failure("limit.time")

    for _ in range(2):
        with pytest.raises(Failure, match=r"limit\.time"):
            cache.get("key", fail)
    assert len(calls) == attempts


class Counting:
    def __init__(self):
        self.release, self.runs = "1", []

    def version(self):
        return self.release

    def __call__(self, files, arguments, *, network=False):
        self.runs.append(files)
        return b""


def test_a_render_is_repeated_only_when_something_that_decides_it_differs():
    renderer, workspace = Counting(), Workspace(tree_of({"a": "1", "b": "2", "l": Link("a")}), Scope(), fresh_tools())
    for unaffected in (workspace, workspace.edited({"b": b"3"})):
        unaffected.run(renderer, ["l", "missing"], ["build"])
    assert renderer.runs == [{"l": b"1"}]
    workspace.edited({"a": b"3"}).run(renderer, ["l"], ["build"])
    workspace.run(renderer, ["l"], ["other"])
    workspace.run(renderer, ["l"], ["build"], {"x": b""})
    workspace.run(renderer, ["l"], ["build"], attempt=2)
    workspace.run(renderer, ["l"], ["build"], network=True)
    renderer.release = "2"
    workspace.run(renderer, ["l"], ["build"])
    assert len(renderer.runs) == 7

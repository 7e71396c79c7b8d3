"""The table of transitions, without servers."""

import re
from graphlib import TopologicalSorter
from pathlib import Path
from types import SimpleNamespace

import grimp
import pytest

import app
from app.operations.lifecycle import TRANSITIONS, IllegalTransition, Status, WriteState, may_move, move


def reachable(start, kind):
    found, todo = set(), [start]
    while todo:
        todo += (new := TRANSITIONS[kind][todo.pop()] - found)
        found |= new
    return found


@pytest.mark.parametrize("kind", TRANSITIONS)
def test_every_state_is_listed_and_can_be_reached(kind):
    assert set(TRANSITIONS[kind]) == {None, *kind}
    assert reachable(None, kind) == set(kind)


def test_every_status_can_come_to_an_end():
    assert all({status, *reachable(status, Status)} & {Status.DONE, Status.DISCARDED} for status in Status)


def test_what_is_applied_is_never_applied_again_and_what_is_written_stays_written():
    assert reachable(Status.REFLECTING, Status) == {Status.DONE}
    assert not reachable(WriteState.WRITTEN, WriteState)
    assert not any(may_move(status, Status.APPLYING) for status in (Status.INVALID, Status.STALE, Status.DISCARDED))


def test_an_illegal_move_changes_nothing():
    operation = SimpleNamespace(status=Status.DONE)
    with pytest.raises(IllegalTransition):
        move(operation, Status.APPLYING)
    assert operation.status is Status.DONE


def test_no_modules_of_operations_import_each_other_in_a_circle():
    graph = grimp.build_graph("app", exclude_type_checking_imports=True, cache_dir=None)
    modules = graph.find_descendants("app.operations")
    TopologicalSorter({module: graph.find_modules_directly_imported_by(module) for module in modules}).prepare()


def test_only_the_lifecycle_sets_a_state():
    setting = re.compile(r"\.(status|state)(, [\w.]+)* = (Status|ApplyState|WriteState|ProposalState)\.")
    assert [file for file in Path(app.__file__).parent.rglob("*.py") if setting.search(file.read_text())] == []

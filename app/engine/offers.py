"""What else the operator could ask for: the changes that a shared input needs, and other places for a new object."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from app.engine import consequences, homes, mounts
from app.engine.goal import Goal
from app.engine.reflection import Consequence, Home, Row, State
from app.engine.search import Search
from app.engine.survey import Survey
from app.kube import Change, Identity
from app.kube.defaults import as_manifest
from app.messages import Failure


def add_shared_inputs(search: Search, goals: Mapping[Goal, Row]) -> None:
    """Fills in `also` where an edit was declined for what else it changes, or would pin a value instead."""
    for goal, row in goals.items():
        notes = (note for step in search.accepted.get(goal, ()) for note in step.notes)
        if row.state == State.WRITE_FAILED and row.reason and row.reason.code == "render_mismatch":
            row.also = _needed_by(search, goal)
        elif any(note.code == "pins_value" for note in notes):
            sharing = Search(search.survey, dict(search.homes), search.remove_overlay, prefers_shared=True)
            with suppress(Failure):
                sharing.reach(goal)
            row.also = _needed_by(sharing, goal)


def _needed_by(search: Search, goal: Goal) -> list[Consequence]:
    edits = search.overreaching.get(goal)
    return consequences.besides(search.survey, edits, goal, search.homes) if edits else []


def places(survey: Survey, change: Change, row: Row, chosen: str | None) -> list[Home]:
    """Returns the sources that are proved to take a new object, unless it is clear which should."""
    is_homeless = row.reason is not None and row.reason.code == "no_place"
    if change.verb != "create" or not (is_homeless or row.reason is None) or survey.find(row.identity):
        return []
    proved = list(_proved_places(survey, change, row.identity, chosen))
    return proved if is_homeless or chosen or proved[1:] else []


def _proved_places(survey: Survey, change: Change, identity: Identity, chosen: str | None) -> Iterator[Home]:
    manifest = as_manifest(change.obj)
    for source, serves in homes.choices(survey, identity, manifest):
        goal = Goal(change, identity, [homes.home_in(survey, source, identity, manifest)], manifest)
        with suppress(Failure):
            search = Search(survey, {goal: goal.sources[0]}, remove_overlay=False)
            search.reach(goal)
            files = sorted(map(mounts.inside, search.state.workspace.edits))
            yield Home(source.id, source.name, files, serves, source.id == chosen)

"""The rules for a plan in a scope of several repos: it writes one, and trusts no old copy of another."""

from collections.abc import Mapping

from app.engine import mounts, outcomes
from app.engine.goal import Goal
from app.engine.reflection import Row, State
from app.engine.search import Search
from app.messages import message


def check(search: Search, goals: Mapping[Goal, Row]) -> None:
    """Declines the rows whose edits do not all fall in one repo, and those that only an old copy has already."""
    scope, written = search.survey.workspace.scope, dict[Goal, set[str]]()
    for goal, row in goals.items():
        if row.state == State.REFLECTED and row.reason is None:
            written[goal] = _edited_for(search, goal.twin or goal)
        elif row.state == State.REFLECTED and (why := search.survey.why_outdated(search.homes[goal])):
            outcomes.decline(row, why)
    if len(set().union(*written.values())) < 2:
        return
    for goal, own in written.items():
        names = ", ".join(repo.name for repo in scope.repos if repo.mount in own)
        key = "several_repos.object" if len(own) > 1 else "several_repos"
        outcomes.decline(goals[goal], message(key, object=goals[goal].identity, repo=names))


def repo_of(search: Search) -> str:
    """Returns the mount of the repo that is edited, or else of the one that holds the counterparts."""
    paths = [*search.state.workspace.edits, *(source.path for source in search.homes.values())]
    return mounts.of(paths[0]) if paths else mounts.FIRST


def _edited_for(search: Search, goal: Goal) -> set[str]:
    """Returns the mounts of the repos that are edited for a goal.

    A goal without steps of its own was reached by a revert's old lines, or by the edit for another goal.
    """
    paths = [path for step in search.accepted.get(goal, ()) for path in step.edits]
    if not paths:
        files = {file for source in search.homes[goal].lineage for file in source.files}
        edited = search.state.workspace.edits
        paths = [path for path in edited if path in files] or list(edited)[:1]
    return set(map(mounts.of, paths))

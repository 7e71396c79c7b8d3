"""The engine's entry point: find each change's counterpart, have the layouts propose edits, and prove them."""

from collections import Counter
from collections.abc import Sequence

from app.engine import cautions, diffs, outcomes, references
from app.engine.aiming import Aiming
from app.engine.goal import Goal
from app.engine.layouts import layout_named
from app.engine.reflection import Reflection, Row, State
from app.engine.scope import Scope
from app.engine.search import Search
from app.engine.survey import Survey, survey
from app.engine.tools import Tools
from app.engine.tree import Tree
from app.kube import Change, Identity, controller_of, is_secret
from app.kube.identity import is_custom
from app.kube.masking import wrapped_values
from app.messages import Failure, Message, message

_MAX_UNREADABLE = 50


def reflect(
    tree: Tree, scope: Scope, changes: Sequence[Change], tools: Tools, *, remove_overlay: bool = False
) -> Reflection:
    """Never raises for what is in the repo. `edits` is empty unless all that had to be written was proved."""
    rows = [_row(change, scope) for change in changes]
    open_rows = [(change, row) for change, row in zip(changes, rows, strict=True) if row.reason is None]
    reflection = Reflection(State.REFLECTED, rows=rows)
    try:
        if open_rows:
            _work_out(reflection, survey(tree, scope, tools), open_rows, remove_overlay)
    except Failure as failure:
        for _, row in open_rows:
            outcomes.decline(row, failure.message)
    reflection.state, reflection.reason = outcomes.of_plan(rows)
    reflection.notes = _brief(reflection.notes)
    return reflection


def _row(change: Change, scope: Scope) -> Row:
    identity = change.identity if is_custom(change.identity.group) else Identity.of(change.obj, scope.namespace)
    row = Row(*identity, change.verb, State.REFLECTED)
    if owner := controller_of(change.obj):
        outcomes.decline(
            row, message("controller_owned", object=identity, kind=owner.get("kind"), name=owner.get("name"))
        )
    elif change.verb == "create" and (is_secret(change.obj) or wrapped_values(change.obj)):
        outcomes.decline(row, message("secret.create", object=identity))
    return row


def _work_out(reflection: Reflection, repo: Survey, open_rows: list[tuple[Change, Row]], remove_overlay: bool) -> None:
    repo, advice = _advised(repo, open_rows)
    aiming = Aiming(repo, advice)
    goals: dict[Goal, Row] = {}
    counts = Counter(row.identity for row in reflection.rows)
    for change, row in open_rows:
        try:
            if counts[row.identity] > 1:
                raise Failure("ambiguous.changed_twice", object=row.identity)
            goals[aiming.goal(change, row.identity, row)] = row
        except Failure as failure:
            outcomes.decline(row, failure.message)
    search = Search(repo, {goal: goal.sources[0] for goal in goals}, remove_overlay)
    _pursue(search, goals)
    deleted = [row.identity for change, row in open_rows if change.verb == "delete"]
    reflection.notes = [*aiming.notes, *references.dangling(repo, deleted, goals), *cautions.of_goals(repo, goals)]
    reflection.notes += [note for steps in search.accepted.values() for step in steps for note in step.notes]
    if blocker := outcomes.blocker(reflection.rows):
        outcomes.hold_back(list(goals.values()), blocker)
    else:
        _offer(reflection, search)
    reflection.notes += repo.notes


def _advised(repo: Survey, open_rows: list[tuple[Change, Row]]) -> tuple[Survey, list[Message]]:
    if repo.workspace.tools.adviser is None or "helm" not in repo.discovered.layouts:
        return repo, []
    from app.engine.stages.helm.advice import advised

    return advised(repo, [(change, row.identity) for change, row in open_rows])


def _pursue(search: Search, goals: dict[Goal, Row]) -> None:
    """Deletions come last, so that a kustomization which also gains an object is not taken for empty."""
    for goal, row in goals.items():
        row.reason = None if search.standing.remaining[goal] else message("already_in_repo")
    for goal, row in sorted(goals.items(), key=lambda pair: pair[0].wanted is None):
        try:
            search.reach(goal)
        except Failure as failure:
            outcomes.decline(row, failure.message)
    if all(row.state == State.REFLECTED for row in goals.values()):
        search.trim()
    for goal, row in goals.items():
        if row.state == State.REFLECTED:
            row.inputs = _distinct([where for step in search.accepted.get(goal, ()) for where in step.inputs])


def _offer(reflection: Reflection, search: Search) -> None:
    before, after = search.survey.workspace, search.standing.workspace
    old = {path: before.tree.read(path) for path in after.edits if path in before.tree.blobs}
    edits = {path: after.edits[path] for path in sorted(after.edits) if after.edits[path] != old.get(path)}
    reflection.diff = diffs.unified(before, after, list(edits), list(search.standing.renders))
    reflection.notes += [*search.standing.side_effects, *cautions.of_edits(search.survey, edits)]
    for name in search.survey.discovered.layouts if edits else ():
        reflection.notes += layout_named(name).remarks(before, edits.keys())
    reflection.files, reflection.edits = list(edits), edits


def _distinct(messages: list[Message]) -> list[Message]:
    return list({(entry.key, *entry.params.items()): entry for entry in messages}.values())


def _brief(notes: list[Message]) -> list[Message]:
    """A repo full of templates must not bury the card under notes on unreadable files."""
    notes = _distinct(notes)
    unreadable = [note for note in notes if note.code == "unreadable_file"]
    if len(unreadable) <= _MAX_UNREADABLE:
        return notes
    more = message("unreadable_file.more", count=len(unreadable) - _MAX_UNREADABLE)
    return [*(note for note in notes if note.code != "unreadable_file"), *unreadable[:_MAX_UNREADABLE], more]

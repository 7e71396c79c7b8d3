"""The engine's entry point: find each change's counterpart, have the stages propose edits, and prove them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from app.engine import (
    cautions,
    diffs,
    mounts,
    offers,
    outcomes,
    references,
    restoring,
    several_repos,
    unread,
    unstated_values,
)
from app.engine.goal import Goal
from app.engine.reflection import Reflection, Row, State
from app.engine.scope import Scope
from app.engine.search import Search
from app.engine.survey import RETRY_SECONDS, Survey, survey
from app.engine.targets import TargetResolver
from app.engine.tools import Tools
from app.engine.tree import Edits, Tree
from app.engine.unexplained import History
from app.kube import (
    ABSENT,
    Change,
    FieldChange,
    FieldPath,
    Identity,
    Key,
    Obj,
    applied,
    controller_of,
    is_secret,
    value_at,
)
from app.kube.identity import is_custom
from app.kube.masking import wrapped_values
from app.messages import Failure, Message, message

_RESTARTED_AT = ("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")


@dataclass(frozen=True)
class _Options:
    remove_overlay: bool
    history: History | None
    restore: Edits | None
    places: Mapping[Identity, str]
    with_offers: bool


def reflect(
    tree: Tree,
    scope: Scope,
    changes: Sequence[Change],
    tools: Tools,
    *,
    remove_overlay: bool = False,
    history: History | None = None,
    restore: Edits | None = None,
    places: Mapping[Identity, str] | None = None,
    with_offers: bool = False,
) -> Reflection:
    """Returns the proved edit that gives the repo these changes, or the reasons why there is none.

    Never raises for what is in the repo. `edits` is empty unless all that had to be written was proved.

    With `history`, the changes are taken to be of live objects, which the repo must explain. `restore` holds files as
    they were before the commit that these changes revert. They are proved like any edit, and get further edits only
    where a change would not hold otherwise. If that fails, they are left out. `places` names the source that is to take
    a new object. `with_offers` fills in each row's `also` and `places`.
    """
    options = _Options(remove_overlay, history, restore, places or {}, with_offers)
    reflection = _reflect(tree, scope, changes, tools, options)
    if restore and outcomes.blocker(reflection.rows):
        reflection = _reflect(tree, scope, changes, tools, replace(options, restore=None))
    reflection.state, reflection.reason = outcomes.of_plan(reflection.rows)
    reflection.notes = _distinct(reflection.notes)
    return reflection


def _reflect(tree: Tree, scope: Scope, changes: Sequence[Change], tools: Tools, options: _Options) -> Reflection:
    rows = [_row(change, scope) for change in changes]
    open_rows = [
        (_without_restart(change), row) for change, row in zip(changes, rows, strict=True) if row.reason is None
    ]
    reflection = Reflection(State.REFLECTED, rows=rows)
    try:
        if open_rows:
            repo = survey(tree, scope, tools)
            if repo.unread and not all(repo.find(row.identity) for _, row in open_rows):
                repo = survey(tree, scope, tools, RETRY_SECONDS)
            _work_out(reflection, repo, open_rows, options)
    except Failure as failure:
        for _, row in open_rows:
            outcomes.decline(row, failure.message)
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
    elif change.verb == "update" and change.fields and not _without_restart(change).fields:
        outcomes.decline(row, message("restart", object=identity))
    return row


def _without_restart(change: Change) -> Change:
    """Returns the change without the annotation of `kubectl rollout restart`, which is an event and not a setting."""
    sides = [change.before, change.after]
    if all(value_at(side, _RESTARTED_AT) is ABSENT for side in sides):
        return change
    before, after = (
        side and applied(side, [FieldChange(_RESTARTED_AT, value_at(side, _RESTARTED_AT), ABSENT)]) for side in sides
    )
    return replace(change, before=before, after=after)


def _work_out(reflection: Reflection, repo: Survey, open_rows: list[tuple[Change, Row]], options: _Options) -> None:
    repo, advice = unstated_values.advised(repo, [(change, row.identity) for change, row in open_rows])
    resolver = TargetResolver(repo, options.history, advice, options.places)
    goals: dict[Goal, Row] = {}
    workspace, restore = repo.workspace, options.restore
    restored = survey(workspace.tree.edited(restore), workspace.scope, workspace.tools) if restore else None
    counts = Counter(row.identity for row in reflection.rows)
    for change, row in open_rows:
        try:
            if counts[row.identity] > 1:
                raise Failure("ambiguous.changed_twice", object=row.identity)
            if restored and (comes_back := restoring.goal(repo, restored, change, row.identity)):
                goals[comes_back] = row
                resolver.notes += restoring.notes(comes_back)
            else:
                goals |= dict.fromkeys(resolver.goals(change, row), row)
        except Failure as failure:
            outcomes.decline(row, failure.message)
    search = Search(repo, {goal: goal.sources[0] for goal in goals}, options.remove_overlay)
    _pursue(search, goals, restore)
    several_repos.check(search, goals)
    if options.with_offers:
        offers.add_shared_inputs(search, goals)
        for change, row in open_rows:
            row.places = offers.places(repo, change, row, options.places.get(row.identity))
    reflection.mount = several_repos.repo_of(search)
    deleted = [row.identity for change, row in open_rows if change.verb == "delete"]
    reflection.notes = [*resolver.notes, *references.dangling(repo, deleted, goals), *cautions.of_goals(repo, goals)]
    reflection.notes += [note for steps in search.accepted.values() for step in steps for note in step.notes]
    if blocker := outcomes.blocker(reflection.rows):
        outcomes.hold_back(list(goals.values()), blocker)
    else:
        _offer(reflection, search)
    reflection.notes += unread.notes(repo, [(change, row.identity) for change, row in open_rows])


def _pursue(search: Search, goals: dict[Goal, Row], restore: Edits | None) -> None:
    """Searches for the edits that reach the goals, and fills in their rows.

    Deletions come last, so that a kustomization which also gains an object is not taken for empty.
    """
    # A plan that changes no object only takes out an override that no longer makes a difference.
    only_restores = bool(restore) and not any(goal.change.fields or goal.change.verb != "update" for goal in goals)
    is_open = {goal: only_restores or bool(search.state.remaining[goal]) for goal in goals}
    for goal, row in goals.items():
        row.reason = None if is_open[goal] else message("already_in_repo")
    restored = search.restore(restore) if restore and any(is_open.values()) else None
    for goal, row in sorted(goals.items(), key=lambda pair: pair[0].wanted is None):
        try:
            if goal.twin is None:
                search.reach(goal)
            elif row.state == State.REFLECTED and (search.state.remaining[goal] or is_open[goal] != is_open[goal.twin]):
                places = ", ".join(" → ".join(map(str, one.sources[0].lineage)) for one in (goal.twin, goal))
                raise Failure("ambiguous.deployments", object=row.identity, places=places)
        except Failure as failure:
            outcomes.decline(row, failure.message)
    if not restored and all(row.state == State.REFLECTED for row in goals.values()):
        search.trim()
    for goal, row in goals.items():
        if row.state == State.REFLECTED and goal.twin is None:
            steps = [*([restored] if restored and is_open[goal] else []), *search.accepted.get(goal, ())]
            row.inputs = _distinct([where for step in steps for where in step.inputs])
            files = dict.fromkeys(path.rpartition("/")[2] for step in steps for path in step.edits)
            row.chain = [*map(str, search.homes[goal].lineage), *([", ".join(files)] if files else [])]


def _offer(reflection: Reflection, search: Search) -> None:
    repo, after = search.survey, search.state.workspace
    before = repo.workspace
    old = {path: before.tree.read(path) for path in after.edits if path in before.tree.blobs}
    edits = {path: after.edits[path] for path in sorted(after.edits) if after.edits[path] != old.get(path)}
    reflection.diff = diffs.unified(repo.graph, search.state.graph, list(edits))
    reflection.notes += [*search.state.side_effects, *cautions.of_edits(repo, edits)]
    for source in dict.fromkeys(one for home in search.homes.values() for one in home.lineage) if edits else ():
        reflection.notes += (note for stage in source.stages for note in stage.remarks(before, source, edits.keys()))
    reflection.edits = {mounts.inside(path): content for path, content in edits.items()}
    reflection.files = list(reflection.edits)
    for goal, declared in search.state.declared.items():
        if declared and (orders := _orders(goal.change, declared.obj)):
            reflection.orders[goal.change.identity] = orders


def _orders(change: Change, rendered: Obj) -> dict[FieldPath, list[Key]]:
    """Returns the rendered order of each keyed list that gains an item."""
    added = ((f.path[:-1], f.path[-1]) for f in change.fields if f.old is ABSENT)
    keyed = {path: tuple(name for name, _ in key.pairs) for path, key in added if isinstance(key, Key)}
    return {path: [Key.of(item, names) for item in value_at(rendered, path) or ()] for path, names in keyed.items()}


def _distinct(messages: list[Message]) -> list[Message]:
    return list({(entry.key, *entry.params.items()): entry for entry in messages}.values())

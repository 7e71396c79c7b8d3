"""Asks the engine on behalf of one operation."""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from app.adapters.git import Mirror
from app.bindings.checkouts import Checkouts
from app.bindings.models import Binding
from app.bindings.tools import tools_for
from app.engine import mounts
from app.engine.merging import MergeConflict, replayed
from app.engine.reflect import reflect
from app.engine.reflection import Reflection
from app.engine.scope import Scope
from app.engine.tools import Tools
from app.engine.tree import Edits, Tree
from app.engine.unexplained import History
from app.kube import Change, Identity
from app.messages import Failure, Message
from app.operations import basis, history, results
from app.operations.models import Operation, PlannedChange
from app.repos import connection
from app.repos.models import Repo


def binding_of(operation: Operation) -> Binding:
    """Return the binding that the operation was planned under, or raise `Failure` if it has changed."""
    binding = operation.cluster.binding
    if binding is None or basis.binding_changed(operation):
        raise Failure("binding_changed")
    return binding


def repo_of(operation: Operation) -> Repo:
    """Return the repo that the operation writes, or raise `Failure` if its binding has changed."""
    binding = binding_of(operation)
    return (binding.part_in(operation.repo_id) or binding).repo


@dataclass
class OperationProver:
    """The trees that it takes and the edits that it gives are of one repo. It adds the binding's others itself."""

    checkouts: Checkouts
    mount: str | None  # of that one repo; None until it is chosen
    scope: Scope
    tools: Tools
    remove_overlay: bool
    advice: dict[str, Any] = field(default_factory=dict)  # the model's answers so far, by question
    may_ask_model: bool = False
    reverted: tuple[Mirror, list[Operation]] | None = None  # whose commits a revert takes back

    @classmethod
    def of(cls, operation: Operation, binding: Binding) -> Self:
        """Return a prover for the operation's repo. It fetches the binding's other repos."""
        return cls.over(operation, Checkouts.besides(binding, operation.repo_id), binding.mount_of(operation.repo_id))

    @classmethod
    def over(cls, operation: Operation, checkouts: Checkouts, mount: str | None) -> Self:
        """Return a prover for this operation. Once that is approved, the model's earlier answers stand in for it."""
        binding, origin, advice = checkouts.binding, operation.reverted_operation, dict(operation.advice or {})
        scope, tools = checkouts.scope(operation.cluster), tools_for(binding)
        prover = cls(checkouts, mount, scope, tools, operation.remove_overlay, advice, operation.apply is None)
        part = binding.mounts[mount] if mount else None
        if part and origin and origin.write and origin.write.commit and origin.repo_id == part.repo_id:
            is_removal = operation.removes_override or (operation.origin and operation.origin.removes_override)
            undone = history.writers_of_override(origin) if is_removal else [origin]
            prover.reverted = connection.mirror(part.repo), undone
        return prover

    def prove(
        self, tree: Tree, changes: Sequence[PlannedChange], history: History | None = None, *, with_offers: bool = False
    ) -> Reflection:
        """Return the edit that gives these changes of the operation. A revert starts from the old lines."""
        wanted, whole_history = [change.for_repo() for change in changes], history and self._with_others(tree, history)
        restore, places = self._old_lines(tree), _places(changes)
        found = self._reflect(tree, wanted, restore, history=whole_history, places=places, with_offers=with_offers)
        is_removal = any(change.operation.removes_override for change in changes)
        if is_removal and results.is_written(found) and not (restore and restore.items() <= found.edits.items()):
            return results.not_written(found, Message("repo_moved.override"))
        is_elsewhere = found.files and found.mount != self.mount
        return results.not_written(found, Message("repo_moved.files")) if is_elsewhere else found

    def prove_in_any_repo(self, changes: Sequence[PlannedChange]) -> Reflection:
        """Return the edit on the heads of all the repos. Its `mount` tells which one it is for."""
        return self._reflect(None, [change.for_repo() for change in changes], places=_places(changes))

    def edits_for(self, tree: Tree, change: PlannedChange) -> Edits:
        """Return the edit that gives another operation's change, if that is one of this repo."""
        found = self._reflect(tree, [change.for_repo()], places=_places([change]))
        return found.edits if found.mount == self.mount else {}

    def has(self, tree: Tree, changes: Sequence[Change]) -> bool | None:
        """Return whether the files give these changes as they are, or None if they could not be rendered."""
        found = self._reflect(tree, changes)
        return None if results.could_not_look(found) else results.needs_no_edit(found)

    def _reflect(
        self, tree: Tree | None, changes: Sequence[Change], restore: Edits | None = None, **options: Any
    ) -> Reflection:
        tools = replace(self.tools, adviser=self._advise) if self.tools.adviser or self.advice else self.tools
        whole, overlay = self.checkouts.tree(self._own(tree)), self.remove_overlay
        restore = restore and {mounts.outside(self.mount or mounts.FIRST, path): old for path, old in restore.items()}
        return reflect(whole, self.scope, changes, tools, remove_overlay=overlay, restore=restore, **options)

    def _own(self, tree: Tree | None) -> dict[str, Tree]:
        return {self.mount: tree} if self.mount and tree else {}

    def _with_others(self, tree: Tree, history: History) -> History:
        """Return the history of all the repos, given that of this one."""

        def earlier(files: Set[str]) -> Iterator[Tree]:
            own = {mounts.inside(file) for file in files if mounts.of(file) == self.mount}
            yield from (self.checkouts.tree(self._own(then)) for then in (history(own) if own else ()))
            yield from self.checkouts.history(files, self._own(tree))

        return earlier

    def _old_lines(self, tree: Tree) -> Edits | None:
        with suppress(MergeConflict):
            return old_lines(*self.reverted, tree) if self.reverted else None
        return None

    def _advise(self, purpose: Any, identity: Identity, paths: Sequence[str]) -> str | None:
        question = f"{purpose} {identity}"
        if question not in self.advice and self.may_ask_model and self.tools.adviser:
            self.advice[question] = self.tools.adviser(purpose, identity, paths)
        return self.advice.get(question)


def old_lines(mirror: Mirror, operations: Sequence[Operation], tree: Tree) -> Edits:
    """Return the edit that takes these operations' commits back. Raises `MergeConflict` if their lines have changed."""
    edits: dict[str, bytes | None] = {}
    for write in (operation.write for operation in reversed(operations) if operation.write):
        # After a squash, this host may never have had Yeke's own commit.
        known = ((sha, mirror.parent_of(sha)) for sha in (write.own_commit, write.commit) if sha)
        commit, parent = next((pair for pair in known if pair[1]), ("", None))
        if parent is None:
            raise MergeConflict
        edits |= replayed(mirror.tree(commit), mirror.tree(parent), onto=tree.edited(edits))
    return edits


def _places(changes: Sequence[PlannedChange]) -> dict[Identity, str]:
    return {change.identity: change.place for change in changes if change.place}

"""Asks the engine on behalf of one operation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from app.adapters.git import Mirror
from app.bindings.models import Binding
from app.bindings.tools import scope_for, tools_for
from app.engine.merging import MergeConflict, replayed
from app.engine.reflect import reflect
from app.engine.reflection import Reflection
from app.engine.scope import Scope
from app.engine.tools import Tools
from app.engine.tree import Edits, Tree
from app.engine.unexplained import History
from app.kube import Change, Identity
from app.messages import Failure
from app.operations import basis, results
from app.operations.models import Operation, PlannedChange
from app.repos import connection


def binding_of(operation: Operation) -> Binding:
    """Return the binding that the operation was planned under, or raise `Failure` if it has changed."""
    binding = operation.cluster.binding
    if binding is None or basis.binding_changed(operation):
        raise Failure("binding_changed")
    return binding


@dataclass
class OperationProver:
    scope: Scope
    tools: Tools
    remove_overlay: bool
    advice: dict[str, Any] = field(default_factory=dict)  # the model's answers so far, by question
    may_ask_model: bool = False
    reverted: tuple[Mirror, list[str]] | None = None  # the ids that a reverted operation's commit may have

    @classmethod
    def of(cls, operation: Operation, binding: Binding) -> Self:
        """Return a prover for this operation. Once that is approved, the model's earlier answers stand in for it."""
        scope, advice = scope_for(operation.cluster, binding), dict(operation.advice or {})
        prover = cls(scope, tools_for(binding), operation.remove_overlay, advice, operation.apply is None)
        origin = operation.reverted_operation
        if origin and origin.write and origin.write.commit and origin.repo_id == binding.repo_id:
            commits = [sha for sha in (origin.write.own_commit, origin.write.commit) if sha]
            prover.reverted = connection.mirror(binding.repo), commits
        return prover

    def prove(self, tree: Tree, changes: Sequence[PlannedChange], history: History | None = None) -> Reflection:
        """Return the edit that gives these changes of the operation. A revert starts from the old lines."""
        return self._reflect(tree, [change.for_repo() for change in changes], history, self._old_lines(tree))

    def edits_for(self, tree: Tree, change: PlannedChange) -> Edits:
        """Return the edit that gives another operation's change."""
        return self._reflect(tree, [change.for_repo()]).edits

    def has(self, tree: Tree, changes: Sequence[Change]) -> bool | None:
        """Return whether the files give these changes as they are, or None if they could not be rendered."""
        found = self._reflect(tree, changes)
        return None if results.could_not_look(found) else results.needs_no_edit(found)

    def _reflect(
        self, tree: Tree, changes: Sequence[Change], history: History | None = None, restore: Edits | None = None
    ) -> Reflection:
        tools = replace(self.tools, adviser=self._advise) if self.tools.adviser or self.advice else self.tools
        overlay = self.remove_overlay
        return reflect(tree, self.scope, changes, tools, remove_overlay=overlay, history=history, restore=restore)

    def _old_lines(self, tree: Tree) -> Edits | None:
        """Return the edit that takes the reverted commit back, unless its lines have changed since."""
        if self.reverted is None:
            return None
        mirror, commits = self.reverted
        for commit in commits:
            if parent := mirror.parent_of(commit):  # after a squash, this host may never have had Yeke's own
                with suppress(MergeConflict):
                    return replayed(mirror.tree(commit), mirror.tree(parent), onto=tree)
                return None
        return None

    def _advise(self, purpose: Any, identity: Identity, paths: Sequence[str]) -> str | None:
        question = f"{purpose} {identity}"
        if question not in self.advice and self.may_ask_model and self.tools.adviser:
            self.advice[question] = self.tools.adviser(purpose, identity, paths)
        return self.advice.get(question)

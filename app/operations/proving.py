"""Asks the engine on behalf of one operation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from app.bindings.models import Binding
from app.bindings.tools import scope_for, tools_for
from app.engine.reflect import reflect
from app.engine.reflection import Reflection
from app.engine.scope import Scope
from app.engine.tools import Tools
from app.engine.tree import Tree
from app.engine.unexplained import History
from app.kube import Change, Identity
from app.messages import Failure
from app.operations import basis
from app.operations.models import Operation


def binding_of(operation: Operation) -> Binding:
    """The one that the operation was planned under."""
    binding = operation.cluster.binding
    if binding is None or basis.binding_changed(operation):
        raise Failure("binding_changed")
    return binding


@dataclass
class Prover:
    scope: Scope
    tools: Tools
    remove_overlay: bool
    advice: dict[str, Any] = field(default_factory=dict)  # the model's answers so far, by question
    may_ask_model: bool = False

    @classmethod
    def of(cls, operation: Operation, binding: Binding) -> Self:
        """Once the operation is approved, the model's earlier answers stand in for the model."""
        scope, advice = scope_for(operation.cluster, binding), dict(operation.advice or {})
        return cls(scope, tools_for(binding), operation.remove_overlay, advice, operation.approved_at is None)

    def prove(self, tree: Tree, changes: Sequence[Change], history: History | None = None) -> Reflection:
        tools = replace(self.tools, adviser=self._advise) if self.tools.adviser or self.advice else self.tools
        return reflect(tree, self.scope, changes, tools, remove_overlay=self.remove_overlay, history=history)

    def _advise(self, purpose: Any, identity: Identity, paths: Sequence[str]) -> str | None:
        question = f"{purpose} {identity}"
        if question not in self.advice and self.may_ask_model and self.tools.adviser:
            self.advice[question] = self.tools.adviser(purpose, identity, paths)
        return self.advice.get(question)

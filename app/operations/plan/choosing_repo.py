"""Chooses the one repo that a plan writes, where the binding has several."""

from app.bindings.checkouts import Checkouts
from app.engine import mounts
from app.operations import history
from app.operations.models import Operation
from app.operations.proposals import branches
from app.operations.proving import OperationProver


def choose(operation: Operation, checkouts: Checkouts) -> str:
    """Return the repo's mount. `checkouts` holds all of the binding's repos."""
    binding, origin = checkouts.binding, operation.reverted_operation
    found = OperationProver.over(operation, checkouts, None).prove_in_any_repo(operation.repo_changes)
    # A revert takes its origin's commit back, unless the objects are declared in another repo.
    is_declared = found.files and any(change.verb != "create" for change in operation.repo_changes)
    if origin and origin.commit and binding.part_in(origin.repo_id) and not is_declared:
        return binding.mount_of(origin.repo_id)
    if found.files:
        return found.mount
    # What waits to be committed or merged is on no tracked branch yet, and this plan must build on it.
    queued = {change.operation.repo_id for change in history.queued_for(operation)}
    for mount, part in binding.mounts.items():
        if part.repo_id in queued or branches.touching(operation, [], part.repo_id):
            return mount
    return next((mount for mount in (found.mount, *binding.mounts) if mount not in checkouts.faults), mounts.FIRST)

"""Opens a proposal's pull request, and keeps up with it. The commit is safe on its branch whatever fails here."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from functools import partial

from flask_babel import gettext as _
from sqlalchemy import select, update

from app.accounts.models import User
from app.adapters.forge import Forge, ForgeError, PullRequest
from app.messages import Message
from app.operations import service
from app.operations.lifecycle import ProposalState, Status
from app.operations.models import Operation, Proposal, RepoWrite
from app.operations.proposals import description
from app.platform import leases
from app.platform.db import now, session
from app.platform.entitlement import gitops_licensed
from app.platform.errors import Conflict
from app.platform.queue import enqueue
from app.repos import forges
from app.repos.models import Repo

LONGEST_PAUSE = timedelta(minutes=2)  # between two looks; three requests each stay far below GitHub's hourly limit
PAUSE_AFTER_FAILURE = timedelta(seconds=5)
_CLOCK_SKEW = timedelta(hours=1)  # between Yeke and the provider
_MERGE = "merge"


def follow(proposals: Iterable[Proposal]) -> None:
    """Open the pull requests that these proposals lack, and bring the others up to date."""
    outage: ForgeError | None = None  # the others would only wait as long, or add to a rate limit
    for proposal in proposals:
        repo = session.get(Repo, proposal.repo_id)
        if repo is None or (forge := _forge(proposal)) is None:
            continue
        with leases.held(f"pull-request:{proposal.id}") as held:
            if not held:
                continue
            session.refresh(proposal)
            before, error = _shown(proposal), outage
            try:
                if not outage and proposal.state is ProposalState.OPEN:
                    _bring_up_to_date(forge, repo, proposal)
            except ForgeError as failure:
                error, outage = failure, failure if failure.is_transient else None
            proposal.check_at = now() + pause(proposal, error)
            proposal.problem = error.message if error else None
            _store(proposal, before)


def follow_those_of(operations: list[Operation]) -> None:
    """Open or update the pull requests of operations that have just been proposed."""
    follow([each for each in _proposals_of(operations) if not _is_left_alone(each)])


def read_states(operations: list[Operation]) -> None:
    """Ask now whether these operations' pull requests are still open, so that nothing is added to a rejected one."""
    with suppress(ForgeError):  # the next regular look records it
        for proposal in _proposals_of(operations):
            if proposal.pull_request_number and not _is_left_alone(proposal) and (forge := _forge(proposal)):
                before = _shown(proposal)
                _read(forge, proposal, proposal.pull_request_number)
                _store(proposal, before)


def read_last_state(proposal: Proposal, *, close: bool) -> None:
    """Read the pull request of a proposal that has ended. With `close`, one that is still open is closed."""
    forge, number = _forge(proposal), proposal.pull_request_number
    if forge and number and not proposal.has_ended_at_provider:
        _read(forge, proposal, number)
        if close and not proposal.has_ended_at_provider:
            forge.close(number)
            _read(forge, proposal, number)


def try_again(actor: User, operation: Operation) -> None:
    """Have a job ask the provider at once, also for what it refused before."""
    service.require_write(actor, operation)
    proposal = operation.proposal
    if proposal is None or not operation.proposed:
        raise Conflict(_("This operation does not wait on a proposal branch."))
    if _forge(proposal) is None:
        raise Conflict(_("Yeke cannot open pull requests in this repo. An admin can add an API token to its settings."))
    proposal.check_at = now()
    proposal.requests = {name: refusal for name, refusal in proposal.requests.items() if refusal is None}
    enqueue("jobs.operations.look_for_merges", proposal.repo_id)
    refresh_cards(proposal)
    session.commit()


def pause(proposal: Proposal, error: ForgeError | None = None) -> timedelta:
    """Return how long to wait before the next look. It grows with the time since the last push."""
    usual = min((now() - proposal.pushed_at) / 10, LONGEST_PAUSE)
    return max(usual, PAUSE_AFTER_FAILURE, timedelta(seconds=error.retry_after)) if error else usual


def refresh_cards(proposal: Proposal) -> None:
    """Give the proposal's operations a new version, which is what an open card polls for."""
    its = select(RepoWrite.operation_id).filter_by(proposal_id=proposal.id)
    done = update(Operation).where(Operation.id.in_(its), Operation.status == Status.DONE)  # the others are about to
    session.execute(done.values(version=Operation.version + 1), execution_options={"synchronize_session": "fetch"})


def _bring_up_to_date(forge: Forge, repo: Repo, proposal: Proposal) -> None:
    operations = _operations_on(proposal)
    title, body = description.title(operations), description.body(operations, repo.branch)
    digest, number = hashlib.sha256(f"{title}\n{body}".encode()).hexdigest(), proposal.pull_request_number
    if number:
        _read(forge, proposal, number)
    else:
        since = min(operation.planned_at for operation in operations) - _CLOCK_SKEW
        number = forge.open(proposal.branch, repo.branch, title, body, since)
        pull = _read(forge, proposal, number)
        proposal.description_digest = digest
        for operation in operations:
            service.record(None, "operation.pull_request_opened", operation, number=number, url=pull.url)
    if proposal.has_ended_at_provider:
        return
    if proposal.description_digest != digest:
        forge.describe(number, title, body)
        proposal.description_digest = digest
        # A new commit can cancel a merge that was asked for.
        proposal.requests = {name: refusal for name, refusal in proposal.requests.items() if name != _MERGE}
    _make_requests(forge, repo, proposal, number)


def _read(forge: Forge, proposal: Proposal, number: int) -> PullRequest:
    pull = forge.get(number)
    if pull.branch != proposal.branch:  # the record now leads to another repo, where that number is someone else's
        raise ForgeError("forge.other_branch")
    proposal.pull_request_number, proposal.pull_request_url, proposal.pull_request_state = number, pull.url, pull.state
    return pull


def _make_requests(forge: Forge, repo: Repo, proposal: Proposal, number: int) -> None:
    """Ask for the record's reviewers, labels and merge, each once. A refusal of one does not hold back the others."""
    wanted: dict[str, Callable[[], None]] = {
        f"reviewer {name}": partial(forge.request_review, number, name) for name in repo.reviewers
    }
    if repo.labels:
        wanted[f"labels {', '.join(repo.labels)}"] = partial(forge.add_labels, number, repo.labels)
    if repo.merge_when_checks_pass:
        wanted[_MERGE] = partial(forge.merge_when_checks_pass, number)
    proposal.requests = {name: refusal for name, refusal in proposal.requests.items() if name in wanted}
    for name, request in wanted.items():
        earlier = proposal.requests.get(name)
        if name not in proposal.requests or (earlier and earlier["key"].endswith("forge.not_ready")):
            refusal = _refusal_of(request, *name.partition(" ")[::2])
            proposal.requests = proposal.requests | {name: refusal and asdict(refusal)}


def _refusal_of(request: Callable[[], None], kind: str, name: str) -> Message | None:
    try:
        request()
    except ForgeError as error:
        if error.message.key in ("forge.unreachable", "forge.rate_limited", "forge.token"):  # not about this request
            raise
        return error.message.leading_to(f"pull_request.no_{kind}", name=name)
    return None


def _operations_on(proposal: Proposal) -> list[Operation]:
    own = Operation.id.in_(select(RepoWrite.operation_id).filter_by(proposal_id=proposal.id))
    found = session.scalars(select(Operation).where(own | Operation.id.in_(proposal.carried_ids)))
    return sorted(found, key=lambda operation: (operation.approved_at or operation.planned_at, operation.id))


def _proposals_of(operations: list[Operation]) -> list[Proposal]:
    return list(dict.fromkeys(each.proposal for each in operations if each.proposed and each.proposal))


def _is_left_alone(proposal: Proposal) -> bool:
    """Whether the provider failed a moment ago, or asked for a pause that has not ended."""
    return bool(proposal.problem and proposal.check_at and proposal.check_at > now())


def _forge(proposal: Proposal) -> Forge | None:
    """Return the API of the record that began the proposal. Other records of its remote may have added to it."""
    repo = session.get(Repo, proposal.repo_id)
    return forges.forge(repo) if repo and gitops_licensed() and not repo.host_key_changed else None


def _shown(proposal: Proposal) -> tuple[object, ...]:
    return proposal.pull_request_url, proposal.pull_request_state, proposal.problem, proposal.refusals


def _store(proposal: Proposal, shown_before: tuple[object, ...]) -> None:
    if _shown(proposal) != shown_before:
        refresh_cards(proposal)
    session.commit()

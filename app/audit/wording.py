"""Words each audit event as sentences in the reader's language.

An action has a list of sentences. One is said only if the event has a value for each of its placeholders, and, where
it comes with a condition, only if the details match that. So events of older versions, which have fewer details, and
events whose details are hidden from the reader still read well.
"""

import re
from datetime import datetime
from typing import Any

from flask_babel import gettext as _

from app.messages import N_
from app.platform.audit import Event

Sentence = str | tuple[dict[str, object], str]

_FROM = N_("The address was %(address)s.")
_OTHER_REPOS = N_("Further repos: %(other_repo_names)s.")
_REPO = N_("The repo is %(repo)s.")
_REASON = N_("Reason: %(reason)s")
_CHANGED = N_("Changed: %(settings)s.")
_GRANT: list[Sentence] = [
    N_("It is for the cluster %(cluster)s."),
    ({"cluster": None}, N_("It is for all clusters.")),
    N_("Namespaces: %(namespaces)s."),
    ({"privileged": True}, N_("It includes cluster-scoped and RBAC objects.")),
]
_PLAN: list[Sentence] = [
    ({"purpose": "adoption"}, N_("It adopts what is in the cluster, and applies nothing.")),
    ({"purpose": "retry"}, N_("It writes an earlier change to the repo, and applies nothing.")),
    N_("Objects: %(objects)s."),
    ({"status": "invalid"}, N_("The plan cannot be approved.")),
    ({"reflect": False}, N_("Reflecting to the repo is off.")),
    N_("It is temporary, for %(duration)s."),
    _REASON,
]
_BY_HAND: list[Sentence] = [
    N_("Fields: %(fields)s."),
    N_("The change was made with %(tool)s."),
    N_("It was made at %(changed_at)s."),
]

SENTENCES: dict[str, list[Sentence]] = {
    "operation.planned": [N_("Planned an operation on %(subject)s."), *_PLAN],
    "operation.replanned": [N_("Planned the operation again."), *_PLAN],
    "operation.forecast": [
        N_("Worked out the repo diff."),
        N_("It would write %(would_write)s."),
        ({"would_write": []}, N_("It would write nothing.")),
        _REPO,
    ],
    "operation.approved": [
        N_("Approved the plan."),
        ({"apply_now": True}, N_("The approval covers the cluster only.")),
        ({"reflect": False}, N_("Reflecting to the repo is off.")),
    ],
    "operation.second_approver_overridden": [N_("Approved without a second person, as an emergency."), _REASON],
    "operation.applied": [N_("Applied the changes to %(subject)s.")],
    "operation.apply_failed": [N_("Could not apply all of the changes to %(subject)s.")],
    "operation.reflection": [
        ({"state": "reflected"}, N_("The change is in the repo.")),
        ({"state": "no_counterpart"}, N_("Found nothing in the repo that matches the change.")),
        ({"state": "write_failed"}, N_("The change did not reach the tracked branch.")),
        ({"state": "not_applicable"}, N_("The change does not go to the repo.")),
        _REPO,
        N_("The commit is %(commit)s on %(branch)s."),
        N_("The cause has the code %(reason)s."),
    ],
    "operation.reflection_postponed": [
        N_("Could not commit yet, and will try again."),
        N_("The cause has the code %(reason)s."),
    ],
    "operation.pull_request_opened": [N_("Opened pull request %(number)s.")],
    "operation.proposal_withdrawn": [N_("Withdrew the proposal %(branch)s, which was in conflict.")],
    "operation.time_up": [
        N_("The time of the temporary change is up."),
        ({"revert_planned": True}, N_("Planned its revert.")),
        ({"revert_planned": False}, N_("Could not plan its revert.")),
    ],
    "operation.extended": [N_("Let the temporary change last for another %(duration)s.")],
    "operation.made_permanent": [N_("Made the temporary change permanent.")],
    "operation.stale": [N_("The plan went stale, and needs planning again.")],
    "operation.discarded": [N_("Discarded the plan.")],
    "drift.adopted": [N_("Asked to adopt %(object)s."), *_BY_HAND],
    "drift.acknowledged": [
        N_("Acknowledged drift on %(subject)s."),
        N_("Objects: %(object)s."),
        N_("Fields: %(fields)s."),
        N_("In the cluster: %(values)s."),
        ({"situation": "missing"}, N_("The object is missing from the cluster.")),
        ({"situation": "undeclared"}, N_("The repo does not declare the object.")),
        _REASON,
    ],
    "drift.acknowledgement_withdrawn": [
        N_("Withdrew an acknowledgement of drift on %(subject)s."),
        N_("Objects: %(object)s."),
        N_("Fields: %(fields)s."),
    ],
    "drift.kept": [N_("Asked to keep a change that was made by hand to %(object)s."), *_BY_HAND],
    "drift.dismissed": [N_("Dismissed a change that was made by hand to %(object)s."), *_BY_HAND],
    "drift.found_in_repo": [N_("Found that the repo now has the change to %(object)s.")],
    "cluster.registered": [N_("Registered the cluster %(subject)s."), N_("Its address is %(server)s.")],
    "cluster.changed": [N_("Edited the cluster %(subject)s."), _CHANGED],
    "cluster.credential_replaced": [N_("Replaced the credential of the cluster %(subject)s.")],
    "cluster.removed": [N_("Removed the cluster %(subject)s.")],
    "cluster.handed_over": [N_("Handed the changed fields of %(object)s back to %(manager)s.")],
    "binding.created": [N_("Bound %(subject)s to the repo %(repo)s."), _OTHER_REPOS, N_("Namespaces: %(namespaces)s.")],
    "binding.changed": [N_("Edited the binding of %(subject)s."), N_("Changed: %(changed)s."), _OTHER_REPOS],
    "binding.removed": [N_("Unbound %(subject)s from the repo %(repo)s."), _OTHER_REPOS],
    "repo.created": [N_("Added the repo %(subject)s."), N_("Its address is %(remote)s.")],
    "repo.changed": [N_("Edited the repo %(subject)s."), _CHANGED],
    "repo.deleted": [N_("Deleted the repo %(subject)s.")],
    "repo.test_started": [N_("Started the connection test of %(subject)s.")],
    "repo.tested": [
        ({"status": "passed"}, N_("The connection test of %(subject)s passed.")),
        ({"status": "failed"}, N_("The connection test of %(subject)s failed.")),
    ],
    "repo.rotation_started": [N_("Made a new deploy key for %(subject)s.")],
    "repo.rotation_cancelled": [N_("Discarded the new deploy key of %(subject)s.")],
    "repo.key_rotated": [N_("Switched %(subject)s to its new deploy key.")],
    "repo.signing_key_created": [N_("Made a signing key for %(subject)s.")],
    "repo.host_pinned": [N_("Pinned the host key of %(subject)s."), N_("Its fingerprint is %(fingerprint)s.")],
    "repo.fingerprint_refused": [N_("Typed a fingerprint that the server of %(subject)s does not offer.")],
    "repo.host_key_changed": [N_("Stopped all traffic to %(subject)s, since its host key changed.")],
    "repo.host_key_restored": [N_("The server of %(subject)s offers the pinned host key again.")],
    "repo.branch_removed": [N_("Removed the merged branch %(branch)s from %(subject)s.")],
    "repo.chart_login_set": [N_("Stored a login to %(address)s for the charts of %(subject)s.")],
    "repo.chart_login_removed": [N_("Removed the login to %(address)s for the charts of %(subject)s.")],
    "user.created": [N_("Added the user %(subject)s."), N_("The role is %(role)s.")],
    "user.changed": [
        N_("Edited the user %(subject)s."),
        _CHANGED,
        ({"disabled": True}, N_("The user is now disabled.")),
    ],
    "user.role_changed": [N_("Changed the role of %(subject)s from %(old)s to %(new)s.")],
    "user.groups_changed": [
        N_("The groups of %(subject)s changed."),
        N_("Joined: %(joined)s."),
        N_("Left: %(left)s."),
    ],
    "user.password_changed": [N_("Changed the password of %(subject)s.")],
    "grant.added": [N_("Gave %(subject)s a grant."), *_GRANT],
    "grant.revoked": [N_("Revoked a grant of %(subject)s."), *_GRANT],
    "group_grant.added": [N_("Gave the group %(subject)s a grant."), *_GRANT],
    "group_grant.revoked": [N_("Revoked a grant of the group %(subject)s."), *_GRANT],
    "token.created": [N_("Made the API token “%(name)s”.")],
    "token.revoked": [N_("Revoked the API token “%(name)s” of %(subject)s.")],
    "login.succeeded": [N_("Logged in."), _FROM],
    "login.failed": [N_("A login as %(subject)s failed."), _FROM],
    "login.refused": [N_("Refused the sign-on of %(subject)s."), N_("Groups: %(groups)s."), _FROM],
    "login.ended": [N_("Logged out.")],
    "destination.added": [N_("Added %(subject)s as a destination of notices.")],
    "destination.changed": [N_("Edited the destination %(subject)s."), _CHANGED],
    "destination.removed": [N_("Removed the destination %(subject)s.")],
    "destination.tested": [N_("Sent a test notice to %(subject)s.")],
    "encryption_key.rotated": [N_("Encrypted the stored credentials with a new key.")],
    "backup.restored": [N_("Restored the backup %(subject)s.")],
}

_ROLES = {"admin": N_("Admin"), "operator": N_("Operator"), "support": N_("Support")}
_LISTED = 5  # items of a list; the raw details have all


def say(event: Event) -> str:
    """Return the event's sentences, or its action and subject if it has none."""
    values, said = _values(event), []
    for entry in SENTENCES.get(event.action, ()):
        condition, sentence = entry if isinstance(entry, tuple) else ({}, entry)
        applies = all(name in event.details and event.details[name] == value for name, value in condition.items())
        if applies and all(values.get(name) for name in re.findall(r"%\((\w+)\)s", sentence)):
            said.append(_(sentence, **values))
    return " ".join(said) or f"{event.action}: {event.subject}"


def _values(event: Event) -> dict[str, str]:
    """Return the text for each placeholder."""
    details: dict[str, Any] = {"settings": [name for name in event.details if name != "host"], **event.details}
    details["objects"] = [change["object"] for change in details.get("changes", ())]
    if commit := details.get("commit"):
        details["commit"] = commit[:12]
    if changed_at := details.get("changed_at"):
        details["changed_at"] = f"{datetime.fromisoformat(changed_at):%Y-%m-%d %H:%M:%S} UTC"
    if event.action.startswith("user."):
        details |= {name: _(_ROLES[details[name]]) for name in ("role", "old", "new") if details.get(name) in _ROLES}
    return {name: _text(value) for name, value in details.items()} | {"subject": event.subject}


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value[:_LISTED])) + (", …" if len(value) > _LISTED else "")
    return "" if value is None else str(value)

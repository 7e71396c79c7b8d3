"""Give an operation's apply, its write to the repo and its proposal a table each, and say what followed a change."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

JSON = sa.JSON(none_as_null=True)
APPROVED = ("applying", "reflecting", "done", "apply_failed", "discarded")
UNCONFIRMED = "unreachable.unconfirmed/"
MOVED = (
    *("approver_id", "approved_at", "approved_digest", "attempts", "due_at"),
    *("branch", "commit", "outcome", "proposed", "merge_checked"),
)


def upgrade() -> None:
    _create_tables()
    op.alter_column("operations", "box", new_column_name="reflect")
    op.alter_column("operations", "box_choice", new_column_name="reflect_choice")
    for name in ("plan_id", "tracked_branch", "proposal_branch"):
        op.add_column("operations", sa.Column(name, sa.String()))
    op.alter_column("changes", "aside", new_column_name="skip_reason")
    op.add_column("changes", sa.Column("undeclared_paths", JSON))
    op.add_column("changes", sa.Column("created_uid", sa.String()))
    op.add_column("changes", sa.Column("follow_ups", JSON))
    op.add_column("changes", sa.Column("undone", sa.Boolean(), nullable=False, server_default=sa.false()))

    _Mover(op.get_bind()).move_all()

    with op.batch_alter_table("operations") as batch:
        batch.drop_index("ix_operations_proposed")
        batch.drop_index("ix_operations_status_due_at")
        batch.drop_constraint("fk_operations_approver_id", type_="foreignkey")
        batch.alter_column("plan_id", existing_type=sa.String(), nullable=False)
        for name in MOVED:
            batch.drop_column(name)


def _create_tables() -> None:
    op.create_table(
        "proposals",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("branch", sa.String(), nullable=False),
        sa.Column("state", sa.String(length=32), nullable=False),
        sa.Column("files", JSON, nullable=False),
        sa.Column("pull_request_number", sa.Integer()),
        sa.Column("pull_request_url", sa.String()),
        sa.Column("pull_request_state", sa.String()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_proposals")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_proposals_repo_id_branch", "proposals", ["repo_id", "branch"], unique=True)
    op.create_table(
        "applies",
        sa.Column("operation_id", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(length=32), nullable=False),
        sa.Column("approver_id", sa.Integer(), nullable=False),
        sa.Column("approved_at", sa.DateTime(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("override_reason", sa.String()),
        sa.Column("check_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["approver_id"], ["users.id"], name=op.f("fk_applies_approver_id")),
        sa.ForeignKeyConstraint(["operation_id"], ["operations.id"], name=op.f("fk_applies_operation_id")),
        sa.PrimaryKeyConstraint("operation_id", name=op.f("pk_applies")),
    )
    op.create_index("ix_applies_check_at", "applies", ["check_at"])
    op.create_table(
        "repo_writes",
        sa.Column("operation_id", sa.Integer(), nullable=False),
        sa.Column("state", sa.String(length=32), nullable=False),
        sa.Column("branch", sa.String()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("attempt_at", sa.DateTime()),
        sa.Column("delay", JSON),
        sa.Column("proved", JSON),
        sa.Column("is_sent", sa.Boolean(), nullable=False),
        sa.Column("own_commit", sa.String()),
        sa.Column("result", JSON),
        sa.Column("commit", sa.String()),
        sa.Column("check_at", sa.DateTime()),
        sa.Column("proposal_id", sa.Integer()),
        sa.Column("proposed_on", sa.String()),
        sa.Column("checked_head", sa.String()),
        sa.ForeignKeyConstraint(["operation_id"], ["operations.id"], name=op.f("fk_repo_writes_operation_id")),
        sa.ForeignKeyConstraint(["proposal_id"], ["proposals.id"], name=op.f("fk_repo_writes_proposal_id")),
        sa.PrimaryKeyConstraint("operation_id", name=op.f("pk_repo_writes")),
    )
    for column in ("state", "check_at", "proposal_id"):
        op.create_index(f"ix_repo_writes_{column}", "repo_writes", [column])


class _Mover:
    def __init__(self, connection) -> None:
        found = sa.MetaData()
        found.reflect(connection)
        for column in (column for table in found.tables.values() for column in table.columns):
            column.type = JSON if isinstance(column.type, sa.JSON) else column.type  # so that None is stored as NULL
        self.run, self.tables = connection.execute, found.tables
        self.tracked = {repo.id: repo.branch for repo in self.rows("repos")}
        self.proposals = {}  # (repo, branch) -> its id, the commit that it started from, and its files
        self.undone = {number for each in self.rows("drift_differences") for number in each.undone}
        self.events = {}  # by operation
        events = self.tables["audit_events"]
        actions = ("operation.second_approver_overridden", "drift.acknowledged", "drift.found_in_repo")
        for event in self.run(sa.select(events).where(events.c.action.in_(actions)).order_by(events.c.id)):
            self.events.setdefault(event.operation, []).append(event)

    def rows(self, name, **equal):
        table = self.tables[name]
        return self.run(sa.select(table).filter_by(**equal).order_by(*table.primary_key)).all()

    def update(self, name, its_id, **values):
        self.run(sa.update(self.tables[name]).filter_by(id=its_id).values(values))

    def move_all(self):
        for its_id in self.run(sa.select(self.tables["operations"].c.id).order_by("id")).scalars().all():
            (old,) = self.rows("operations", id=its_id)
            self.move_plan(old)
            if old.status in APPROVED and old.approver_id:
                changes = self.rows("changes", operation_id=its_id)
                self.move_apply(old, changes)
                self.move_write(old)
                for index, change in enumerate(changes):
                    self.add_follow_ups(old, change, old.outcome and old.outcome["rows"][index])

    def move_plan(self, old):
        said = _proposed(old.forecast)
        tracked = (said or _proposed(old.outcome)).get("base") or self.tracked.get(old.repo_id) or old.branch
        self.update(
            "operations",
            old.id,
            plan_id=old.salt[:6],
            forecast=_as_on_its_branch(old.forecast),
            tracked_branch=tracked if old.base else None,
            proposal_branch=said.get("branch"),
            problem=None if old.status == "reflecting" else old.problem,
        )

    def move_apply(self, old, changes):
        failed = "not_applied" if all(change.result == "not_applied" for change in changes) else "partial"
        overrides = [
            e for e in self.events.get(old.id, ()) if e.action.endswith("overridden") and e.at >= old.approved_at
        ]
        values = {
            "operation_id": old.id,
            "state": {"applying": "running", "reflecting": "applied", "done": "applied"}.get(old.status, failed),
            "approver_id": old.approver_id,
            "approved_at": old.approved_at,
            "digest": old.approved_digest,
            "override_reason": overrides[-1].details["reason"] if overrides else None,
            "check_at": old.due_at if old.status == "apply_failed" else None,
        }
        self.run(sa.insert(self.tables["applies"]).values(values))

    def move_write(self, old):
        state, result = _write_state(old), _as_on_its_branch(old.outcome)
        is_queued, is_unconfirmed = state == "queued", state == "unconfirmed"
        # A proposed operation that had nothing to commit was given the id of another's commit.
        commit = None if state == "proposed" and not result["files"] else old.commit
        values = {
            "operation_id": old.id,
            "state": state,
            "branch": old.branch,
            "attempts": old.attempts,
            "attempt_at": old.due_at if is_queued else None,
            "delay": old.problem if is_queued else None,
            "proved": _as_on_its_branch(old.forecast) if is_queued and old.commit else None,
            "is_sent": is_unconfirmed or bool(old.commit),
            "own_commit": commit if commit != old.base else None,  # a restored backup has its base there
            "result": _without_doubt(result) if is_unconfirmed else result,
            "commit": commit if result else None,
            "check_at": old.due_at if is_unconfirmed or (state == "written" and old.status == "done") else None,
        }
        if state == "proposed":
            values |= self.proposal_of(old)
        self.run(sa.insert(self.tables["repo_writes"]).values(values))

    def proposal_of(self, old):
        key = old.repo_id, old.branch
        if key not in self.proposals:
            new = sa.insert(self.tables["proposals"]).values(repo_id=key[0], branch=key[1], state="open", files=[])
            self.proposals[key] = self.run(new).inserted_primary_key[0], old.base, set()
        its_id, start, files = self.proposals[key]
        files.update(old.outcome["files"])
        self.update("proposals", its_id, files=sorted(files))
        return {"proposal_id": its_id, "proposed_on": start}

    def add_follow_ups(self, old, change, row):
        """Work out from later operations and the audit trail what became of a change that the repo did not get."""
        if change.result not in ("applied", "unknown") or change.skip_reason or (row and row["state"] == "reflected"):
            return
        found = []
        for later in self.later(old, change):
            if later.purpose == "change" and later.origin_id == old.id:
                found.append(_follow_up("reverted", change.paths, later.id))
            elif shared := [p for p in later.paths if any(_covers(p, q) or _covers(q, p) for q in change.paths)]:
                kind = {"change": "changed", "retry": "retried", "adoption": "adopted"}[later.purpose]
                found.append(_follow_up(kind, shared, later.id))
        named = f"{change.kind} {change.namespace}{'/' if change.namespace else ''}{change.name}"
        for event in (event for event in self.events.get(old.id, ()) if event.details.get("object") == named):
            if event.action == "drift.acknowledged":
                found.append(_follow_up("acknowledged", event.details["fields"] or [""], user=event.actor))
            else:
                found.append(_follow_up("found_in_repo", change.paths))
        settled = [path for each in found for path in each["paths"]]
        is_open = any(not any(_covers(other, path) for other in settled) for path in change.paths)
        unreflected = change.unreflected and is_open
        self.update("changes", change.id, follow_ups=found, unreflected=unreflected, undone=change.id in self.undone)

    def later(self, old, change):
        operations, changes = self.tables["operations"].c, self.tables["changes"].c
        if change.changed_at is None:
            return []
        later = sa.select(operations.id, operations.purpose, operations.origin_id, changes.paths, changes.api_version)
        later = later.where(changes.operation_id == operations.id, operations.cluster_id == old.cluster_id)
        later = later.where(
            changes.name == change.name, changes.namespace == change.namespace, changes.kind == change.kind
        )
        is_retry = (changes.changed_at == change.changed_at) & (changes.id > change.id)
        later = later.where(changes.result == "applied", (changes.changed_at > change.changed_at) | is_retry)
        found = self.run(later.order_by(changes.changed_at, changes.id))
        return [each for each in found if each.api_version.rpartition("/")[0] == change.api_version.rpartition("/")[0]]


def _write_state(old):
    if old.status in ("applying", "reflecting"):
        return "pending" if old.status == "applying" else "queued"
    if old.proposed:
        return "proposed"
    if old.outcome["state"] != "write_failed" and any(row["state"] == "reflected" for row in old.outcome["rows"]):
        return "written"
    return "unconfirmed" if old.status == "done" and old.due_at else "unwritten"


def _proposed(said):
    """Return the parameters of the reason "proposed", if a reflection or a row has that one."""
    reason = (said or {}).get("reason")
    return reason["params"] if reason and reason["key"] in ("proposed", "proposed.forecast") else {}


def _as_on_its_branch(reflection):
    """Return a reflection as it holds for its own branch. That this is a proposal is now said by its record."""
    if not _proposed(reflection):
        return reflection
    written = {
        "state": "reflected",
        "reason": None if reflection["files"] else {"key": "already_in_repo", "params": {}},
    }
    rows = [row | written if _proposed(row) else row for row in reflection["rows"]]
    deciding = next((row for row in rows if row["state"] == "no_counterpart"), written)
    return reflection | {"state": deciding["state"], "reason": deciding["reason"], "rows": rows}


def _without_doubt(reflection):
    def plain(said):
        reason = said["reason"]
        return said | {"reason": reason and reason | {"key": reason["key"].removeprefix(UNCONFIRMED)}}

    return plain(reflection) | {"rows": list(map(plain, reflection["rows"]))}


def _follow_up(kind, paths, operation=None, user=None):
    return {"kind": kind, "paths": paths, "operation": operation, "user": user}


def _covers(outer, inner):
    return outer in ("", inner) or inner.startswith((f"{outer}.", f"{outer}["))

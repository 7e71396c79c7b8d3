"""Turns one change that the watch saw into records: a person's is stored, and anyone else's may undo or end one."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import select, update

from app.hand_changes import records, snapshots
from app.hand_changes.models import WHOLE, HandChange, Watch
from app.hand_changes.snapshots import FieldWrite
from app.kube import ABSENT, FieldPath, Identity, Obj, Schema, applied, masked_pair, same, show_path, value_at
from app.kube.identity import is_passing
from app.kube.managers import Manager, Ownership
from app.kube.paths import path_to_json
from app.operations.fields import overlap, overlaps_any
from app.operations.models import Operation, PlannedChange, Result
from app.platform.db import now, session

_OWN_WRITE_ARRIVES_WITHIN = timedelta(minutes=2)


@dataclass
class Observation:
    """An object before and after, as snapshots. One side is None where it was created or deleted."""

    cluster_id: int
    identity: Identity
    before: Obj | None
    after: Obj | None
    schema: Callable[[], Schema]
    blind_since: datetime | None = None  # if the watch was interrupted, and may be seeing this late

    def record(self) -> None:
        """Store what follows from it, and commit."""
        if self.before and self.after:
            if found := snapshots.writes(self.before, self.after, self.schema()):
                self._updated(found)
        elif not is_passing(self.before or self.after or {}):
            self._created() if self.after else self._deleted()
        session.commit()

    def _updated(self, found: list[FieldWrite]) -> None:
        earlier = records.of_object(self.cluster_id, self.identity)
        by_hand: dict[Manager | None, list[FieldPath]] = defaultdict(list)
        for write in found:
            if self._is_by_hand(write, earlier):
                by_hand[write.writer].append(write.field.path)
            else:
                for record in earlier:
                    self._overwrite(record, write)
        creation = next((record for record in earlier if record.verb == "create" and record.steps), None)
        if by_hand and creation:
            creation.after = masked_pair(None, self.after)[1]
            self._note_change()
        else:
            for writer, paths in by_hand.items():
                self._add_update(writer, paths, [record for record in earlier if record.steps])
        records.delete_settled(earlier)

    def _is_by_hand(self, write: FieldWrite, earlier: list[HandChange]) -> bool:
        """Whoever applies a manifest that puts an old value back acts as a reconciler, even with kubectl."""
        writer, path = write.writer, write.field.path
        if writer is None:
            return not self._was_removed_by_yeke(path)
        olds = (field for record in earlier for field in record.fields if field.path == path)
        puts_back = _applies_a_manifest(writer) and any(same(field.old, write.field.new) for field in olds)
        return _is_a_person(writer) and not puts_back

    def _overwrite(self, record: HandChange, write: FieldWrite) -> None:
        """Mark the record as undone, or take the field from it where that is now git's, Yeke's or a controller's."""
        name, writer = show_path(write.field.path), write.writer
        touched = [field for field in record.fields if overlap(name, show_path(field.path))]
        is_reconciler = writer is not None and not writer.is_yeke and not snapshots.is_a_controllers([writer])
        is_lost = any(not same(value_at(self.after, f.path), f.new, self.schema(), f.path) for f in touched)
        if is_reconciler and is_lost:
            self._undo(record, writer)
        elif touched or (record.verb == "create" and writer and writer.is_reconciler):
            record.steps = record.steps_without([name])

    def _add_update(self, writer: Manager | None, paths: list[FieldPath], earlier: list[HandChange]) -> None:
        """The new record takes over the fields that it shares with earlier ones, and their old values if still live."""
        before, after = masked_pair(self.before, self.after)
        assert before
        assert after
        names = [show_path(path) for path in paths]
        for record in earlier:
            shared = [field for field in record.fields if overlaps_any(show_path(field.path), names)]
            live = [field for field in shared if same(value_at(before, field.path), field.new)]
            before = applied(before, [replace(field, old=field.new, new=field.old) for field in live])
            names += (show_path(field.path) for field in live)
            record.steps = record.steps_without(names)
        changed = (field.path for field in snapshots.changed_fields(before, after, self.schema()))
        if own := [path for path in changed if overlaps_any(show_path(path), names)]:
            self._add("update", own, writer, before, after)
        self._note_change()  # also where the person only took their own change back

    def _created(self) -> None:
        assert self.after
        managers, earlier = Ownership(self.after).managers, records.of_object(self.cluster_id, self.identity)
        maker = max(managers, key=lambda manager: len(str(manager.fields)), default=None)
        deletion = next((record for record in earlier if record.verb == "delete"), None)
        if deletion and maker and not maker.is_yeke and (maker.is_reconciler or _applies_a_manifest(maker)):
            self._undo(deletion, maker)
            return
        for record in earlier:
            session.delete(record)
        if maker and _is_a_person(maker):
            self._add("create", [WHOLE], maker, *masked_pair(None, self.after))

    def _deleted(self) -> None:
        assert self.before
        earlier = records.of_object(self.cluster_id, self.identity)
        for record in earlier:
            session.delete(record)
        was_made_by_hand = any(record.verb == "create" for record in earlier)
        if was_made_by_hand:
            self._note_change()
        elif not snapshots.is_a_controllers(Ownership(self.before).managers) and not self._was_removed_by_yeke(WHOLE):
            self._add("delete", [WHOLE], None, *masked_pair(self.before, None))

    def _was_removed_by_yeke(self, path: FieldPath) -> bool:
        """Yeke records its intent before it writes, so its own removal is known by the time that the watch sees it."""
        since = (self.blind_since or now()) - _OWN_WRITE_ARRIVES_WITHIN
        _group, kind, namespace, name = self.identity
        sent = select(PlannedChange).filter_by(name=name, namespace=namespace, kind=kind)
        sent = sent.where(PlannedChange.changed_at > since, PlannedChange.result != Result.NOT_APPLIED)
        sent = sent.join(Operation).filter_by(cluster_id=self.cluster_id).order_by(PlannedChange.changed_at.desc())
        last = next((one for one in session.scalars(sent) if overlaps_any(show_path(path), one.paths)), None)
        return last is not None and (last.after is None or value_at(last.after, path) is ABSENT)

    def _add(
        self, verb: str, paths: list[FieldPath], by: Manager | None, before: Obj | None, after: Obj | None
    ) -> None:
        record = HandChange(
            cluster_id=self.cluster_id, **self.identity._asdict(), verb=verb, before=before, after=after
        )
        record.steps = [path_to_json(path) for path in paths]
        record.tool, record.at = by.name if by else None, self._time(by)
        record.is_by_hand = verb != "delete"
        session.add(record)
        self._note_change()

    def _undo(self, record: HandChange, writer: Manager | None) -> None:
        record.undone_at, record.is_by_hand = record.undone_at or self._time(writer), True
        self._note_change()

    def _time(self, writer: Manager | None) -> datetime:
        """Return the present, or after an interruption the server's own time for the write, if it has one."""
        if self.blind_since and writer and writer.time:
            return min(max(datetime.fromisoformat(writer.time), self.blind_since), now())
        return now()

    def _note_change(self) -> None:
        session.execute(update(Watch).filter_by(cluster_id=self.cluster_id).values(changed_at=now()))


def _is_a_person(manager: Manager) -> bool:
    return manager.is_person and not manager.is_yeke


def _applies_a_manifest(manager: Manager) -> bool:
    return manager.client_side or manager.server_side

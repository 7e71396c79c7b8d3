"""Decides, object by object, what a read reports."""

from collections import Counter
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from app.adapters.cluster import ClusterError, Kube
from app.drift import comparing, settling
from app.drift.autoscalers import Autoscalers
from app.drift.excuses import Excuses, makers_by_hand
from app.drift.filling import as_sent
from app.drift.models import Difference
from app.drift.scanning import Pair, Scan
from app.engine import bare_keys, missing, mounts
from app.engine.proof.side_effects import renamed
from app.engine.stage import Found
from app.engine.survey import Survey
from app.kube import Change, FieldPath, Identity, Obj, controller_of, is_secret, masked_pair
from app.kube.identity import is_passing
from app.kube.managers import Ownership
from app.kube.paths import path_to_json
from app.messages import Failure, Message, message
from app.operations import live as positions
from app.operations.commit.handover import Leftovers
from app.operations.models import PlannedChange
from app.operations.trials import Trial

WHOLE: FieldPath = ()


@dataclass
class ReadResult:
    differences: dict[Identity, Difference] = field(default_factory=dict)
    gaps: list[tuple[str | None, Message]] = field(default_factory=list)  # each with the namespace that it concerns
    seen: set[Identity] = field(default_factory=set)
    unjudged: set[Identity] = field(default_factory=set)  # a repo that may decide them could not be fetched
    settled: list[PlannedChange] = field(default_factory=list)  # the repo has them after all

    def add_gap(self, namespace: str | None, why: Message) -> None:
        self.gaps.append((namespace, why))


@dataclass
class Judge:
    kube: Kube
    repo: Survey
    scan: Scan
    unreflected: dict[Identity, list[PlannedChange]]
    autoscalers: Autoscalers
    findings: ReadResult
    leftovers: Leftovers
    _appliers: Counter[str] = field(default_factory=Counter)  # the kubectl commands that made declared objects

    def judge(self, pair: Pair) -> None:
        identity, declarations = pair.target.identity, pair.target.declarations
        if not declarations and (identity in self.findings.seen or not self._is_undeclared(identity, pair.live)):
            return
        if any(self.repo.why_outdated(found.source) for found in declarations):  # which is a gap of its own
            self.findings.unjudged.add(identity)
            return
        try:
            verdicts = [(self._declared(found, pair), found) for found in declarations]
            paths = [self._differing(pair, declared, found) for declared, found in verdicts]
            if len(paths) > 1 and pair.live and all(paths):
                raise Failure("gap.twice", object=identity, places=", ".join(f.declared.file for f in declarations))
        except Failure as failure:
            reason = failure.message
            self.findings.add_gap(identity.namespace, reason if reason.code == "gap" else _unchecked(reason, identity))
            return
        self._keep(identity, [declared for declared, _ in verdicts], pair.live, min(paths, key=len, default=[]))
        if (kept := self.findings.differences.get(identity)) and self.scan.binding.other_repos and declarations:
            kept.repo = self._repos_of(declarations[0])
        if pair.live and len(verdicts) == 1 and not controller_of(pair.live):
            self.leftovers.hand_over(pair.kind, pair.live, verdicts[0][0])

    def judge_strays(self) -> None:
        """Where kubectl is what deploys the repo, an object that it made may well come from another."""
        self.scan.find_other_strays()
        usual = {name for name, count in self._appliers.items() if 2 * count >= len(self.findings.seen)}
        for identity, live in self.scan.strays:
            if makers_by_hand(live) - usual and not self.repo.find(identity) and self._is_undeclared(identity, live):
                self._keep(identity, [], live, [WHOLE])

    def judge_undeclared(self, identities: Set[Identity], *, unless_deployed: bool) -> None:
        """Report those of these objects that exist, though the repo lacks them.

        With `unless_deployed`, one that a reconciler writes is left out, since it may come from another repo.
        """
        kinds = {(kind.group, kind.kind): kind for kind in self.kube.kinds()}
        for identity in sorted(identities - self.findings.seen):
            kind = kinds.get(identity[:2])  # its definition may have been deleted too
            if kind is None or self.repo.find(identity) or not self.scan.binding.covers(identity):
                continue
            try:
                live = self.kube.get(kind, identity.namespace, identity.name)
            except ClusterError as error:
                self.findings.add_gap(identity.namespace, _unchecked(error.message, identity))
                self.findings.unjudged.add(identity)
                continue
            if live is None or "deletionTimestamp" in live["metadata"] or controller_of(live):
                continue
            is_deployed = any(manager.is_reconciler for manager in Ownership(live).managers)
            if not (unless_deployed and is_deployed) and self._is_undeclared(identity, live):
                self._keep(identity, [], live, [WHOLE])

    def _declared(self, found: Found, pair: Pair) -> Obj:
        identity = pair.target.identity
        spelt = bare_keys.as_live(found.declared.obj, pair.live or {})
        obj: Obj = renamed(spelt, self.scan.renames[identity.namespace])
        metadata = {key: value for key, value in obj["metadata"].items() if key != "namespace"}
        place = {"namespace": identity.namespace} if identity.namespace else {}
        return obj | {"metadata": metadata | {"name": identity.name} | place}

    def _differing(self, pair: Pair, declared: Obj, found: Found) -> list[FieldPath]:
        identity, live = pair.target.identity, pair.live
        if live is None:
            return self._missing(pair, declared, found)
        self._appliers.update(makers_by_hand(live))
        if controller_of(live):
            return []
        sent, schema = as_sent(declared, live), self.kube.schema(pair.kind)
        trial = Trial.of_update(self.kube, pair.kind, live)
        declaration, random_paths = found.source.declaration, cache(lambda: self._random_paths(found))
        is_release = declaration is not None and declaration.identity.kind == "HelmRelease"
        excuses = Excuses(sent, live, lambda: self.autoscalers.govern(identity), random_paths, is_release)
        suspects = [each for each in comparing.unequal(sent, trial.obj, schema) if not excuses.covers(each)]
        try:
            real = comparing.confirmed(sent, suspects, trial, schema) if suspects else []
        except ClusterError as error:
            real = comparing.beyond_doubt(suspects, schema)
            if real != suspects:
                self.findings.add_gap(identity.namespace, _unchecked(error.message, identity))
        paths = [each.path for each in real if not excuses.covers(each)]
        if doubt := _doubt_about(found, identity):  # only what a person wrote is then known to be drift
            by_hand = [path for path in paths if any(one.is_person for one in excuses.ownership.authors(path)[:1])]
            if by_hand != paths:
                self.findings.add_gap(identity.namespace, doubt)
            return by_hand
        return paths

    def _missing(self, pair: Pair, declared: Obj, found: Found) -> list[FieldPath]:
        identity = pair.target.identity
        if "${" in str(identity) or "ENC[" in str(identity):
            raise Failure("gap.name", object=identity, file=found.declared.file)
        if pair.namesake_in:
            raise Failure("gap.namespace", object=identity, namespace=pair.namesake_in, source=found.source)
        if is_passing(declared) or self.repo.is_volatile(found):
            return []
        if doubt := _doubt_about(found, identity):
            raise Failure.of(doubt)
        return [WHOLE]

    def _is_undeclared(self, identity: Identity, live: Obj | None) -> bool:
        """False also where a source that might declare it could not be read, which is a gap of its own."""
        obj = live or self.unreflected[identity][0].for_engine().obj
        with suppress(Failure):
            missing.check_could_look(self.repo, identity, Change(obj, obj))
            return not missing.namesake(self.repo, identity) or identity in self.unreflected
        if self.repo.workspace.scope.unreachable:
            self.findings.unjudged.add(identity)
        return False

    def _keep(self, identity: Identity, declarations: list[Obj], live: Obj | None, paths: list[FieldPath]) -> None:
        self.findings.seen.add(identity)
        changes = self.unreflected.get(identity, [])
        declared = next(iter(declarations), None)
        self.findings.settled += [
            change
            for change in changes
            if all(settling.is_in_the_repo(change, d) for d in [declared, *declarations[1:]])
        ]
        if paths or changes:
            undone = [change.id for change in changes if positions.is_undone(change, live)]
            shown, now = masked_pair(_comparable(declared, live), live)
            steps = [path_to_json(path) for path in paths]
            found = Difference(**identity._asdict(), steps=steps, undone=undone, declared=shown, live=now)
            self.findings.differences[identity] = found

    def _repos_of(self, found: Found) -> str:
        """Return the names of the repos that hold the files of the object's source, besides its declaration."""
        files = found.source.files - found.source.incidental or {found.source.path}
        held = set(map(mounts.of, files))
        return ", ".join(repo.name for repo in self.repo.workspace.scope.repos if repo.mount in held)

    def _random_paths(self, found: Found) -> Set[FieldPath]:
        return self.repo.volatile(found.source).fields.get(found.declared.identity, frozenset())


def _comparable(declared: Obj | None, live: Obj | None) -> Obj | None:
    """A Secret's keys move to where the cluster has them, before they are masked."""
    return as_sent(declared, live) if declared and live and is_secret(declared) else declared


def _doubt_about(found: Found, identity: Identity) -> Message | None:
    """Return why the reconciler may render the object otherwise than Yeke does."""
    if found.source.pinned:
        return message("gap.pinned", object=identity, source=found.source)
    if any(why.code == "unknown_input" for why in found.source.unknown):
        return message("gap.unknown_input", object=identity, source=found.source)
    return None


def _unchecked(cause: Message, identity: Identity) -> Message:
    return cause.leading_to("gap.object", object=identity)

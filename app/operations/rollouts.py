"""How a workload's rollout is going, from its own status, its pods and its events. No reconciler is asked."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import islice
from typing import Any

from app.accounts.models import User
from app.adapters.cluster import ClusterError, Kube
from app.clusters.connection import connect
from app.kube import ABSENT, Identity, Obj, controller_of, value_at
from app.messages import Message, message
from app.operations import live
from app.operations.history import CLOCK_SKEW
from app.operations.models import Operation, PlannedChange, Result
from app.platform.db import now

WORKLOADS = {("apps", "Deployment"), ("apps", "StatefulSet"), ("apps", "DaemonSet")}
MOST_WORKLOADS, MOST_EVENTS, MOST_READ = 20, 10, 2000
SCHEDULING_PATIENCE = timedelta(minutes=2)  # a cluster autoscaler may be adding a node

# Why a container waits, where waiting longer will not help.
_HOPELESS = {
    *("CrashLoopBackOff", "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"),
    *("CreateContainerConfigError", "CreateContainerError", "RunContainerError"),
}
_REVISION = ("metadata", "annotations", "deployment.kubernetes.io/revision")
_OPERATORS = {"In": "{key} in ({values})", "NotIn": "{key} notin ({values})", "Exists": "{key}"}


class Progress(StrEnum):
    ROLLING = "rolling"
    READY = "ready"
    STUCK = "stuck"
    PAUSED = "paused"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class KubeEvent:
    type: str
    reason: str
    message: str
    object: str
    count: int
    at: datetime


@dataclass
class Rollout:
    identity: Identity
    state: Progress
    why: Message | None = None
    desired: int | None = None
    updated: int | None = None
    ready: int | None = None
    events: list[KubeEvent] = field(default_factory=list)


@dataclass
class Family:
    """An object, and the ReplicaSets and pods that it controls."""

    obj: Obj
    replica_sets: list[Obj] = field(default_factory=list)
    pods: list[Obj] = field(default_factory=list)

    @property
    def members(self) -> list[Obj]:
        return [self.obj, *self.replica_sets, *self.pods]


def workloads_of(operation: Operation) -> list[PlannedChange]:
    """Return the applied changes that may have started a rollout."""
    applied = (change for change in operation.changes if change.result is Result.APPLIED and change.verb != "delete")
    return [change for change in applied if operation.applies and change.identity[:2] in WORKLOADS][:MOST_WORKLOADS]


def of_operation(user: User, operation: Operation) -> list[Rollout]:
    """Read each workload's rollout, with the warnings since the apply. After a failed read the rest are unknown too."""
    found: list[Rollout] = []
    changes = workloads_of(operation)
    try:
        for change in changes:
            found.append(_read(connect(operation.cluster, user), change))
    except ClusterError as error:
        found += [Rollout(change.identity, Progress.UNKNOWN, error.message) for change in changes[len(found) :]]
    return found


def _read(kube: Kube, change: PlannedChange) -> Rollout:
    obj = live.read(kube, change)
    if obj is None:
        return Rollout(change.identity, Progress.UNKNOWN, Message("rollout.gone"))
    try:
        family = family_of(kube, obj)
        warnings = events_of(kube, family, only_warnings=True)
    except ClusterError:  # a credential may well be denied pods and events
        rollout = judge(change.identity, Family(obj))
        rollout.why = rollout.why or Message("rollout.no_details")
        return rollout
    rollout, since = judge(change.identity, family), (change.changed_at or now()) - CLOCK_SKEW
    rollout.events = [event for event in warnings if event.at >= since][:MOST_EVENTS]
    return rollout


def judge(identity: Identity, family: Family) -> Rollout:
    """Return a workload's progress. It is ready where `kubectl rollout status` would end."""
    spec, status = family.obj["spec"], family.obj.get("status", {})
    if identity.kind == "DaemonSet":
        desired = status.get("desiredNumberScheduled", 0)
        names = ("currentNumberScheduled", "updatedNumberScheduled", "numberAvailable")
    else:
        desired, names = spec.get("replicas", 1), ("replicas", "updatedReplicas", "availableReplicas")
    existing, updated, ready = (status.get(name, 0) for name in names)
    strategy = spec.get("updateStrategy", {})
    to_update = desired - strategy.get("rollingUpdate", {}).get("partition", 0)
    state, why = Progress.ROLLING, None
    if status.get("observedGeneration", 0) < family.obj["metadata"]["generation"]:
        pass  # the status is still that of the earlier spec
    elif updated >= to_update and existing <= desired <= ready:
        state = Progress.READY
    elif why := _obstacle(family):
        state = Progress.STUCK
    elif spec.get("paused") or (strategy.get("type") == "OnDelete" and updated < desired):
        state, why = Progress.PAUSED, Message("rollout.paused" if spec.get("paused") else "rollout.on_delete")
    return Rollout(identity, state, why, desired, updated, ready)


def _obstacle(family: Family) -> Message | None:
    """Return what holds the rollout up. Old pods are left out, since the change may be the cure for their trouble."""
    for pod in _updated_pods(family):
        if trouble := trouble_of(pod):
            return message("rollout.pod", pod=pod["metadata"]["name"], detail=trouble)
    for condition in family.obj.get("status", {}).get("conditions", ()):
        has_failed = (condition["type"], condition["status"]) == ("ReplicaFailure", "True")
        if has_failed or condition.get("reason") == "ProgressDeadlineExceeded":
            return message("rollout.condition", detail=_with_reason(condition))
    return None


def _updated_pods(family: Family) -> list[Obj]:
    obj = family.obj
    if obj["kind"] == "Deployment":
        latest = (each for each in family.replica_sets if value_at(each, _REVISION) == value_at(obj, _REVISION))
        return _controlled_by(list(latest), family.pods)
    if obj["kind"] == "StatefulSet":
        label, wanted = "controller-revision-hash", value_at(obj, ("status", "updateRevision"))
    else:
        generation = ("metadata", "annotations", "deprecated.daemonset.template.generation")
        label, wanted = "pod-template-generation", value_at(obj, generation)
    return [pod for pod in family.pods if value_at(pod, ("metadata", "labels", label)) == wanted]


def trouble_of(pod: Obj) -> str | None:
    """Return, in the cluster's words, why a pod will not become ready by waiting."""
    status = pod.get("status", {})
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        if (waiting := container.get("state", {}).get("waiting", {})).get("reason") in _HOPELESS:
            return _with_reason(waiting)
    for condition in status.get("conditions", ()):
        if condition.get("reason") == "Unschedulable" and _age(pod) > SCHEDULING_PATIENCE:
            return _with_reason(condition)
    return None


def _age(obj: Obj) -> timedelta:
    return now() - datetime.fromisoformat(obj["metadata"]["creationTimestamp"])


def _with_reason(said: Obj) -> str:
    return ": ".join(filter(None, [said.get("reason"), said.get("message")]))[:500]


def family_of(kube: Kube, obj: Obj) -> Family:
    """Read what an object controls, if it has a pod template and a selector."""
    family, labels = Family(obj), _label_selector(value_at(obj, ("spec", "selector")))
    if labels and value_at(obj, ("spec", "template")) is not ABSENT and (namespace := obj["metadata"].get("namespace")):

        def selected(api_version: str, kind: str) -> list[Obj]:
            return list(islice(kube.list_matching(kube.kind(api_version, kind), namespace, labels=labels), MOST_READ))

        if obj["kind"] not in ("StatefulSet", "DaemonSet", "ReplicaSet", "Job"):
            family.replica_sets = _controlled_by([obj], selected("apps/v1", "ReplicaSet"))
        family.pods = _controlled_by([obj, *family.replica_sets], selected("v1", "Pod"))
    return family


def _controlled_by(owners: list[Obj], objects: list[Obj]) -> list[Obj]:
    uids = {owner["metadata"]["uid"] for owner in owners}
    return [obj for obj in objects if (controller_of(obj) or {}).get("uid") in uids]


def _label_selector(selector: Any) -> str:
    """Return a selector as a query. A custom resource's may have any shape, and then selects nothing."""
    try:
        terms = [f"{key}={value}" for key, value in selector.get("matchLabels", {}).items()]
        for each in selector.get("matchExpressions", ()):
            form = _OPERATORS.get(each["operator"], "!{key}")
            terms.append(form.format(key=each["key"], values=",".join(each.get("values", ()))))
    except (AttributeError, KeyError, TypeError):
        return ""
    return ",".join(terms)


def events_of(kube: Kube, family: Family, *, only_warnings: bool = False) -> list[KubeEvent]:
    """Return the warnings about the family, and unless `only_warnings` the object's other events. Latest first."""
    kind, metadata = kube.kind("v1", "Event"), family.obj["metadata"]
    selectors = [] if only_warnings else [f"involvedObject.uid={metadata['uid']}"]
    selectors += ["type=Warning"] if only_warnings or family.members[1:] else []
    uids, found = {member["metadata"]["uid"] for member in family.members}, dict[str, KubeEvent]()
    for fields in selectors:
        listed = islice(kube.list_matching(kind, metadata.get("namespace"), fields=fields), MOST_READ)
        found |= {each["metadata"]["uid"]: _event(each) for each in listed if each["involvedObject"].get("uid") in uids}
    return sorted(found.values(), key=lambda event: event.at, reverse=True)


def _event(obj: Obj) -> KubeEvent:
    """Read an event in either form: with `count` and `lastTimestamp`, or with `eventTime` and `series`."""
    series, about = obj.get("series") or {}, obj["involvedObject"]
    at = series.get("lastObservedTime") or obj.get("lastTimestamp") or obj.get("eventTime")
    return KubeEvent(
        type=obj.get("type", ""),
        reason=obj.get("reason", ""),
        message=obj.get("message", "")[:1000],
        object=f"{about.get('kind', '')} {about.get('name', '')}",
        count=series.get("count") or obj.get("count") or 1,
        at=datetime.fromisoformat(at or obj["metadata"]["creationTimestamp"]),
    )

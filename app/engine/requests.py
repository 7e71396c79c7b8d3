"""Turns a stage's requests into edits, by making each one a task for the stage or the source that can meet it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from app import yamltext
from app.engine.cache import TransientError
from app.engine.places import Request
from app.engine.sources.graph import Graph
from app.engine.stage import Candidate, Declared, Task
from app.kube import BUILT_IN, Obj, differences, keys_of, value_at
from app.kube.name_hash import without_hash
from app.messages import Failure, message
from app.yamltext.data import with_value

_MAX_WAYS = 12  # that are tried for one request
_FINAL = ("anchor", "tag", "encrypted", "placeholder", "secret")  # no other input may be edited to get round these
_SKIPPED_BY_FLUX = {
    "kustomize.toolkit.fluxcd.io/reconcile": ("disabled",),
    "kustomize.toolkit.fluxcd.io/ssa": ("ignore", "ifnotpresent"),
}


def candidates(graph: Graph, task: Task) -> Iterator[Candidate]:
    """Yields the task's candidates as edits to files alone. `graph` is that of the task's workspace."""
    for proposal in task.source.stages[task.position].candidates(task):
        if not proposal.requests:
            yield proposal
            continue
        earlier = len(task.rejections)
        try:
            yield from _met(graph, task, replace(proposal, requests=()), proposal.requests)
        except TransientError:
            raise
        except Failure as failure:
            if failure.message.code in _FINAL:
                raise
            task.rejections[earlier:] = [failure.message]
        if len(task.rejections) == earlier:
            task.rejections.append(message("render_mismatch", object=task.identity))


def _met(graph: Graph, task: Task, done: Candidate, requests: Sequence[Request]) -> Iterator[Candidate]:
    """Yields `done` with each way of meeting the requests. The prover judges the whole, so nothing is checked here."""
    if not requests:
        yield done
        return
    request, workspace = requests[0], task.workspace.edited(done.edits)
    if request.place and not request.place.in_scope:
        raise Failure("overridden_above.declaration", place=request.place, file=request.place.file)
    graph = graph.edited(workspace)
    inner = _task_for(graph, replace(task, workspace=workspace), request)
    if inner.declared and inner.wanted and not inner.fields:
        yield from _met(graph, task, done, requests[1:])
        return
    if request.place and inner.declared and (mark := _skipping_mark(inner.declared.obj)):
        raise Failure("not_tracked.skipped", object=inner.identity, mark=mark)
    for candidate in islice(candidates(graph, inner), _MAX_WAYS):
        yield from _met(graph, task, both := done.then(candidate), requests[1:])
        is_own_fault = task.rejections and task.rejections[-1].params.get("source") == task.source.name
        if (
            is_own_fault
            and request.source != task.source.id
            and not requests[1:]
            and _is_met(graph, task, both, request)
        ):
            return  # the request itself was of no use, so no other way of meeting it is


def _skipping_mark(obj: Obj) -> str | None:
    """Returns the label or annotation that keeps Flux from updating the object, if it has one."""
    for key, skipping in _SKIPPED_BY_FLUX.items():
        for part in ("annotations", "labels"):
            if str(value := value_at(obj, ("metadata", part, key))).lower() in skipping:
                return f"{key}: {value}"
    return None


def _is_met(graph: Graph, task: Task, candidate: Candidate, request: Request) -> bool:
    workspace = task.workspace.edited(candidate.edits)
    try:
        inner = _task_for(graph.edited(workspace), replace(task, workspace=workspace), request)
    except Failure:
        return False
    return bool(inner.declared and inner.wanted and not inner.fields)


def _task_for(graph: Graph, outer: Task, request: Request) -> Task:
    source, is_own = graph.sources.get(request.source, outer.source), request.position is not None
    last = len(source.stages) - 1
    position = last if request.position is None else request.position
    render = graph.result(source).back(last - position)
    declared = next((one for one in render.objects if _is_meant(one, request)), None)
    if declared is None and (outer.declared or not is_own):
        raise Failure("render_mismatch", object=outer.identity)
    try:
        wanted = with_value(declared.obj, request.path, request.value) if declared else request.value
    except yamltext.EditRefused:
        raise Failure("render_mismatch.unwritable", file=declared and declared.file) from None
    texts = frozenset([keys_of(request.path)] if request.is_yaml_text else [])
    schema = outer.schema if is_own else replace(BUILT_IN, yaml_texts=texts)
    identity = declared.identity if declared else request.identity
    return replace(
        outer,
        source=source,
        position=position,
        render=render,
        schema=schema,
        identity=identity,
        declared=declared,
        wanted=wanted,
        fields=list(differences(declared.obj, wanted, schema)) if declared and wanted else [],
        remove_overlay=outer.remove_overlay and is_own,
        planned={*outer.planned, identity},
    )


def _is_meant(declared: Declared, request: Request) -> bool:
    """A generated object may have got a new hash from an earlier request."""
    wanted = request.identity
    is_rehashed = declared.stem and declared.stem == without_hash(wanted.name, wanted.kind)
    return declared.identity == (wanted._replace(name=declared.identity.name) if is_rehashed else wanted)

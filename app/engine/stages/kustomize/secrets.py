"""The parts of a build's files that feed a Secret, for the diff to hide."""

import re
from collections.abc import Iterable, Iterator

from app import yamltext
from app.engine.hiding import Span, comments_among
from app.engine.stages.kustomize.effects import targets_for
from app.engine.stages.kustomize.generators import files_of
from app.engine.stages.kustomize.inputs import Finder
from app.engine.stages.kustomize.paths import dotted_steps
from app.engine.stages.kustomize.root import Root
from app.engine.stages.kustomize.selecting import is_picked
from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.steps import Step, generators
from app.engine.stages.kustomize.tracing import Tracing
from app.engine.workspace import Workspace
from app.kube import ABSENT, FieldChange

_SECRET = re.compile(rb"secretGenerator|kind\W{1,20}Secret\b", re.IGNORECASE)
_NEXT_SETTING = re.compile(r"^\w", re.MULTILINE)


def mention_secrets(workspace: Workspace, paths: Iterable[str]) -> bool:
    return any(workspace.mentions(workspace.resolve(path) or "", _SECRET) for path in paths)


def spans(workspace: Workspace, root: Root, files: Iterable[str], path: str) -> Iterator[Span]:
    """Yields the parts of a file that hold Secret values. A remote base may bring Secrets that no file mentions."""
    if not workspace.scope.allow_network and not mention_secrets(workspace, [path, *files]):
        return
    text, tracing = workspace.text(path), Tracing(workspace, root)
    for layer in tracing.layers:
        for generator in (entry for kind, entry in generators(layer.kustomization) if kind == "Secret"):
            if path in files_of(layer.kustomization, generator):
                yield 0, len(text)
            yield from _literals(text, path, generator)
        for step in layer.steps:
            yield from (span for spot in _secret_parts(tracing, step) for span in _spans(text, path, spot))


def _secret_parts(tracing: Tracing, step: Step) -> Iterator[Spot]:
    if step.kind not in ("patch", "replacement"):
        return
    reached = tracing.served.get(step.spot.address, ())
    secrets = [trace for trace in reached if trace.kind == "Secret"]
    kind = (step.target.field("kind") if step.target else step.spot["kind"]).text
    if step.kind == "replacement":
        yield from _sources(tracing, step) if any(targets_for(step, secret) for secret in secrets) else ()
    elif secrets or kind == "Secret" or not (kind or reached):
        yield from (operation["value"] for operation in step.spot)
        yield from (step.spot["data"], step.spot["stringData"])


def _sources(tracing: Tracing, replacement: Step) -> Iterator[Spot]:
    selector = replacement.spot.field("source")
    field = FieldChange(tuple(dotted_steps(selector.field("fieldPath").text or "metadata.name")), None, None)
    yield replacement.spot.field("sourceValue")
    for trace in (trace for trace in tracing.served[replacement.spot.address] if is_picked(trace, selector)):
        yield from (one.spot for one in Finder(trace, {}, field).among(trace.steps) if field.path[0] != "metadata")


def _spans(text: str, path: str, spot: Spot) -> list[Span]:
    """Returns the spans to mask: all of a string that holds a secret somewhere, and all of a file that is no YAML."""
    if spot.file != path or spot.value is ABSENT:
        return []
    while (string := spot.whole.string) is not None:
        spot = string
    return yamltext.value_spans(text, spot.path[0], spot.path[1:]) if spot.path else [(0, len(text))]


def _literals(text: str, path: str, generator: Spot) -> Iterator[Span]:
    """Keys stay legible. Comments go too, up to the next setting, since they often hold a former value."""
    literals = _spans(text, path, generator.field("literals"))
    yield from ((text.find("=", start, end) + 1 or start, end) for start, end in literals)
    if entry := _spans(text, path, generator):
        following = _NEXT_SETTING.search(text, entry[-1][1])
        yield from comments_among(text[: following.start() if following else None], entry)

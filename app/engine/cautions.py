"""Warnings that a change may not last although it is written, or reaches further than it seems."""

import re
from collections.abc import Iterable, Iterator

from app import yamltext
from app.engine import diffs
from app.engine.goal import Goal
from app.engine.stage import Source
from app.engine.survey import Survey
from app.engine.tree import Edits
from app.kube import value_at
from app.messages import Failure, Message, message

_AUTOSCALERS = {
    "HorizontalPodAutoscaler": ("scaleTargetRef", "replicas"),
    "ScaledObject": ("scaleTargetRef", "replicas"),
    "VerticalPodAutoscaler": ("targetRef", "resources"),
}
_MARKER = re.compile(r"#.*(?:\$imagepolicy|\$kpt-set|kpt-set:|\$openapi|x-release-please|renovate:|updatecli).*")
_GENERATED = re.compile(
    r"do not (?:edit|modify)|don't edit|auto-?generated|automatically generated|@generated"
    r"|(?:file|manifest|code)\b.{0,20}\bgenerated|generated (?:by|from|with|file)",
    re.IGNORECASE,
)


def of_goals(survey: Survey, goals: Iterable[Goal]) -> Iterator[Message]:
    for goal in goals:
        yield from _suspended(survey, goal.sources[0])
        for kind, (reference, field) in _AUTOSCALERS.items():
            if any(field in path for path in goal.asked):
                yield from _autoscalers(survey, goal, kind, reference)


def of_edits(survey: Survey, edits: Edits) -> Iterator[Message]:
    for path, content in edits.items():
        for source in survey.graph.readers.get(path, ()):
            if source.excluded:
                yield message("inherited_by.excluded", source=source, file=path)
        for source in survey.others.graph.readers.get(path, ()):
            is_foreign = source in survey.foreign and not survey.is_protected(source) and not source.pinned
            if is_foreign and (path not in source.incidental or _changes_render(survey, source, path, content)):
                yield message("inherited_by.root", source=" → ".join(map(str, source.lineage)), file=path)
        if path in survey.workspace.tree.blobs:
            old = _lines(survey.workspace.tree.read(path))
            if _GENERATED.search(_header(old)):
                yield message("generated_file", file=path)
            yield from _markers(path, old, _lines(content)) if content else ()


def _changes_render(survey: Survey, source: Source, path: str, content: bytes | None) -> bool:
    """Returns whether the edit of a file that only `.Files` reads changes what another cluster's source renders."""
    if any(path not in own.incidental for own in survey.graph.readers.get(path, ())):
        return False  # a values file, which only happens to lie in the chart
    try:
        before, after = (source.render(one) for one in (survey.workspace, survey.workspace.edited({path: content})))
    except Failure:
        return True
    return [one.obj for one in before.objects] != [one.obj for one in after.objects]


def _suspended(survey: Survey, source: Source) -> Iterator[Message]:
    """Yields a note for each of Flux's objects on the way to the source that has `suspend` set."""
    for identity in sorted({identity for one in source.lineage for identity in one.rests_on}):
        found = survey.find(identity) if identity.group.endswith(".fluxcd.io") else ()
        if any(value_at(declared.obj, ("spec", "suspend")) is True for _, declared in found):
            yield message("suspended", object=identity)


def _autoscalers(survey: Survey, goal: Goal, kind: str, reference: str) -> Iterator[Message]:
    for _, scaler in survey.of_kind(kind):
        target = [value_at(scaler.obj, ("spec", reference, part)) for part in ("kind", "name")]
        is_off = value_at(scaler.obj, ("spec", "updatePolicy", "updateMode")) in ("Off", False)
        if (target[0] or "Deployment", scaler.identity.namespace, target[1]) == goal.identity[1:] and not is_off:
            yield message("autoscaled", object=goal.identity, scaler=scaler.identity, file=scaler.file)


def _lines(content: bytes) -> list[str]:
    try:
        return diffs.lines_of(yamltext.decode(content)[0].removeprefix("\ufeff"))
    except yamltext.Unreadable:
        return []


def _header(lines: list[str]) -> str:
    first = next((n for n, line in enumerate(lines) if line.strip() and not line.startswith(("#", "---"))), 0)
    return "".join(lines[:first])


def _markers(path: str, old: list[str], new: list[str]) -> Iterator[Message]:
    """Yields a note for each bot's marker on a line that changes, or in a comment line just above it."""
    spans = [(i, j) for hunk in diffs.hunks(old, new) for tag, i, j, _, _ in hunk if tag == "replace"]
    for number in (number for i, j in spans for number in range(i, j)):
        above = old[number - 1] if number and old[number - 1].lstrip().startswith("#") else ""
        if _MARKER.search(above + old[number]):
            yield message("bot_marker", file=path, line=number + 1)

"""Each release of a chart is a source."""

import re
from collections.abc import Iterable, Iterator, Set

from app.engine.cache import TransientError
from app.engine.layout import Candidate, Discovery, Layout, Render, Source, Task
from app.engine.stages.helm import discovery, secrets
from app.engine.stages.helm.candidates import Attempt
from app.engine.stages.helm.release import Release
from app.engine.workspace import Workspace
from app.messages import Failure

_COMMENT = re.compile(r"[ \t]+# *(.+)")  # people note the former value beside a secret one
_COMMENTED_OUT = re.compile(r"# *[\w.-]+: +(.+)")


class Helm(Layout):
    def discover(self, workspace: Workspace, claimed: Set[str]) -> Discovery:
        return discovery.discover(workspace)

    def render(self, workspace: Workspace, source: Source) -> Render:
        release = Release(workspace, source)
        try:
            return release.render()
        except TransientError:
            raise
        except Failure as failure:
            why = secrets.without_secrets(failure.message, release)
            raise Failure.of(why.leading_to("render_failed.chart") if "problem" in why.params else why) from None

    def render_again(self, workspace: Workspace, source: Source) -> Render:
        return Release(workspace, source).render(again=True)

    def version(self, workspace: Workspace) -> str:
        return workspace.tools.helm.version()

    def candidates(self, task: Task) -> Iterator[Candidate]:
        if task.declared is None:
            raise Failure("helm_new_object", object=task.identity, source=task.source)
        return Attempt(task, task.declared, Release(task.workspace, task.source)).candidates()

    def secret_spans(self, workspace: Workspace, source: Source, path: str) -> Iterable[tuple[int, int]]:
        release = Release(workspace, source)
        layers = [layer for layer in release.layers if workspace.resolve(layer.file.path) == path]
        hidden = secrets.to_hide(release, release.render()) if layers else []
        text, spans = workspace.text(path), [span for layer in layers for span in layer.spans(hidden)]
        keys = secrets.keys_of(release, hidden)
        comments = [_COMMENT.match(text, end) for _, end in spans]
        comments += (found for found in _COMMENTED_OUT.finditer(text) if found[0].strip("# ").split(":")[0] in keys)
        return [*spans, *(comment.span(1) for comment in comments if comment)]


LAYOUT = Helm()

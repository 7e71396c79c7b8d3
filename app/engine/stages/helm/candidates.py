"""Tries the guesses in turn, offers those that reach the field, and says why if none is accepted."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from app.engine.cache import TransientError
from app.engine.stage import Candidate, Declared, Task
from app.engine.stages.helm import secrets, writing
from app.engine.stages.helm.chart import dependencies_in
from app.engine.stages.helm.data_files import DataFiles
from app.engine.stages.helm.guesses.clues import Clues, Guess
from app.engine.stages.helm.guesses.ranking import ranked
from app.engine.stages.helm.outline import outline, templates_of
from app.engine.stages.helm.release import Release
from app.engine.stages.helm.repeats import adds_repeated_key
from app.engine.stages.helm.sketch.terms import NEW_ENTRY, NEW_KEY
from app.engine.stages.helm.values import Setting
from app.kube import differences, show_path, value_at
from app.kube.placeholders import PLACEHOLDER
from app.messages import Failure, Message, message
from app.yamltext import Path

MAX_GUESSES = 22  # each costs a render
_MAX_LAYERS = 3  # that are tried for one guess
_FORBIDDEN = ("anchor", "tag", "encrypted", "placeholder")
_PLAUSIBLE = 4  # once the driving value is known, only a better-founded guess than this may still replace it
_CONFIDENT = 10  # the score of a value that the template prints at the field


@dataclass
class Attempt:
    task: Task
    declared: Declared
    release: Release
    reasons: list[Message] = field(default_factory=list)  # why values that do reach the field were of no use

    def candidates(self) -> Iterator[Candidate]:
        for candidate in self._in_data_files():
            yield candidate
            self.reasons.append(self.task.rejections[-1])
        for guess in self._guesses():
            if self.reasons and guess.score < _PLAUSIBLE:
                break
            for candidate in self._tried(guess):
                yield candidate
                rejection = self.task.rejections[-1]
                is_own_fault = rejection.code == "render_mismatch"
                self.reasons.append(self._driving(guess, rejection) if is_own_fault else rejection)
                if is_own_fault and rejection.params.get("source") == self.task.source.name:
                    break  # the value drives more of this release, in whichever layer it is set
        raise Failure.of(self.reasons[0] if self.reasons else self._no_value())

    def _in_data_files(self) -> Iterator[Candidate]:
        """Yields the edit of a data file that decides the field. It comes first, since a value would only shadow it."""
        files = DataFiles(self.release)
        for guess in files.guesses(self.task, self.declared):
            if self._reaches(guess, files.tried(guess)):
                if files.is_its_own(guess):
                    yield files.written(guess)
                return

    def _guesses(self) -> list[Guess]:
        task = self.task
        key = (
            "helm.guesses",
            self.release.key,
            self.declared.detail,
            repr((self.declared.obj, task.wanted, task.fields)),
        )
        return task.workspace.tools.cache.get(key, self._ranked, len(key[-1]))

    def _ranked(self) -> list[Guess]:
        clues = self._clues()
        conditions = [] if self.task.wanted else list(self._conditions(clues.prefix))
        return [*ranked(clues)[: MAX_GUESSES - len(conditions)], *conditions]

    def _clues(self) -> Clues:
        release, task, template = self.release, self.task, self.declared.detail
        templates, prefix = templates_of(release), release.member_of(template).prefix
        known = (release.values, outline(release, template), templates.mentions, templates.read_from_variables, prefix)
        return Clues(*known, self.declared.obj, task.wanted, task.fields)

    def _conditions(self, prefix: tuple[str | int, ...]) -> Iterator[Guess]:
        """Yields the guesses that switch a subchart off, which removes its one object."""
        for parent in (member for member in self.release.members if prefix and member.prefix == prefix[:-1]):
            for use in dependencies_in(parent.chart.metadata):
                if (use.get("alias") or use.get("name")) == prefix[-1] and use.get("condition"):
                    path = str(use["condition"]).partition(",")[0].strip().split(".")
                    yield Guess(0, ((Setting((*parent.prefix, *path), False),),))

    def _tried(self, guess: Guess) -> Iterator[Candidate]:
        """Yields the guess in each layer that could take it. The prover's render is this one, from the cache."""
        writer = writing.Writer(self.release, lambda file: bool(self.task.other_readers(self.task.source, file)))
        try:
            self._check_placeholders(guess)
            for choice in range(min(writer.choices(guess.parts), _MAX_LAYERS)):
                candidate, edited = writer.written(guess.parts, choice)
                if not self._reaches(guess, edited) or adds_repeated_key(self.release.output(), edited.output()):
                    return
                yield candidate
        except TransientError:
            raise
        except Failure as obstacle:
            if self._reaches(guess, writing.on_top(self.release, guess.parts)):
                if obstacle.message.code in _FORBIDDEN:
                    raise
                self.reasons.append(obstacle.message)

    def _check_placeholders(self, guess: Guess) -> None:
        """Raises `Failure` if a guess would overwrite a placeholder, even one that the render does not show."""
        for path, new in (setting for part in guess.parts for setting in part):
            held, kept = (repr(side) for side in (value_at(self.release.values, path), [new, self.task.change.before]))
            if any(placeholder not in kept for placeholder in PLACEHOLDER.findall(held)):
                raise Failure("placeholder.value", value=show_path(path), source=self.task.source)

    def _reaches(self, guess: Guess, release: Release) -> bool:
        try:
            now = next((d for d in release.render().objects if d.identity == self.task.identity), None)
        except TransientError:
            raise
        except Failure as failure:
            if guess.score >= _CONFIDENT and failure.message.code == "render_failed":
                why = secrets.without_secrets(failure.message, release)
                self.reasons.append(self._driving(guess, why.leading_to("render_mismatch.broke")))
            return False
        self.reasons += self._distortions(guess, now) if now else []
        return self._settles_a_field(now)

    def _distortions(self, guess: Guess, now: Declared) -> list[Message]:
        """Returns a reason for each field whose value the template spoils, as when it leaves out the quotes around
        "on".
        """
        given = [setting.value for part in guess.parts for setting in part]
        return [
            self._driving(guess, message("render_mismatch.field", object=now.identity, field=show_path(asked.path)))
            for asked in self.task.fields
            if given == [asked.new]
            and guess.score >= _CONFIDENT
            and value_at(now.obj, asked.path) not in (asked.old, asked.new, None)
        ]

    def _settles_a_field(self, now: Declared | None) -> bool:
        task = self.task
        if now is None or task.wanted is None:
            return now is None and task.wanted is None
        left = [change.path for change in differences(now.obj, task.wanted, task.schema)]
        return any(all(f.path[: len(path)] != path[: len(f.path)] for path in left) for f in task.fields)

    def _driving(self, guess: Guess, reason: Message) -> Message:
        names = ", ".join(show_path(setting.path) for part in guess.parts for setting in part)
        return reason.leading_to("render_mismatch.value", value=names, template=self.declared.file)

    def _no_value(self) -> Message:
        about = {"object": self.task.identity, "template": self.declared.file}
        if self.task.wanted is None:
            return message("not_a_value.no_switch", **about)
        path = self.task.fields[0].path
        clues = self._clues()
        near = (slot for slot in clues.holes if slot.line and not slot.is_key and clues.misfit(slot.line, path) > -4)
        printed = dict.fromkeys(_name(slot.path) for slot in near if slot.may_print(path))
        if names := ", ".join(list(filter(None, printed))[:3]):
            return message("not_a_value.not_found", field=show_path(path), value=names, **about)
        return message("not_a_value", field=show_path(path), **about)


def _name(path: Path) -> str:
    return show_path(tuple(takewhile(lambda step: step not in (NEW_ENTRY, NEW_KEY), path)))

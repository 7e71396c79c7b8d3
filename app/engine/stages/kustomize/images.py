"""A container's image: what an input says, then what each `images` entry after it makes of that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from app.engine.draft import Draft
from app.engine.stage import Candidate
from app.engine.stages.kustomize.inputs import FieldInput, Finder
from app.engine.stages.kustomize.overrides import Overrides
from app.engine.stages.kustomize.paths import Path
from app.engine.stages.kustomize.root import is_virtual
from app.engine.stages.kustomize.selecting import Trace, fits
from app.engine.stages.kustomize.steps import BuildLayer, Step
from app.engine.stages.kustomize.subject import Subject
from app.kube import FieldChange, Key, keys_of
from app.messages import Message, message

_LISTS = ("containers", "initContainers")
_IMAGE = re.compile(r"(?P<name>[^@]*?)(?::(?P<tag>[^:/@]*))?(?:@(?P<digest>.*))?", re.DOTALL)


class Image(NamedTuple):
    name: str
    tag: str
    digest: str

    @classmethod
    def of(cls, text: str) -> "Image":
        found = _IMAGE.fullmatch(text)
        return cls(*found.groups("")) if found else cls(text, "", "")

    def __str__(self) -> str:
        return self.name + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")

    def under(self, entry: dict[str, Any]) -> "Image":
        said = {key.lower(): str(value) for key, value in entry.items() if value}
        name, tag, digest = said.get("newname", self.name), said.get("newtag", ""), said.get("digest", "")
        kept = Image(name, self.tag + said.get("tagsuffix", ""), self.digest)
        return Image.of(str(Image(name, tag, digest) if tag or digest else kept))  # any key may hold more than its part

    def meets(self, entry: Step) -> bool:
        return fits(entry.spot.field("name").text, self.name) or entry.spot.field("name").text == str(self)


def is_image(trace: Trace, field: FieldChange) -> bool:
    """Returns whether `images` entries reach the field: a container's image, or one that a field spec names."""
    is_there = _is_of_a_container(field.path) or any(_reaches(step, trace, field.path) for step in trace.steps)
    return is_there and isinstance(field.old, str) and isinstance(field.new, str)


def _is_of_a_container(path: Path) -> bool:
    return len(path) > 2 and path[-1] == "image" and path[-3] in _LISTS


def _reaches(step: Step, trace: Trace, path: Path) -> bool:
    return step.kind == "images" and (_is_of_a_container(path) or keys_of(path) in step.paths_in(trace.kind))


def through(image: Image, entries: Sequence[Step], after: int = -1) -> Image:
    for entry in entries:
        image = image.under(entry.spot.mapping) if entry.order > after and image.meets(entry) else image
    return image


@dataclass(frozen=True)
class Course:
    """How one container came by its image."""

    origin: FieldInput | None
    start: Image
    entries: list[Step]  # all that come after the origin, whether or not they meet the image

    @classmethod
    def of(cls, finder: Finder, steps: list[Step]) -> "Course":
        origin = next(iter(finder.among(steps)), None)
        later = (step for step in steps if not origin or step.order > origin.step.order)
        entries = [step for step in later if _reaches(step, finder.trace, finder.field.path)]
        if origin and origin.step.kind != "replacement":
            return cls(origin, Image.of(str(origin.value)), entries)
        end = Image.of(finder.field.old)
        aliases = (e.spot.field("name").text for e in entries if e.spot.field("newName").text == end.name)
        return cls(origin, end._replace(name=next(aliases, end.name)), entries)

    def before(self, order: int) -> Image:
        return through(self.start, [entry for entry in self.entries if entry.order < order])

    @property
    def met(self) -> list[Step]:
        return [entry for entry in self.entries if self.before(entry.order).meets(entry)]


@dataclass(frozen=True)
class Images:
    subject: Subject
    field: FieldChange
    course: Course

    def __iter__(self) -> Iterator[Candidate]:
        site, origin, met = self.subject.site, self.course.origin, self.course.met
        if met and self._is_free(met[-1]) and (entry := self._entry(met[-1].spot.mapping, met[-1].order)):
            yield site.candidate(partial(self._rewrite, met[-1], entry))
        if origin and origin.step.kind != "replacement" and self.subject.may_edit(origin.step, origin.spot.file):
            for field in (field for field in self._spellings if self._holds(field, origin.step.order)):
                yield site.candidate(partial(origin.edit, field=field))
        shadowed = met[-1].spot.file if met else origin and origin.spot.file
        about = {"object": site.task.identity, "file": shadowed}
        notes = [message("pins_value", **about)] if shadowed and not is_virtual(shadowed) else []
        yield from (replace(override, notes=notes) for override in self._overrides())

    def _overrides(self) -> Iterator[Candidate]:
        for host in self.subject.hosts:
            yield from self._new_entry(host)
        for field in self._spellings:
            yield from Overrides(self.subject, field, partial(self._holds, field))
        yield from (
            Overrides(self.subject, self.field, partial(self._holds, self.field)).last_resort()
            if self.course.met
            else ()
        )

    @property
    def _new(self) -> Image:
        return Image.of(self.field.new)

    @property
    def _spellings(self) -> list[FieldChange]:
        """The change under the name that the entries translate, so that they go on to apply, and then in full."""
        names = dict.fromkeys([self.course.start.name, self._new.name])
        return [replace(self.field, new=str(self._new._replace(name=name))) for name in names]

    def _holds(self, field: FieldChange, order: int) -> bool:
        is_late = self.course.origin is None or order >= self.course.origin.step.order
        return is_late and through(Image.of(field.new), self.course.entries, order) == self._new

    def _entry(self, entry: dict[str, Any], order: int) -> dict[str, Any] | None:
        """Returns the entry with as few keys changed as give the new image, spelt as it is now. None if none do."""
        new, incoming = self._new, self.course.before(order)
        is_pinned = new[1:] != incoming[1:] or bool(entry.get("newTag") or entry.get("digest"))
        usual = {
            "newName": new.name if new.name != incoming.name or "newName" in entry else "",
            "newTag": new.tag if is_pinned else "",
            "digest": new.digest if is_pinned else "",
        }
        spellings = [usual]
        if "@" in str(entry.get("newTag")) and new.tag:
            spellings.insert(0, usual | {"newTag": str(new._replace(name=""))[1:], "digest": ""})
        if any(Image.of(str(entry.get("newName")))[1:]):
            spellings.insert(0, {"newName": str(new)})
            spellings.insert(1, {"newName": f"{new.name}@sha256", "newTag": new.digest.removeprefix("sha256:")})
        for values in spellings:
            changed = {key: value for key, value in (entry | values).items() if value or entry.get(key) == value}
            if through(incoming.under(changed), self.course.entries, order) == new:
                return changed
        return None

    def _rewrite(self, step: Step, entry: dict[str, Any], draft: Draft) -> Message:
        step.spot.set(draft, entry)
        return message("input.images", file=step.spot.file)

    def _new_entry(self, host: BuildLayer) -> Iterator[Candidate]:
        order = host.ends["images"]
        name, origin = self.course.before(order).name, self.course.origin
        is_late = (origin is None or origin.step.order < order) and order < self.subject.until
        has_one = any(entry.layer is host for entry in self.course.met)
        rivals = (course for trace, course in self._others() if host in trace.layer.outward)
        if not is_late or has_one or not (entry := self._entry({"name": name}, order)):
            return
        if not any(course.before(order).name == name and _starts_before(course, order) for course in rivals):
            yield self.subject.site.candidate(partial(self._append, host, entry))

    def _append(self, host: BuildLayer, entry: dict[str, Any], draft: Draft) -> Message:
        is_deprecated = host.spot.field("imageTags") and not host.spot.field("images")
        host.spot.field("imageTags" if is_deprecated else "images").append(draft, entry)
        return message("input.new_images", file=host.spot.file)

    def _is_free(self, entry: Step) -> bool:
        met = (step.spot.address for _, course in self._others() for step in course.met)
        return self.subject.site.is_own(entry.spot.file) and entry.spot.address not in met

    def _others(self) -> Iterator[tuple[Trace, Course]]:
        """Yields the containers with an image of the same name that the plan does not change too."""
        site = self.subject.site
        names = {Image.of(self.field.old).name, self.course.start.name}
        changing = {field.path for field in site.task.fields if field.new == self.field.new}
        for trace, obj in site.paired.rendered.items():
            for path, image in containers(obj):
                is_planned = path in changing if trace is self.subject.trace else trace in site.planned
                if Image.of(image).name in names and not is_planned:
                    finder = Finder(trace, obj, FieldChange(path, image, image))
                    yield trace, Course.of(finder, [step for step in trace.steps if not step.is_above])


def _starts_before(course: Course, order: int) -> bool:
    return course.origin is None or course.origin.step.order < order


def containers(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Yields the path of each image in an object, and that image."""
    if isinstance(value, dict):
        if len(path) > 1 and path[-2] in _LISTS and isinstance(value.get("image"), str):
            yield (*path, "image"), value["image"]
        for key, child in value.items():
            yield from containers(child, (*path, key)) if isinstance(child, dict | list) and key != "versions" else ()
    elif isinstance(value, list):
        for at, item in enumerate(value):
            is_named = isinstance(item, dict) and isinstance(item.get("name"), str)
            yield from containers(item, (*path, Key.of(item, ("name",)) if is_named else at))

"""An image reference, which charts put together from up to four values."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from app.engine.stages.helm.guesses.clues import Clues, Guess, words
from app.engine.stages.helm.guesses.scalars import nearness, settings_of
from app.engine.stages.helm.values import text_of
from app.kube import FieldChange, keys_of

_NAMES = {
    "registry": {"registry", "hub", "host"},
    "repository": {"repository", "repo", "name", "image"},
    "tag": {"tag", "version"},
    "digest": {"digest", "sha"},
}


class ImagePart(NamedTuple):
    role: str
    old: str
    new: str


def ways_to_split(field: FieldChange) -> Iterator[list[ImagePart]]:
    """Yields the parts that changed, for each way in which a chart may divide the reference."""
    keys = keys_of(field.path)
    if keys and "image" in words(keys[-1]) and isinstance(field.old, str) and isinstance(field.new, str):
        seen = []
        for old, new in zip(_divisions(field.old), _divisions(field.new), strict=True):
            parts = [ImagePart(role, old[role], new[role]) for role in old if old[role] != new[role]]
            if parts and parts not in seen:
                seen.append(parts)
                yield parts


def guesses(clues: Clues, field: FieldChange, part: ImagePart) -> Iterator[Guess]:
    for slot in clues.slots:
        is_named = not _NAMES[part.role].isdisjoint(words(str(slot.path[-1])))
        current = text_of(slot.value)
        fits = current == part.old or slot.text == part.old
        if isinstance(slot.value, dict | list | bool) or not (is_named or (fits and part.old)):
            continue
        if fits or (is_named and not current):
            score = nearness(slot, field) + 2 * is_named + fits + 0.5 * bool(current)
            # A digest joins a tag only for want of its own value.
            score -= 2 * ("@" in part.new and "@" not in part.old)
            yield from settings_of(clues, score, slot, field, part.new.removeprefix(slot.before.partition("@")[2]))


def _divisions(image: str) -> Iterator[dict[str, str]]:
    rest, at, digest = image.partition("@")
    name, tag = rest.rsplit(":", 1) if ":" in rest.rpartition("/")[2] else (rest, "")
    host, _, path = name.partition("/") if "/" in name else ("", "", name)
    folder, _, last = name.rpartition("/")
    names = [{"repository": name}, {"registry": host, "repository": path}, {"registry": folder, "repository": last}]
    versions = [
        {"tag": tag, "digest": digest},
        {"tag": tag + at + digest},
        {"tag": tag, "digest": digest.partition(":")[2]},
        {"digest": digest} if digest else {"digest": "", "tag": tag},
    ]
    for one, other in product(names, versions):
        yield {"tag": ""} | one | other

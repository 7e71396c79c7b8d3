"""The commands that plan a change: scale, set, patch, edit, apply and delete."""

import copy
import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NoReturn

import click

from app.client import card, options
from app.client.api import Json
from app.client.approving import Walkthrough, Wishes
from app.client.errors import BadInput, Missing, Stopped
from app.client.terminal import say
from app.client.workplace import Workplace

_filenames = click.option("-f", "--filename", "names", multiple=True, help="A file or a folder; - is standard input.")
_recursive = click.option("-R", "--recursive", is_flag=True, help="Read folders within folders too.")
_containers = click.option("-c", "--containers", "pattern", default="*", help="A name or a pattern. Default: all.")


def _submit(place: Workplace, wishes: Wishes, changes: list[Json]) -> Json:
    """Send the changes as a new plan, or add them to the one that `--add-to` names."""
    body: Json = {"changes": changes, "reason": wishes.reason or ""}
    if not wishes.add_to:
        body |= {"cluster": place.cluster["id"], "reflect": wishes.reflect, "for": wishes.duration}
        return place.api.send("POST", "/operations", body)
    if (other := place.api.get(f"/operations/{wishes.add_to}")["cluster"]) != place.cluster["id"]:
        raise BadInput(
            f"Operation {wishes.add_to} is for another cluster. Give --cluster {place.name_of_cluster(other)}."
        )
    return place.api.send("POST", f"/operations/{wishes.add_to}/changes", body)


def _plan(place: Workplace, wishes: Wishes, changes: list[Json]) -> NoReturn:
    Walkthrough(place, wishes).run(lambda: _submit(place, wishes, changes))


def _existing(place: Workplace, targets: list[Json]) -> list[Json]:
    """Return the targets after checking that each exists, so that a typing error leaves no plan behind."""
    for target in targets:
        place.read(target)
    return targets


@click.command()
@options.objects()
@click.option("--replicas", required=True, type=click.IntRange(min=0), help="The new number of replicas.")
@options.planning
def scale(place: Workplace, wishes: Wishes, words: Sequence[str], replicas: int) -> None:
    """Set the number of replicas: scale deploy/web --replicas=5"""
    targets = _existing(place, place.targets(words))
    _plan(place, wishes, [{"verb": "update", **each, "patch": {"spec": {"replicas": replicas}}} for each in targets])


@click.group("set")
@options.where
def set_group() -> None:
    """Set a workload's image, environment or resources."""


@set_group.command()
@options.objects(" CONTAINER=IMAGE...")
@options.planning
def image(place: Workplace, wishes: Wishes, words: Sequence[str]) -> None:
    """Set images: set image deploy/web web=shop/web:1.5"""
    images = [word.partition("=")[::2] for word in words if "=" in word]
    if not images or not all(container and name for container, name in images):
        raise BadInput("Give each image as CONTAINER=IMAGE. The container * stands for all of them.")

    def change(obj: Json) -> None:
        for pattern, name in images:
            for container in _chosen(obj, pattern):
                container["image"] = name

    _plan(place, wishes, _edits(place, [word for word in words if "=" not in word], change))


@set_group.command()
@options.objects(" NAME=VALUE... NAME-...")
@_containers
@click.option("-e", "--env", "more", multiple=True, metavar="NAME=VALUE", help="The same as giving it as an argument.")
@options.planning
def env(place: Workplace, wishes: Wishes, words: Sequence[str], pattern: str, more: Sequence[str]) -> None:
    """Set variables, or remove them with NAME-: set env deploy/web MODE=busy DEBUG-"""
    given = [word for word in (*more, *words) if "=" in word or word.endswith("-")]
    values = dict(word.partition("=")[::2] for word in given if "=" in word)
    unwanted = {word.removesuffix("-") for word in given if "=" not in word}
    if not given or "" in (*values, *unwanted) or unwanted & set(values) or set(more) - set(given):
        raise BadInput("Give each variable once, as NAME=VALUE to set it or as NAME- to remove it.")

    def change(obj: Json) -> None:
        for container in _chosen(obj, pattern):
            old = [entry for entry in container.pop("env", []) if entry["name"] not in unwanted]
            new = {name: {"name": name, "value": value} for name, value in values.items()}
            added = [entry for name, entry in new.items() if name not in {each["name"] for each in old}]
            if entries := [new.get(entry["name"], entry) for entry in old] + added:
                container["env"] = entries

    _plan(place, wishes, _edits(place, [word for word in words if word not in given], change))


@set_group.command()
@options.objects()
@_containers
@click.option("--requests", default="", help="Such as cpu=100m,memory=256Mi.")
@click.option("--limits", default="", help="Such as cpu=1,memory=512Mi. An amount of 0 removes the entry.")
@options.planning
def resources(place: Workplace, wishes: Wishes, words: Sequence[str], pattern: str, **bounds: str) -> None:
    """Set requests and limits: set resources deploy/web --limits=memory=512Mi"""
    amounts = [
        (bound, *part.partition("=")[::2]) for bound, typed in bounds.items() for part in typed.split(",") if part
    ]
    if not amounts or not all(name.strip() and amount.strip() for _bound, name, amount in amounts):
        raise BadInput("Give --requests or --limits, such as --limits=cpu=1,memory=512Mi.")

    def change(obj: Json) -> None:
        for container in _chosen(obj, pattern):
            for bound, name, amount in amounts:
                entries = container.setdefault("resources", {}).pop(bound, {}) | {name.strip(): amount.strip()}
                if amount.strip() == "0":
                    del entries[name.strip()]
                container["resources"] |= {bound: entries} if entries else {}

    _plan(place, wishes, _edits(place, words, change))


def _chosen(obj: Json, pattern: str) -> list[Json]:
    """Return the object's containers whose name fits the pattern."""
    from app.kube.containers import containers

    known, called = containers(obj), f"{obj['kind']} {obj['metadata']['name']}"
    if not known:
        raise BadInput(f"{called} has no containers. Use patch or edit.")
    if not (found := [container for name, container in known.items() if fnmatchcase(name, pattern)]):
        raise BadInput(f"{called} has no container “{pattern}”. It has: {', '.join(known)}")
    return found


def _edits(place: Workplace, words: Sequence[str], change: Callable[[Json], None]) -> list[Json]:
    """Return a change for each named object: the difference that `change` makes to a copy of it."""
    edits = []
    for target in place.targets(words):
        original = place.read(target)
        change(edited := copy.deepcopy(original))
        edits.append({"verb": "edit", **target, "original": original, "edited": edited})
    return edits


@click.command()
@options.objects()
@click.option("-p", "--patch", "text", help="The patch, as JSON or YAML.")
@click.option("--patch-file", "file", metavar="FILE", help="A file with the patch; - is standard input.")
@click.option("--type", "patch_type", type=click.Choice(["strategic", "merge", "json"]), default="strategic")
@options.planning
def patch(
    place: Workplace, wishes: Wishes, words: Sequence[str], text: str | None, file: str | None, patch_type: str
) -> None:
    """Patch an object: patch cm/settings -p '{"data": {"colour": "red"}}'"""
    from app.client import files

    if (text is None) == (file is None):
        raise BadInput("Give the patch with either --patch or --patch-file.")
    body = {"patch": files.patch(files.content(file) if file else os.fsencode(text or "")), "patch_type": patch_type}
    _plan(place, wishes, [{"verb": "update", **target, **body} for target in _existing(place, place.targets(words))])


@click.command()
@options.objects()
@options.planning
def edit(place: Workplace, wishes: Wishes, words: Sequence[str]) -> None:
    """Edit objects as YAML, in $KUBE_EDITOR or $EDITOR: edit deploy/web"""
    import tempfile

    from app.client import files

    targets = place.targets(words)
    originals = [place.read(target) for target in targets]
    descriptor, name = tempfile.mkstemp(prefix="yeke-edit-", suffix=".yaml")
    with os.fdopen(descriptor, "w", encoding="utf-8") as draft:
        draft.write("---\n".join(map(files.as_yaml, originals)))

    def edit_and_submit() -> Json:
        click.edit(filename=name, editor=os.environ.get("KUBE_EDITOR"))
        edited = files.objects(files.content(name), name)
        if edited in ([], originals):
            Path(name).unlink()
            raise Stopped("Edit cancelled: nothing was changed.")
        if len(edited) != len(originals):
            raise BadInput("Keep the objects that were opened. Use apply or delete to add or remove one.")
        each = zip(targets, originals, edited, strict=True)
        changes = [
            {"verb": "edit", **target, "original": old, "edited": new} for target, old, new in each if old != new
        ]
        operation = _submit(place, wishes, changes)
        if operation["status"] != "invalid":
            Path(name).unlink()
        return operation

    try:
        Walkthrough(place, wishes).run(edit_and_submit)
    finally:
        if Path(name).exists():
            say(f"Your text is kept in {name}", err=True)


@click.command()
@_filenames
@_recursive
@options.planning
def apply(place: Workplace, wishes: Wishes, names: Sequence[str], recursive: bool) -> None:
    """Create or update the objects in files: apply -f web.yaml"""
    changes = []
    for target, obj in _in_files(place, names, recursive):
        try:
            place.read(target)
            changes.append({"verb": "update", **target, "patch": obj, "patch_type": "apply"})
        except Missing:
            changes.append({"verb": "create", "object": obj})
    _plan(place, wishes, changes)


@click.command()
@options.objects()
@_filenames
@_recursive
@options.planning
def delete(place: Workplace, wishes: Wishes, words: Sequence[str], names: Sequence[str], recursive: bool) -> None:
    """Delete objects, named or in files: delete cm/settings"""
    if words and names:
        raise BadInput("Give either names or files, not both.")
    targets = [target for target, _ in _in_files(place, names, recursive)] if names else place.targets(words)
    _plan(place, wishes, [{"verb": "delete", **target} for target in _existing(place, targets)])


def _in_files(place: Workplace, names: Sequence[str], recursive: bool) -> list[tuple[Json, Json]]:
    """Return each object in the files with its identity. One without a namespace gets the command's."""
    from app.client import files

    if not names:
        raise BadInput("Name a file or a folder with -f.")
    found, kinds = [], {}
    for obj in files.manifests(names, recursive):
        kind, metadata = (obj["apiVersion"], obj["kind"]), obj["metadata"]
        if kind not in kinds:
            kinds[kind] = place.api.get(f"{place.path}/kind", api_version=kind[0], name=kind[1])
        stated = metadata.pop("namespace", None)
        if kinds[kind]["namespaced"]:
            metadata["namespace"] = stated or place.namespace
        target = {"apiVersion": kind[0], "kind": kind[1], "namespace": metadata.get("namespace", "")}
        target["name"] = metadata["name"]
        if place.given_namespace and target["namespace"] not in ("", place.given_namespace):
            raise BadInput(f"{card.identity(target)} is not in {place.given_namespace}. Leave out -n, or fix the file.")
        found.append((target, obj))
    return found

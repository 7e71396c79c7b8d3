"""Reads manifests and patches from files, standard input and the user's editor."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from app import yamltext
from app.client.api import Json
from app.client.errors import BadInput
from app.client.terminal import printable
from app.kube.reading import read_documents, read_objects
from app.kube.wording import WORDING
from app.messages import Failure

_EXTENSIONS = (".yaml", ".yml", ".json")


def content(name: str) -> bytes:
    """Return a file's bytes. `-` is standard input."""
    if name == "-":
        click.get_current_context().meta["stdin_was_a_file"] = True
        return sys.stdin.buffer.read()
    try:
        return Path(name).read_bytes()
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from None


def manifests(names: Sequence[str], recursive: bool) -> list[Json]:
    """Return the objects in these files and folders."""
    found = []
    for name in names:
        if name != "-" and Path(name).is_dir():
            inside = sorted(Path(name).glob("**/*" if recursive else "*"))
            files = [str(path) for path in inside if path.suffix in _EXTENSIONS and path.is_file()]
        else:
            files = [name]
        found += [obj for file in files for obj in objects(content(file), file)]
    if not found:
        raise BadInput(f"There is no object in {', '.join(names)}.")
    return found


def objects(data: bytes, source: str) -> list[Json]:
    try:
        return read_objects(data)
    except Failure as failure:
        raise BadInput(printable(f"{source}: {failure.message.say(WORDING)}")) from None


def patch(data: bytes) -> Any:
    try:
        documents = [document for document in read_documents(data) if document is not None]
    except Failure as failure:
        raise BadInput(printable(f"The patch: {failure.message.say(WORDING)}")) from None
    if len(documents) != 1 or not isinstance(documents[0], dict | list):
        raise BadInput("""The patch must be one map or list, such as '{"spec": {"replicas": 5}}'.""")
    return documents[0]


def as_yaml(obj: Json) -> str:
    return yamltext.dump(obj)

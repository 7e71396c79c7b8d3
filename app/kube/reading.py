"""Finds the objects in YAML or JSON, as kubectl prints it or as people save it."""

from collections.abc import Iterator
from typing import Any

from app import yamltext
from app.kube.identity import Obj
from app.kube.paths import Inner
from app.messages import Failure
from app.yamltext import slips


def members(document: Any, inner: Inner = ()) -> Iterator[tuple[Inner, Any]]:
    """Yield a List's items, or else the document itself, each with its path in the document."""
    if isinstance(document, dict) and str(document.get("kind")).endswith("List") and "items" in document:
        for index, item in enumerate(document["items"] if isinstance(document["items"], list) else ()):
            yield from members(_typed(item, document), (*inner, "items", index))
    elif document is not None:
        yield inner, document


def _typed(item: Any, typed_list: Obj) -> Any:
    """Return an item of a typed list with its kind filled in.

    The items of a `ConfigMapList`, as the API returns it, do not repeat their kind.
    """
    if not isinstance(item, dict) or "kind" in item:
        return item
    return {"apiVersion": typed_list.get("apiVersion"), "kind": typed_list["kind"].removesuffix("List"), **item}


def objects_in(document: Any) -> Iterator[tuple[Inner, Obj]]:
    """Yield the document's members that have an identity, each with its path."""
    return ((inner, member) for inner, member in members(document) if not missing_part(member))


def missing_part(value: Any) -> str:
    """Return what keeps this from being an object with an identity; empty if nothing does."""
    entries = value if isinstance(value, dict) else {}
    metadata = entries.get("metadata")
    name = metadata.get("name") if isinstance(metadata, dict) else None
    parts = {"apiVersion": entries.get("apiVersion"), "kind": entries.get("kind"), "metadata.name": name}
    return next((part for part, found in parts.items() if not found or not isinstance(found, str)), "")


def read_documents(data: bytes) -> list[Any]:
    """Return the documents of YAML or JSON that a person pasted or saved. Raises `Failure` with the cause."""
    try:
        text = slips.unwrap(yamltext.decode(data)[0])
        documents, slip = yamltext.load_all(text), slips.odd_space(text)
    except yamltext.Unreadable as error:
        if not (slip := error.slip):
            raise Failure("bad_objects.unreadable", line=error.line, problem=error.problem) from None
    if slip:
        raise Failure(f"bad_text.{slip.kind}", line=slip.line)
    return documents


def read_objects(data: bytes) -> list[Obj]:
    """Return the objects in YAML or JSON. Raises `Failure` if it holds anything else."""
    documents = read_documents(data)
    listed = [item for document in documents for item in (document if isinstance(document, list) else [document])]
    objects = [member for document in listed for _, member in members(document)]
    for number, obj in enumerate(objects, 1):
        if part := missing_part(obj):
            raise Failure("bad_objects.incomplete", number=number, part=part)
    return objects

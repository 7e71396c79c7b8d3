"""Byte-exact edits of YAML and JSON text. Knows nothing of Kubernetes objects.

Parser marks locate a node, and an edit is a splice into the original text: a loaded document is never dumped.
Every result is parsed again, and refused unless all its documents hold exactly the intended data.
"""

from app.yamltext.data import Path
from app.yamltext.documents import append_document, dump, remove_document
from app.yamltext.edit import insert_item, remove, set_value
from app.yamltext.encoding import decode
from app.yamltext.errors import EditRefused, Unreadable
from app.yamltext.load import load_all
from app.yamltext.lookup import value_spans
from app.yamltext.scalars import BareKey

__all__ = [
    "BareKey",
    "EditRefused",
    "Path",
    "Unreadable",
    "append_document",
    "decode",
    "dump",
    "insert_item",
    "load_all",
    "remove",
    "remove_document",
    "set_value",
    "value_spans",
]

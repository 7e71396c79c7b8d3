"""Decodes bytes to text, such that encoding the text gives the same bytes again."""

import codecs

from app.yamltext.errors import Unreadable

BOM = "\ufeff"
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def decode(data: bytes) -> tuple[str, str]:
    """Return the text and its encoding. A byte order mark stays in the text, as its first character."""
    encoding = _UTF_16.get(data[:2], "utf-8")
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise Unreadable("the file is neither UTF-8 nor UTF-16 text", line) from None

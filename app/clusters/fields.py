"""Values that several forms take, as people type them."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from flask_babel import gettext as _
from pydantic import AfterValidator, BeforeValidator, Field

from app.platform.inputs import Line


def narrowed(form: Mapping[str, Any], name: str) -> str | None:
    """Return what the macro `narrowing` sent: None for "not narrowed", else the list as typed, which may be empty."""
    return str(form.get(name, "")) if form.get(f"{name}_mode") == "only" else None


def _words(typed: Any) -> Any:
    """Split typed text into words.

    Commas, semicolons and white space all separate, in a text or inside a list's items.
    """
    parts = [typed] if isinstance(typed, str) else typed
    if not isinstance(parts, list) or not all(isinstance(part, str) for part in parts):
        return typed
    return [word for part in parts for word in re.split(r"[\s,;]+", part) if word]


def _namespace(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", text.lower()):
        raise ValueError(_("“%(name)s” cannot be a namespace: use up to 63 letters, digits and hyphens.", name=text))
    return text.lower()


Words = Annotated[list[Line], Field(max_length=1000), BeforeValidator(_words)]
Namespace = Annotated[Line, AfterValidator(_namespace)]
Namespaces = Annotated[Words, AfterValidator(lambda names: list(dict.fromkeys(map(_namespace, names))))]

"""The base of input models. A page's form and the API's body are checked by the same model."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from flask_babel import gettext as _
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from app.messages import N_
from app.platform.errors import Invalid

_SENTENCES = {
    "missing": N_("This is required."),
    "string_too_short": N_("Enter at least %(min_length)s characters."),
    "string_too_long": N_("Use at most %(max_length)s characters."),
    "too_long": N_("Give at most %(max_length)s."),
    "extra_forbidden": N_("Yeke does not know this field. Check its spelling."),
    "int_parsing": N_("Enter a whole number."),
    "date_from_datetime_parsing": N_("Enter a date such as 2027-01-31."),
    "greater_than_equal": N_("Enter %(ge)s or more."),
    "less_than_equal": N_("Enter %(le)s or less."),
    "enum": N_("Choose one of %(expected)s."),
    "literal_error": N_("Choose one of %(expected)s."),
}


class Input(BaseModel):
    """A model of what a user sends. A validator refuses a value by raising `ValueError` with the sentence to show."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, hide_input_in_errors=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, ignore_unknown: bool = False) -> Self:
        try:
            return cls.model_validate(values, extra="ignore" if ignore_unknown else None)
        except ValidationError as error:
            raise Invalid(**{".".join(map(str, e["loc"])): _sentence(e) for e in error.errors()}) from None

    @field_validator("*")
    @classmethod
    def _storable(cls, value: Any) -> Any:
        if isinstance(value, str) and "\0" in value:
            raise ValueError(_("This holds a NUL character. Paste plain text."))
        return value


def _sentence(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    if error["type"] == "value_error":
        return str(context["error"])
    kind = "missing" if context.get("min_length") == 1 else error["type"]
    return _(_SENTENCES[kind], **context) if kind in _SENTENCES else error["msg"]


def _one_line(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", text):
        raise ValueError(_("Keep this to one line of plain text."))
    return text


Line = Annotated[str, Field(max_length=500), AfterValidator(_one_line)]
Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_one_line)]
Id = Annotated[int, Field(ge=1, le=2**31 - 1)]

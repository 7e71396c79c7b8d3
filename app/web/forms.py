"""A form keeps what was typed, and shows each error beside its field."""

from collections.abc import Mapping
from types import TracebackType
from typing import Any, Self, TypeVar

from flask import Response, make_response, redirect, render_template, request

from app.db import session
from app.errors import Conflict, Invalid, TooMany, Unavailable
from app.inputs import Input
from app.web.access import is_htmx

Model = TypeVar("Model", bound=Input)


class Form:
    """Inside `with form:`, a service's refusal lands on the form, and the view goes on to render it again."""

    def __init__(self, /, **initial: Any) -> None:
        self.sent = request.method == "POST"
        self.values: Mapping[str, Any] = request.form if self.sent else initial
        self.errors: dict[str, str] = {}
        self.problem = ""  # an error that belongs to no field
        self.status = 200
        self._shown: set[str] = set()

    def parse(self, model: type[Model], **instead: Any) -> Model:
        """An empty field counts as left out, so it takes the model's default."""
        typed = {name: value for name, value in self.values.items() if value != ""}
        return model.parse(typed | instead, ignore_unknown=True)

    def error(self, name: str) -> str:
        self._shown.add(name)
        return self.errors.get(name, "")

    def errors_without_a_field(self) -> list[str]:
        """Asked after the fields are rendered, so that no error goes unshown."""
        rest = [f"{name}: {text}" if name else text for name, text in self.errors.items() if name not in self._shown]
        return [self.problem, *rest] if self.problem else rest

    def render(self, template: str, **context: Any) -> Response:
        return make_response(render_template(template, form=self, **context), self.status)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: TracebackType | None) -> bool:
        if not isinstance(error, Invalid | Conflict | TooMany | Unavailable):
            return False
        session.rollback()
        self.errors = error.fields if isinstance(error, Invalid) else {}
        self.problem = "" if self.errors else error.detail
        self.status = error.status
        return True


def query(model: type[Model]) -> Model:
    """The address's parameters."""
    return model.parse({name: value for name, value in request.args.items() if value}, ignore_unknown=True)


def go_to(url: str) -> Response:
    """Sends the whole window there, also from a form that htmx posted."""
    return Response(headers={"HX-Redirect": url}) if is_htmx() else make_response(redirect(url, 303))

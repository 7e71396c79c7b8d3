"""A form keeps what was typed, shows each error beside its field, and never undoes what others saved meanwhile."""

from collections.abc import Mapping
from types import TracebackType
from typing import Any, Self, TypeVar

from flask import Response, make_response, redirect, render_template, request
from flask_babel import gettext as _

from app.platform.db import session
from app.platform.errors import Conflict, Invalid, TooMany, Unavailable
from app.platform.inputs import Input
from app.web import merging
from app.web.access import is_htmx

Model = TypeVar("Model", bound=Input)


class Form:
    """A page's form. Inside `with form:`, a service's refusal lands on it, and the view goes on to render it again.

    Pass what is stored now as keywords, also for a POST. If that has changed since the form was opened, `may_save` is
    false, and the form comes back with both people's changes. It is not saved unseen, since fields depend on each
    other: a token that was typed for one remote must not go to another. `defaults` fill fields that are not stored.
    """

    def __init__(self, defaults: Mapping[str, Any] | None = None, /, **stored: Any) -> None:
        self.sent = self.may_save = request.method == "POST"
        self.values: Mapping[str, Any] = request.form if self.sent else {**(defaults or {}), **stored}
        self.snapshot = merging.snapshot(stored) if stored else ""
        self.errors: dict[str, str] = {}
        self.problem = ""  # an error that belongs to no field
        self.status = 200
        self._shown: set[str] = set()
        if self.sent and stored and (opened_with := request.form.get("opened_with")):
            self._catch_up(merging.merge(opened_with, request.form, stored))

    def _catch_up(self, merged: merging.Merged) -> None:
        if merged.notices:
            self.values, self.errors, self.may_save, self.status = merged.values, merged.notices, False, Conflict.status
            self.problem = _(
                "Nothing is saved yet: someone else changed this after you opened the form. "
                "It now holds their changes and yours. Check the marked fields, and send it again."
            )

    def parse(self, model: type[Model], **instead: Any) -> Model:
        """Check the sent fields against a model, and return it.

        An empty field counts as left out, so it takes the model's default.
        """
        typed = {name: value for name, value in self.values.items() if value != ""}
        return model.parse(typed | instead, ignore_unknown=True)

    def error(self, name: str) -> str:
        self._shown.add(name)
        return self.errors.get(name, "")

    def errors_without_a_field(self) -> list[str]:
        """Return the errors that no rendered field has shown.

        It is asked after the fields are rendered, so that no error goes unshown.
        """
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
    """Check the address's parameters against a model, and return it."""
    return model.parse({name: value for name, value in request.args.items() if value}, ignore_unknown=True)


def go_to(url: str) -> Response:
    """Redirect the whole window, also from a form that htmx posted."""
    return Response(headers={"HX-Redirect": url}) if is_htmx() else make_response(redirect(url, 303))

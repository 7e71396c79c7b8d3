"""The functions and filters that every template may use."""

from datetime import datetime

from flask import Flask, request, url_for
from flask_babel import format_timedelta, get_locale
from markupsafe import Markup

from app.platform.db import now
from app.platform.entitlement import gitops_licensed
from app.web.access import can


def set_up(app: Flask) -> None:
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(can=can, url_with=url_with, locale=get_locale, gitops_licensed=gitops_licensed)
    app.jinja_env.filters.update(ago=ago, when=when, code_marks=code_marks)


def url_with(**changed: object) -> str:
    """Return this page's address with some parameters changed."""
    kept = {name: value for name, value in request.args.items() if not name.startswith("_")}
    return url_for(str(request.endpoint), **{**kept, **(request.view_args or {}), **changed})


def code_marks(sentence: str) -> Markup:
    """Return the sentence as HTML, with what stands in `backticks` set as code."""
    parts = enumerate(sentence.split("`"))
    return Markup().join(Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in parts)


def when(moment: datetime) -> Markup:
    """Return a time as HTML. It is in UTC until yeke.js puts it into the reader's zone."""
    return Markup('<time datetime="{}" data-local>{:%Y-%m-%d %H:%M:%S} UTC</time>').format(moment.isoformat(), moment)


def ago(moment: datetime) -> Markup:
    words = format_timedelta(moment - now(), add_direction=True)
    return Markup('<time datetime="{}">{}</time>').format(moment.isoformat(), words)

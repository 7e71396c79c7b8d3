"""Sets up logging: one line on standard error for each entry, a library's too, with likely secrets taken out."""

import logging
import re
import sys
from typing import Any

import structlog
from pydantic import SecretStr
from sqlalchemy import event
from sqlalchemy.orm import Session
from structlog.stdlib import ProcessorFormatter
from structlog.typing import EventDict

from app.platform.audit import Event
from app.platform.settings import settings

HIDDEN = "[hidden]"
_SECRET_SHAPES = (
    r"(?<=://)[^/\s]*:[^/\s]+(?=@)",  # the login in an address
    r"(?<=[?&]password=)[^&\s]+",
    r"\b(?:Bearer|Basic) [\w.~+/=-]{8,}",
    r"\byeke_[\w-]{43}",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)",
)

log = structlog.get_logger()


def set_up() -> None:
    structlog.configure(
        processors=[structlog.contextvars.merge_contextvars, ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("yeke"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_formatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("yeke").setLevel(logging.INFO)
    logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)  # watches open more connections than it keeps
    gunicorn = logging.getLogger("gunicorn.error")
    gunicorn.handlers, gunicorn.propagate = [], True
    event.listen(Session, "pending_to_persistent", _log_once_committed)


def _formatter() -> ProcessorFormatter:
    as_text = structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)
    return ProcessorFormatter(
        foreign_pre_chain=[structlog.contextvars.merge_contextvars],
        processors=[
            ProcessorFormatter.remove_processors_meta,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,  # without local variables, which hold keys and Secrets' values
            _hide_secrets,
            structlog.processors.JSONRenderer() if settings().log_format == "json" else as_text,
        ],
    )


def _hide_secrets(_logger: object, _level: str, entry: EventDict) -> EventDict:
    """Mask likely secrets in a log entry. Nothing of ours logs one, but a library's error may quote one."""
    given = (value.get_secret_value() for _, value in settings() if isinstance(value, SecretStr))
    pattern = re.compile("|".join([*(re.escape(secret) for secret in given if secret), *_SECRET_SHAPES]))
    return {name: _without(pattern, value) for name, value in entry.items()}


def _without(pattern: re.Pattern[str], value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_without(pattern, item) for item in value]
    return value if isinstance(value, int | float | None) else pattern.sub(HIDDEN, str(value))


def _log_once_committed(session: Session, row: object) -> None:
    """Log an audit event, without its details, once it is committed."""
    if isinstance(row, Event):
        told = {name: getattr(row, name) for name in ("actor", "subject", "operation")}
        told["state"] = row.details.get("state")
        stated = {name: value for name, value in told.items() if value is not None}
        session.info.setdefault("after_commit", []).append(lambda: log.info(row.action, **stated))

"""Column types. JSON values are replaced whole: a change made in place is not noticed."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, DateTime, Dialect, Enum, Text, TypeDecorator

from app.messages import Message
from app.platform.keys import cipher

Json = JSON(none_as_null=True)


def showable(value: Any) -> Any:
    """Return a JSON value with valid UTF-8 only. A repo's path may hold other bytes, which no page could carry."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def one_of(choices: type[StrEnum]) -> Enum:
    """Return a column type for an enum, stored as plain text so that a new choice needs no migration."""
    return Enum(choices, native_enum=False, length=32, values_callable=lambda members: [m.value for m in members])


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class StoredMessage(TypeDecorator[Message]):
    impl = Json
    cache_ok = True

    def process_bind_param(self, value: Message | None, dialect: Dialect) -> dict[str, Any] | None:
        return asdict(value) if value else None

    def process_result_value(self, value: dict[str, Any] | None, dialect: Dialect) -> Message | None:
        return Message(**value) if value else None


class Encrypted(TypeDecorator[Any]):
    """Text or any other JSON value, encrypted at rest."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else cipher().encrypt(json.dumps(value).encode()).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(cipher().decrypt(value))

"""`yeke doctor`. A check yields findings, and each one that is not good says how to fix it."""

from typing import Literal, NamedTuple


class CheckResult(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    sentence: str

"""Why a text cannot be read, or an edit cannot be made."""

from typing import Literal

from app.yamltext.slips import Slip

Reason = Literal["anchor", "tag", "unsupported"]


class Unreadable(Exception):
    """The text is not YAML or JSON that Kubernetes would accept, or it is too complex. Lines count from 1."""

    def __init__(self, problem: str, line: int = 1, slip: Slip | None = None) -> None:
        super().__init__(problem, line)
        self.problem = problem
        self.line = line
        self.slip = slip

    def __str__(self) -> str:
        return f"line {self.line}: {self.problem}"


class EditRefused(Exception):
    """The edit could change something other than what was asked for, so it was not made."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"

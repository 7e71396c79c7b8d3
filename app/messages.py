"""Messages: outcomes stored as a code with parameters, and worded only when shown, in the reader's language."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

Wording = Mapping[str, str]  # a message's key -> its English sentence, with %(name)s for each parameter


def N_(sentence: str) -> str:
    """Marks a sentence for the translation catalogue without translating it yet."""
    return sentence


@dataclass(frozen=True)
class Message:
    key: str  # a public code, alone or with a variant of its sentence: "anchor", "side_effect.name_hash"
    params: dict[str, str] = field(default_factory=dict)

    @property
    def code(self) -> str:
        return self.key.partition("/")[0].partition(".")[0]

    def say(self, wording: Wording, gettext: Callable[[str], str] = str) -> str:
        """Return the message as text. Keys joined by "/" are said in turn, as for an outcome and its cause."""
        return " ".join(gettext(wording[key]) % self.params for key in self.key.split("/"))

    def leading_to(self, key: str, /, **params: object) -> "Message":
        """Return an outcome that has this message as its cause."""
        return message(f"{key}/{self.key}", **self.params | params)


def message(key: str, /, **params: object) -> Message:
    return Message(key, {name: str(value) for name, value in params.items()})


class Failure(Exception):
    """Something expected went wrong, and `message` tells a person what."""

    def __init__(self, key: str, /, **params: object) -> None:
        super().__init__(key)
        self.message = message(key, **params)

    @classmethod
    def of(cls, reason: Message) -> "Failure":
        return cls(reason.key, **reason.params)

"""Asks an OpenAI-compatible endpoint to pick one of some paths. It is sent paths and an identity, and nothing else."""

import functools
import json
import logging
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import requests

from app.engine.tools import Adviser
from app.kube import Identity

WAIT_SECONDS = 10.0
REST_SECONDS = 60  # after a failure, so that a plan of many objects waits only once
_LOG = logging.getLogger(__name__)
_MAX_PATHS = 200
_MAX_REPLY_BYTES = 2**16
_MAX_TOKENS = 2000  # a reasoning model's thoughts count too
_ANSWER_FORM = 'Answer with one of these paths only, as JSON: {"path": "..."}'
_QUESTIONS = {
    "new_object": "The Kubernetes object %s is to be added to a GitOps repository. Beside which file does it belong?",
    "values_file": "The Kubernetes object %s comes from a Helm chart. Which values file is its environment's?",
}


@functools.cache
def adviser(url: str, model: str, key: str = "") -> Adviser:
    """Return an adviser that asks this model.

    `url` ends before /chat/completions. A process keeps the answers, so a plan that is redone gets the same.
    """
    return _Model(url.rstrip("/").removesuffix("/chat/completions"), model, key)


class _NoReply(Exception):
    pass


@dataclass
class _Model:
    url: str
    name: str
    key: str = field(repr=False)
    resting_until: float = 0

    def __post_init__(self) -> None:
        self._reply = functools.lru_cache(maxsize=256)(self._reply_in_time)

    def __call__(self, purpose: str, identity: Identity, paths: Sequence[str]) -> str | None:
        offered = tuple(paths[:_MAX_PATHS])
        question = "\n".join([_QUESTIONS[purpose] % str(identity), "", *offered, "", _ANSWER_FORM])
        try:
            answer = _path_in(self._reply(question, offered))
        except _NoReply:
            return None
        if answer not in offered:
            _LOG.warning("The model at %s answered with none of the paths: %.200r", self.url, answer)
            return None
        return answer

    def _reply_in_time(self, question: str, offered: Sequence[str]) -> str:
        """Ask in a thread, since a timeout of requests starts anew with every byte."""
        replies: list[str] = []
        if time.monotonic() >= self.resting_until:
            asking = threading.Thread(target=self._ask, args=(question, offered, replies), daemon=True)
            asking.start()
            asking.join(WAIT_SECONDS)
            self.resting_until = 0 if replies else time.monotonic() + REST_SECONDS
            if asking.is_alive():
                _LOG.warning("The model at %s gave no answer within %g seconds", self.url, WAIT_SECONDS)
        if not replies:
            raise _NoReply
        return replies[0]

    def _ask(self, question: str, offered: Sequence[str], replies: list[str]) -> None:
        required = {"model": self.name, "messages": [{"role": "user", "content": question}]}
        optional = {"temperature": 0, "max_completion_tokens": _MAX_TOKENS, "response_format": _one_of(offered)}
        try:
            status, text = self._post(required | optional)
            # Models differ in the parameters that they take, and a refusal names the one that it is about.
            while status in (400, 422) and (refused := [name for name in optional if name in text]):
                optional = {name: value for name, value in optional.items() if name not in refused}
                status, text = self._post(required | optional)
            if status != 200:
                raise ValueError(f"HTTP {status}: {text}")
            replies.append(str(json.loads(text)["choices"][0]["message"]["content"]))
        except Exception as error:  # whatever it is, the plan goes on without the model
            cause = " ".join(str(error).split())
            cause = cause.replace(self.key, "***") if self.key else cause
            _LOG.warning("The model at %s gave no answer: %s: %.400s", self.url, type(error).__name__, cause)

    def _post(self, body: dict[str, Any]) -> tuple[int, str]:
        url, headers = f"{self.url}/chat/completions", {"Authorization": f"Bearer {self.key}"} if self.key else {}
        with requests.post(
            url, json=body, headers=headers, timeout=WAIT_SECONDS, stream=True, allow_redirects=False
        ) as reply:
            return reply.status_code, reply.raw.read(_MAX_REPLY_BYTES, decode_content=True).decode(errors="replace")


def _one_of(paths: Sequence[str]) -> dict[str, Any]:
    """Return the format that lets the model answer with nothing but one of the paths."""
    path = {"type": "string", "enum": list(paths)}
    schema = {"type": "object", "properties": {"path": path}, "required": ["path"], "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "choice", "strict": True, "schema": schema}}


def _path_in(said: str) -> str:
    """Return the path from an answer, also where the server ignored the format."""
    text = re.sub(r"<think>.*?</think>|```json", "", said, flags=re.DOTALL).strip(" \r\n`'\"*")
    try:
        return str(json.loads(text)["path"])
    except (ValueError, LookupError, TypeError):
        return text.removesuffix(".")

"""Asks an OpenAI-compatible endpoint to pick one of some paths. It is sent paths and an identity, and nothing else."""

import functools
import json
import logging
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import requests

from app.engine.tools import Adviser
from app.kube import Identity

WAIT_SECONDS = 10.0
REST_SECONDS = 60  # after a failure, so that a plan of many objects waits only once
_LOG = logging.getLogger(__name__)
_MAX_PATHS = 200
_MAX_REPLY_BYTES = 2**16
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
        offered = paths[:_MAX_PATHS]
        question = "\n".join(
            [_QUESTIONS[purpose] % str(identity), "", *offered, "", "Answer with one of these paths only."]
        )
        try:
            said = self._reply(question)
        except _NoReply:
            return None
        answer = re.sub(r"<think>.*?</think>", "", said, flags=re.DOTALL).strip(" \r\n`'\"*").removesuffix(".")
        return answer if answer in offered else None

    def _reply_in_time(self, question: str) -> str:
        """Ask the model, and give up at the deadline.

        It runs in a thread, since a timeout of requests starts anew with every byte.
        """
        replies: list[str] = []
        if time.monotonic() >= self.resting_until:
            asking = threading.Thread(target=self._ask, args=(question, replies), daemon=True)
            asking.start()
            asking.join(WAIT_SECONDS)
            self.resting_until = 0 if replies else time.monotonic() + REST_SECONDS
        if not replies:
            raise _NoReply
        return replies[0]

    def _ask(self, question: str, replies: list[str]) -> None:
        body = {
            "model": self.name,
            "messages": [{"role": "user", "content": question}],
            "temperature": 0,
            "max_tokens": 200,
        }
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        url = f"{self.url}/chat/completions"
        try:
            with requests.post(
                url, json=body, headers=headers, timeout=WAIT_SECONDS, stream=True, allow_redirects=False
            ) as reply:
                reply.raise_for_status()
                content = json.loads(reply.raw.read(_MAX_REPLY_BYTES, decode_content=True))
            replies.append(str(content["choices"][0]["message"]["content"]))
        except Exception as error:  # whatever it is, the plan goes on without the model
            _LOG.warning("The model at %s gave no answer: %s", self.url, type(error).__name__)

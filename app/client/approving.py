"""Takes an operation from its plan to its end: shows the card, asks, approves and follows."""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

import click

from app.client import card, rollout
from app.client.api import Json
from app.client.errors import BadInput, NoAnswer, Stopped
from app.client.terminal import ask, say
from app.client.workplace import Workplace

BUSY = ("planning", "applying", "reflecting")
AWAITING = ("planning", "planned")
RECONNECT_SECONDS = 10  # enough for a portal that restarts
ROLLOUT_SECONDS = 60  # for a person at a terminal; a script does not wait unless it asks to
_BOX_KEYS = {"reflect": "r", "remove_overlay": "o"}


@dataclass(frozen=True)
class Wishes:
    """The options that say how to plan and approve."""

    yes: bool = False
    in_json: bool = False
    reason: str | None = None
    reflect: bool | None = None
    remove_overlay: bool | None = None
    apply_now: bool = False
    confirm: tuple[str, ...] = ()
    override_reason: str = ""
    digest: str = ""
    plan_only: bool = False
    add_to: int | None = None
    duration: str | None = None
    rollout_seconds: int | None = None


class Walkthrough:
    """One command's dealings with one operation. However it ends, it says what has happened and how to go on."""

    def __init__(self, place: Workplace, wishes: Wishes, *, is_new: bool = True) -> None:
        self.place, self.wishes = place, wishes
        self._is_new = is_new and not wishes.add_to  # only a plan that this command made is discarded on "no"
        self._operation: Json = {}
        self._approval_unanswered = False

    def run(self, start: Callable[[], Json]) -> NoReturn:
        """Get the operation from `start`, see it through, and exit with 0 only if it is reflected."""
        self._guarded(start, self._see_through)

    def watch(self, start: Callable[[], Json]) -> NoReturn:
        """Wait while the operation is busy, print its card, and exit as `run` does."""

        def wait_and_print() -> None:
            self._wait_while(lambda: self._operation["status"] in BUSY)
            self._print_card()
            rollout.follow(self.place.api, self._operation)

        self._guarded(start, wait_and_print)

    def _guarded(self, start: Callable[[], Json], proceed: Callable[[], None]) -> NoReturn:
        try:
            self._operation = start()
            proceed()
        except KeyboardInterrupt:
            raise Stopped(f"Interrupted. {self._so_far()}") from None
        except NoAnswer as error:
            raise Stopped(f"{error.message} {self._so_far()}") from None
        except Stopped as error:
            raise type(error)(f"{error.message} {self._so_far()}" if self._operation else error.message) from None
        finally:
            if self.wishes.in_json and self._operation:
                click.echo(json.dumps(self._operation, indent=2))
        raise click.exceptions.Exit(0 if card.is_reflected(self._operation) else 1)

    def _see_through(self) -> None:
        self._set_options()
        while not self._decide():
            say()
        seconds = self.wishes.rollout_seconds
        if seconds is None:
            seconds = ROLLOUT_SECONDS if sys.stdin.isatty() and not self.wishes.yes else 0
        rollout.follow(self.place.api, self._operation, seconds)

    def _set_options(self) -> None:
        """Plan again if the options ask for other boxes, another reason or another time limit."""
        wanted = {name: getattr(self.wishes, name) for name in ("reason", "reflect", "remove_overlay")}
        other = {k: v for k, v in wanted.items() if v is not None and self._operation[k] not in (v, None)}
        if self.wishes.duration is not None and not (self._is_new and self._operation["temporary"]):
            other["for"] = self.wishes.duration
        if other and self._operation["status"] in (*AWAITING, "stale"):
            self._send("PATCH", "", other)

    def _decide(self) -> bool:
        """Show the card and act on the answer. Return false if there is a new card to show."""
        may_hurry = self.wishes.apply_now or (sys.stdin.isatty() and not (self.wishes.yes or self.wishes.plan_only))
        self._wait_while(
            lambda: self._operation["status"] in BUSY and not (may_hurry and self._operation["apply_now_digest"])
        )
        self._print_card()
        if self._operation["status"] not in AWAITING:
            return not self._planned_again()
        if self.wishes.digest and not self._digest.startswith(self.wishes.digest):
            raise Stopped("The plan has another digest than --digest, so it has changed since you read it.")
        answer = "l" if self.wishes.plan_only else "y" if self.wishes.yes else self._ask()
        if answer in ("y", "a") and (approval := self._approval()):
            shown = self._operation
            self._approve(approval)
            card.print_outcome(self._operation, self._cluster, shown)
            return not self._planned_again()
        if box := next((name for name, key in _BOX_KEYS.items() if key == answer), None):
            self._send("PATCH", "", {box: not self._operation[box]})
        elif answer == "t":
            self._ask_time_limit()
        elif answer == "w":
            self._wait_while(lambda: self._operation["status"] == "planning")
        else:
            if answer == "n" and self._is_new:
                self._send("POST", "/discard")
            say(self._so_far(), err=True)
            return True
        return False

    @property
    def _applies_now(self) -> bool:
        """Return whether there is no repo half to approve, since the repo is slow or could not be read."""
        reflection = self._operation["reflection"]
        return bool(self._operation["apply_now_digest"]) and not (reflection and reflection["branch"])

    @property
    def _digest(self) -> str:
        return str(self._operation["apply_now_digest" if self._applies_now else "digest"])

    def _ask(self) -> str:
        """Return the key that the user chose. With nobody to ask, the plan is left for later."""
        operation = self._operation
        if self._applies_now:
            question = "Apply now, to the cluster only? You can plan the commit afterwards."
        elif not card.applies(operation):
            question = "Approve and commit?"
        else:
            question = "Approve, apply and commit?" if operation["reflection"]["files"] else "Approve and apply?"
        # A "y" that was typed ahead, in the hope of a commit, must not apply without one.
        choices = ({"a": "apply now"} if self._applies_now else {"y": "yes"}) | {"n": "no", "l": "later"}
        choices |= {"t": "time limit"} if card.applies(operation) and not operation["origin"] else {}
        choices |= {"w": "wait for the repo"} if operation["status"] == "planning" else {}
        choices |= {_BOX_KEYS[box]: f"{'un' * operation[box]}tick {box}" for box in card.boxes(operation)}
        offer = ", ".join(f"{key} = {words.replace('_', ' ')}" for key, words in choices.items())
        while (answer := ask(f"{question} [{offer}]")) is not None:
            if key := next((key for key, words in choices.items() if answer.lower() in (key, words)), None):
                return key
        return "l"

    def _ask_time_limit(self) -> None:
        while (typed := ask("For how long, such as 4h? (Enter for no limit.)")) is not None:
            try:
                self._send("PATCH", "", {"for": typed or None})
                return
            except BadInput as error:
                say(error.message, err=True, fg="red")

    def _approval(self) -> Json | None:
        """Return the approval's body, after asking for names and a reason. None leaves the plan waiting."""
        operation, wishes = self._operation, self.wishes
        reason = wishes.override_reason
        if operation["needs_override"] and not reason:
            say("This cluster needs an approver who did not plan the change.", err=True, fg="yellow")
            if wishes.yes or not (reason := ask("In an emergency, why can this not wait? (Enter leaves it.)") or ""):
                return None
        names = [change["name"] for change in operation["changes"] if change["takes_typed_name"]]
        for name in names:
            if name not in wishes.confirm and (wishes.yes or ask(f"Type “{name}” to confirm its deletion:") != name):
                raise BadInput(f"Deleting {name} takes its name: type it when asked, or give --confirm {name}.")
        return {"digest": self._digest, "override_reason": reason, "confirm": names}

    def _approve(self, approval: Json) -> None:
        self._approval_unanswered = True
        try:
            self._send("POST", "/approve", approval)
        except Stopped as error:
            self._approval_unanswered = isinstance(error, NoAnswer)
            self._refresh(wait=0)  # never sent twice: the operation tells whether the approval arrived
            if self._operation["status"] in AWAITING:
                raise
        self._approval_unanswered = False
        if self._operation["status"] == "reflecting" and card.applies(self._operation):
            say("Applied. Waiting for the repo ...", err=True, dim=True)
        self._wait_while(lambda: self._operation["status"] in BUSY)

    def _planned_again(self) -> bool:
        """Offer to plan a stale operation again. A script is never given a plan that it did not ask for."""
        operation = self._operation
        if operation["status"] == "stale":
            is_asked = not (self.wishes.yes or self.wishes.plan_only)
            if is_asked and (ask("Plan again? [y = yes, n = no]") or "").lower() in ("y", "yes"):
                self._send("PATCH", "")
                return True
            say(f"Nothing was applied. To plan it again: kubectl yeke replan {operation['id']}", err=True)
        elif operation["missing_from_repo"] and not card.waits_for_a_merge(operation):
            say(f"The repo lacks this change. To plan the commit: kubectl yeke retry {operation['id']}", err=True)
        return False

    def _wait_while(self, is_busy: Callable[[], bool]) -> None:
        told = self._operation["error"]
        while is_busy():
            before = self._operation
            self._refresh(wait=1)
            if self._operation == before:
                time.sleep(0.1)  # a busy portal answers without waiting
            if self._operation["status"] == "reflecting" and self._operation["error"] not in (None, told):
                told = self._operation["error"]
                say(f"{told} Yeke keeps trying, also if you stop this command.", err=True, fg="yellow")

    def _refresh(self, wait: int) -> None:
        deadline = time.monotonic() + RECONNECT_SECONDS
        while True:
            try:
                self._operation = self.place.api.get(f"/operations/{self._operation['id']}", wait=wait)
                return
            except NoAnswer:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(1)

    def _send(self, method: str, action: str, body: Json | None = None) -> None:
        self._operation = self.place.api.send(method, f"/operations/{self._operation['id']}{action}", body)

    @property
    def _cluster(self) -> str:
        return self.place.name_of_cluster(self._operation["cluster"])

    def _print_card(self) -> None:
        card.print_card(self.place.api, self._operation, self._cluster)

    def _so_far(self) -> str:
        """Return what is known to have happened, and the command that goes on from there."""
        if not self._operation:
            return "This command changed nothing in the cluster or the repo. `kubectl yeke list` shows any plan."
        number, status = self._operation["id"], self._operation["status"]
        follow = f"kubectl yeke show {number} --wait"
        if self._approval_unanswered:
            return f"The approval of operation {number} was sent, and may have been applied. To find out: {follow}"
        if status in AWAITING:
            return f"Nothing is applied. Operation {number} awaits approval: kubectl yeke approve {number}"
        if status == "discarded":
            return f"Nothing is applied. Operation {number} is discarded."
        if status == "reflecting":
            done = "applied" if card.applies(self._operation) else "approved"
            return f"Operation {number} is {done}, and the portal goes on with the repo. To follow it: {follow}"
        return f"Operation {number} is {status}. To see it: {follow}"

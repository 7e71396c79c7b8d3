"""Everything that people and crashes can do to operations, in seeded random orders. The promises hold after each step.

What a card should have brought to the repo is read from the cluster and from git, never from Yeke's own records.
"""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from random import Random

import pytest
import yaml
from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from app.adapters.git import Mirror
from app.operations import live
from app.operations.lifecycle import ApplyState, Status, WriteState
from app.operations.models import Operation
from app.platform import db
from tests.support.clusters import created
from tests.support.drift import Drift, choosing
from tests.support.portal import html
from tests.support.shop import FILES, SETTINGS, WEB, state

SEED = int(os.environ.get("YEKE_TEST_SEED", "1"))
KEYS = ("left", "right")  # of one file, far enough apart for git to merge edits to both
PAIR = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: pair\ndata:\n  left: a  # first\n  gap: x\n  right: a\n"
SPARE = "# Kept for emergencies.\n" + SETTINGS.replace("settings", "spare")
START = FILES | {"apps/pair.yaml": PAIR, "apps/odd name.yml": SPARE}
VALUES = {"replicas": [2, 3, 4], "left": ["a", "b", "c"], "right": ["a", "b", "c"], "spare": [True, False]}

CRASHES = [None] * 12 + ["before the write", "after the write", "after the push"]

ENDED = set(WriteState) - {WriteState.PENDING, WriteState.QUEUED}
FAILED = {ApplyState.PARTIAL, ApplyState.NOT_APPLIED}

# A status -> the states that its apply and its write may be stored with. None is no record.
TOGETHER = {
    **dict.fromkeys((Status.PLANNING, Status.PLANNED, Status.INVALID, Status.STALE), ({None}, {None})),
    Status.APPLYING: ({ApplyState.RUNNING}, {WriteState.PENDING}),
    Status.REFLECTING: ({ApplyState.APPLIED}, {WriteState.QUEUED, WriteState.WRITTEN, WriteState.PROPOSED}),
    Status.DONE: ({ApplyState.APPLIED}, ENDED),
    Status.APPLY_FAILED: (FAILED, {WriteState.UNWRITTEN, WriteState.WRITTEN}),
    Status.DISCARDED: ({None, ApplyState.NOT_APPLIED}, {None, WriteState.UNWRITTEN}),
}


class Crash(BaseException):
    """No handler of Yeke's catches it, so the work stops as if its process had died."""


def values_of(objects):
    named = {obj["metadata"]["name"]: obj for obj in objects if obj}
    pair = {key: named["pair"]["data"][key] for key in KEYS}
    return {"replicas": named["web"]["spec"]["replicas"], **pair, "spare": "spare" in named}


def fields_of(change):
    return [path.rpartition(".")[2] for path in change["fields"]] or ["spare"]


@dataclass
class Card:
    reply: dict
    head: str = ""  # of the tracked branch, just before the approval
    before: dict = field(default_factory=dict)  # the cluster's values then
    wanted: dict = field(default_factory=dict)

    @property
    def id(self):
        return self.reply["id"]


class Operations(RuleBasedStateMachine):
    def __init__(self, shop, done):
        super().__init__()
        self.shop, self.repo, self.drift, self.done = shop, shop.repo, Drift(shop), done
        self.pages = shop.portal.pages("operator")
        self.cards, self.is_bound, self.delivery = {}, True, ["proposal", "direct"][done["orders"] % 2]
        done["orders"] += 1
        self.files_at, self.values_at = cache(self._files_at), cache(self._values_at)
        if (files := self.files_at(self.repo.head())) != START:
            self.repo.commit(dict.fromkeys(files) | START)
        for manifest in (WEB, PAIR, SPARE):
            shop.deploy(manifest)
        shop.bind(delivery=self.delivery)

    def _files_at(self, commit):
        return {path: self.repo.read(path, commit) for path in self.repo.paths(commit)}

    def _values_at(self, commit):
        return values_of(obj for text in self.files_at(commit).values() for obj in yaml.safe_load_all(text))

    def live(self):
        return values_of([self.shop.live(), *(self.shop.live("ConfigMap", name) for name in ("pair", "spare"))])

    def other_value(self, name, now):
        return self.random.choice([value for value in VALUES[name] if value != now[name]])

    def one_of(self, things):
        """Mostly one of the first, which are the latest."""
        return things[min(self.random.randrange(len(things)) for _ in range(2))]

    def request(self, name, value):
        if name == "spare":
            created_anew = self.shop.create("ConfigMap", "spare", data={"colour": "blue"})
            return created_anew if value else self.shop.delete("ConfigMap", "spare")
        if name == "replicas":
            return self.shop.scale(value)
        return self.shop.update({"data": {name: value}}, "ConfigMap", "pair")

    def where(self, test):
        return [card for card in reversed(self.cards.values()) if test(card.reply)]

    def awaiting(self):
        return self.where(lambda reply: reply["status"] == "planned")

    def finished(self):
        return self.where(lambda reply: reply["status"] in ("done", "apply_failed"))

    def missing(self):
        return self.where(lambda reply: reply["missing_from_repo"])

    def proposals(self):
        proposed = self.where(lambda reply: reply["status"] == "done" and state(reply)[1] == "proposed")
        return list(dict.fromkeys(card.reply["reflection"]["branch"] for card in proposed))

    def listed(self, shelf):
        return {each["id"] for each in self.shop.api.get(f"/operations?show={shelf}&limit=200").json["items"]}

    def open_card(self, response, what):
        """Return the card that a request made, or None if it was refused or cannot be approved."""
        assert response.status_code in (201, 409), response.json
        self.done[what if response.status_code == 201 else f"{what} refused"] += 1
        if response.status_code == 409:
            return None
        card = self.cards[response.json["id"]] = Card(self.shop.settled(response.json))
        return card if card.reply["status"] == "planned" else None

    def carry_out(self, card):
        crash = self.random.choice(CRASHES)
        card.head, card.before = self.repo.head(), self.live()
        with pytest.MonkeyPatch.context() as patch, suppress(Crash):
            self.arrange(patch, crash)
            assert self.shop.approve(card.reply).status_code in (200, 409)
            self.shop.portal.work()
        db.session.remove()
        for _ in range(2 * bool(crash)):  # the recovery, and its look for a write that landed late
            self.shop.sweep()
        card.reply = self.shop.get(card.reply)
        values = self.cards[card.reply["origin"]].wanted if card.reply["purpose"] == "retry" else self.live()
        applied = [change for change in card.reply["changes"] if change["result"] == "applied"]
        card.wanted = {name: values[name] for change in applied for name in fields_of(change)}
        said = [card.reply[name] for name in ("id", "purpose", "origin", "status")]
        self.done["proposal"] += card.reply["status"] == "done" and state(card.reply)[1] == "proposed"
        note(f"Approved {said}, crash {crash}: {card.wanted} {card.reply['reflection'] and state(card.reply)}")

    def arrange(self, patch, crash):
        owner, name = (Mirror, "push") if crash == "after the push" else (live, "write")
        real = getattr(owner, name)

        def die(*arguments, **options):
            if crash != "before the write":
                real(*arguments, **options)
            self.done["crash"] += 1
            raise Crash

        if crash:
            patch.setattr(owner, name, die)

    @rule(number=st.integers())
    def step(self, number):
        """One rule with weights, since steps are too slow to leave their mix to chance."""
        random = self.random = Random(f"{SEED} {number} {self.done['steps']}")  # hypothesis likes to repeat a number
        retriable = self.where(lambda r: r["missing_from_repo"] and state(r)[1] != "proposed")
        weights = {
            self.change: 8,
            self.change_and_revert: 4 * (self.delivery == "direct"),
            self.plan: 1,
            self.edit_by_hand: 3,
            self.bind: 1.5 if self.is_bound else 10,
            self.settle_drift: 3 * self.is_bound,
            self.end_proposal: 4 * min(len(self.proposals()), 3),
            lambda: self.carry_out(self.one_of(self.awaiting())): 2 * bool(self.awaiting()),
            lambda: self.revert(self.one_of(self.finished())): 4 * bool(self.finished()),
            lambda: self.retry(self.one_of(retriable)): 4 * bool(retriable),
        }
        random.choices(list(weights), list(weights.values()))[0]()
        self.done["steps"] += 1

    def plan(self):
        now, names = self.live(), self.random.sample(list(VALUES), self.random.choice([1, 1, 2, 3]))
        requests = [self.request(name, self.other_value(name, now)) for name in names]
        return self.open_card(self.shop.ask(*requests, reflect=self.random.random() < 0.8), "plan")

    def change(self):
        if card := self.plan():
            self.carry_out(card)

    def change_and_revert(self):
        if card := self.plan():
            self.carry_out(card)
            if card.wanted:
                self.revert(card)

    def revert(self, origin):
        if not (card := self.open_card(self.shop.act(origin.reply, "revert"), "revert")):
            return
        self.carry_out(card)
        assert card.wanted.items() <= origin.before.items()
        if state(origin.reply) == state(card.reply) == ("reflected", None):
            commit = origin.reply["reflection"]["commit"]
            parent = self.repo.head(f"{commit}^")
            was_in_step = card.wanted.items() <= self.values_at(parent).items()
            if was_in_step and self.files_at(card.head) == self.files_at(commit):
                assert self.files_at(self.repo.head()) == self.files_at(parent)
                self.done["revert compared byte for byte"] += 1

    def retry(self, origin):
        if card := self.open_card(self.shop.act(origin.reply, "retry"), "retry"):
            self.carry_out(card)

    def settle_drift(self):
        self.done["drift read"] += 1
        if not (items := self.drift.read()["items"]):
            return
        item = self.random.choice(items)
        item = item | {"fields": item["fields"][: self.random.choice([1, None])]}
        if self.random.random() < 0.4:
            created(self.drift.acknowledge(item))
            self.done["acknowledgement"] += 1
        elif card := self.open_card(self.shop.api.post(f"{self.drift.path}/adopt", json=choosing([item])), "adoption"):
            self.carry_out(card)

    def edit_by_hand(self):
        name, in_git = self.random.choice(["replicas", *KEYS]), self.random.random() < 0.6
        now = self.values_at(self.repo.head()) if in_git else self.live()
        value = self.other_value(name, now)
        if in_git:
            path = "apps/web.yaml" if name == "replicas" else "apps/pair.yaml"
            self.repo.commit({path: self.repo.read(path).replace(f"{name}: {now[name]}", f"{name}: {value}")})
        else:
            request = self.request(name, value)
            self.shop.patch_by_hand(request["patch"], request["kind"], request["name"])
        note(f"By hand, in {'git' if in_git else 'the cluster'}: {name} {value}")
        self.done["commit by hand" if in_git else "change by hand"] += 1

    def end_proposal(self):
        branch = self.random.choice(self.proposals())
        how = self.random.choice(["merge", "merge", "squash", "squash and delete", "delete"])
        if branch in self.repo.branches():
            is_merged = how != "delete" and self.repo.merge(branch, squash=how != "merge")
            note(f"{how} {branch}: {is_merged}")
            self.done["merge" if is_merged else "closing"] += 1
            if not is_merged or "delete" in how:
                self.repo.delete_branch(branch)
        if self.random.random() < 0.7:  # else the next step comes before Yeke has looked
            self.shop.sweep()

    def bind(self):
        delivery = self.random.choice(
            [each for each in ("direct", "proposal", "proposal", None) if each != self.delivery]
        )
        if delivery:
            self.shop.bind(delivery=delivery)
        else:
            assert self.shop.admin.delete(f"/clusters/{self.shop.cluster}/binding").status_code < 300
        note(f"Delivery: {delivery}")
        self.is_bound, self.delivery = bool(delivery), delivery
        self.done["binding" if delivery else "unbinding"] += 1
        self.shop.sweep()

    @invariant()
    def every_page_tells_the_truth(self):
        for reply in self.shop.api.get("/operations?limit=200").json["items"]:
            if card := self.cards.get(reply["id"]):
                card.reply |= reply
        for card in self.finished():
            self.check_card(card)
        missing, proposed = {card.id for card in self.missing()}, self.listed("proposed")
        on_drift = {item["operation"] for item in self.drift.get()["items"]} - {None}
        assert (self.listed("not_in_repo"), on_drift) == (missing - proposed, missing)
        for its_id in sorted(missing - proposed)[-1:]:
            buttons = html(self.pages.get(f"/operations/{its_id}")).select_one("#decision").text
            assert "Adopt or acknowledge in drift" in buttons

    @invariant()
    def the_records_belong_together(self):
        db.session.remove()
        for operation in (db.session.get_one(Operation, its_id) for its_id in self.cards):
            applies, writes = TOGETHER[operation.status]
            assert (operation.apply and operation.apply.state) in applies
            assert (operation.write and operation.write.state) in writes

    def check_card(self, card):
        reply, (said, reason) = card.reply, state(card.reply)
        if said == "reflected":
            assert not reply["missing_from_repo"]
            self.check_reflected(card, reason)
        elif reason not in ("unbound", "not_applied", "superseded") and said != "no_counterpart" and card.wanted:
            rows = reply["reflection"]["objects"]
            assert reply["missing_from_repo"] or reply["follow_ups"] or reason == "proposed", rows

    def check_reflected(self, card, reason):
        since = self.repo.git("rev-list", "--first-parent", f"{card.head}..main").decode().split()
        held = [self.values_at(commit).items() for commit in (card.head, *since)]
        in_parts = reason in ("retried", "adopted")  # several later cards may each have brought some fields
        for part in [{each} for each in card.wanted.items()] if in_parts else [set(card.wanted.items())]:
            assert any(part <= values for values in held), card
        if (commit := card.reply["reflection"]["commit"]) and not in_parts:
            assert self.repo.git("merge-base", commit, "main").decode().strip() == commit
            assert card.wanted.items() <= self.values_at(commit).items(), card

    def teardown(self):
        """Whatever home lists can be cleared."""
        for branch in set(self.repo.branches()) - {"main"}:
            self.repo.delete_branch(branch)
        self.shop.bind()
        self.shop.sweep()
        for its_id in self.listed("awaiting"):
            self.shop.act({"id": its_id}, "discard")
        if items := self.drift.get()["items"]:
            created(self.drift.acknowledge(*items))
        assert [self.listed(shelf) for shelf in ("awaiting", "not_in_repo", "proposed")] == [set()] * 3


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(("orders", "steps"), [(2, 8), pytest.param(8, 30, marks=pytest.mark.long)])
def test_cards_home_and_drift_tell_the_truth_in_any_order(bound, orders, steps, monkeypatch):
    monkeypatch.setattr("app.operations.recovery.rechecks.IN_FLIGHT", timedelta(0))  # so that no step depends on time
    for hook in (bound.repo.git_dir / "hooks").glob("*-receive"):
        hook.unlink()  # each starts Gitea once more, for features that are not used here
    done = Counter()
    limits = settings(
        max_examples=orders,
        stateful_step_count=steps,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    machine = seed(SEED)(lambda: Operations(bound, done))
    try:
        run_state_machine_as_test(machine, settings=limits)
    finally:
        print(f"FIGURE any order: {dict(done.most_common())}")
    assert done["plan"]

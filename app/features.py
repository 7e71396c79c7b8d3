"""The portal's features. Their modules are found by name: those that end in `models`, `views` or `api`."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

FEATURES = (
    "accounts",
    "account_pages",
    "audit",
    "repos",
    "clusters",
    "bindings",
    "grants",
    "browser",
    "operations",
    "webhooks",
    "monitoring",
    "hand_changes",
    "drift",
    "home",
)


def modules(*endings: str) -> list[ModuleType]:
    return [
        importlib.import_module(f"app.{feature}.{module.name}")
        for feature in FEATURES
        for module in pkgutil.iter_modules(importlib.import_module(f"app.{feature}").__path__)
        if module.name.rpartition("_")[2] in endings
    ]


@cache
def load_models() -> None:
    """Import every module that declares a table, so that SQLAlchemy knows them all."""
    for name in ("audit", "leases", "outbox", "submissions", "vault"):
        importlib.import_module(f"app.platform.{name}")
    importlib.import_module("app.clusters.grants")
    modules("models")

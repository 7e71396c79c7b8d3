"""GitOps mode is a licensed item. This is the one place that decides whether it is granted."""

from app.platform.settings import settings


def gitops_licensed() -> bool:
    return settings().gitops_licensed

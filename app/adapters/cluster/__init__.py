"""The client of a Kubernetes API server: plain dicts in and out, for any kind."""

from app.adapters.cluster.discovery import Kind
from app.adapters.cluster.errors import ClusterError, Refused, UnknownKind, Unreachable
from app.adapters.cluster.kube import Kube, ObjectPage

__all__ = ["ClusterError", "Kind", "Kube", "ObjectPage", "Refused", "UnknownKind", "Unreachable"]

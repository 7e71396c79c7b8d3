"""Helm follows the references in a values schema wherever they lead, on the network or on this host."""

import json
from urllib.parse import urldefrag, urljoin, urlsplit

from app.kube import nodes

_BASE = "file:///values.schema.json"  # helm's name for it


def outside_references(schema: bytes) -> list[str]:
    """Returns the addresses that a schema refers to. There are none if it is not JSON, which helm reports."""
    try:
        texts = [(path, value) for path, value in nodes(json.loads(schema)) if isinstance(value, str)]
        base = urljoin(_BASE, next((value for path, value in texts if path == ("$id",)), ""))
        named = [(path[-1], urldefrag(urljoin(base, value)).url) for path, value in texts if str(path[-1])[:1] == "$"]
        own = {urldefrag(base).url, *(url for key, url in named if key == "$id")}
        followed = {url for key, url in named if key in ("$ref", "$dynamicRef", "$recursiveRef", "$schema")}
        return sorted(url for url in followed - own if not _is_built_in(url))
    except (ValueError, RecursionError):
        return []


def _is_built_in(url: str) -> bool:
    return url.startswith("urn:") or urlsplit(url).hostname == "json-schema.org"

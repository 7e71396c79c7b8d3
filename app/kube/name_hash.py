"""The hash that kustomize's generators put on the name of a ConfigMap or a Secret."""

import re

_HASH = re.compile(r"-[2456789bcdfghkmt]{10}$")  # hex digits, without those that could spell a word


def without_hash(name: str, kind: str) -> str:
    return _HASH.sub("", name) if kind in ("ConfigMap", "Secret") else name

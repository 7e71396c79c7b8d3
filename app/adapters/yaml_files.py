"""Reads and writes whole configuration files, such as kubeconfigs. Manifests go through `app.yamltext`."""

import io
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor


class _ScalarsAsText(SafeConstructor):
    pass


for _kind in ("bool", "int", "float", "timestamp", "value"):
    _ScalarsAsText.add_constructor(f"tag:yaml.org,2002:{_kind}", SafeConstructor.construct_yaml_str)


def load(text: str | bytes) -> Any:
    """Parse one document, leaving every scalar but null as text.

    Kubernetes reads YAML 1.1 and ruamel.yaml 1.2, and they differ on what `yes` or `0123` is. So the caller's model
    says which fields are booleans or numbers. Raises ruamel's YAMLError.
    """
    reader = YAML(typ="safe", pure=True)
    reader.Constructor, reader.allow_duplicate_keys = _ScalarsAsText, True
    return reader.load(text)


def dump(data: Any) -> str:
    """Write one document in YAML 1.1, so that a string such as `on` is quoted for Kubernetes."""
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.version, writer.default_flow_style = (1, 1), False
    writer.dump(data, text)
    return text.getvalue().removeprefix("%YAML 1.1\n---\n")

"""Chooses among a chart's versions. It asks helm, which has the same libraries for that as Argo CD and Flux."""

import json
from collections.abc import Sequence

import yaml

from app.adapters.charts.access import failure
from app.adapters.renderers import Program
from app.engine.cache import TransientError
from app.engine.scope import RemoteChart
from app.messages import Failure

_FILTER = b"""tags:
{{- range .Values.tags }}{{ if mustRegexMatch $.Values.filter . }}
  - {{ quote . }}
{{- end }}{{ end }}
"""


def highest_in_range(chart: RemoteChart, versions: Sequence[str]) -> str:
    """Returns the highest version in the chart's range."""
    entries = [{"apiVersion": "v2", "name": "chart", "version": version} for version in versions]
    files = {
        "repositories.yaml": json.dumps({"repositories": [{"name": "only"}]}).encode(),
        "only-index.yaml": json.dumps({"apiVersion": "v1", "entries": {"chart": entries}}).encode(),
    }
    arguments = ["search", "repo", "--repository-config=repositories.yaml", "--repository-cache=.", "--output=json"]
    found = json.loads(_helm(files, [*arguments, f"--version={chart.version or '*'}"], failure(chart, "range")))
    if not found:
        raise failure(chart, "missing")
    return str(found[0]["version"])


def filtered(chart: RemoteChart, tags: Sequence[str]) -> Sequence[str]:
    """Returns the tags that match the chart's filter, which is a regular expression in Go's syntax."""
    if not chart.tag_filter:
        return tags
    files = {
        "Chart.yaml": json.dumps({"apiVersion": "v2", "name": "chart", "version": "1.0.0"}).encode(),
        "values.yaml": json.dumps({"tags": tags, "filter": chart.tag_filter}).encode(),
        "templates/tags.yaml": _FILTER,
    }
    printed = _helm(files, ["template", "."], failure(chart, "filter", filter=chart.tag_filter))
    return yaml.load(printed, yaml.CSafeLoader)["tags"] or []


def _helm(files: dict[str, bytes], arguments: Sequence[str], if_refused: Failure) -> bytes:
    try:
        return Program("helm")(files, arguments)
    except TransientError:
        raise
    except Failure:
        raise if_refused from None

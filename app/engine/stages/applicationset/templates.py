"""Fills an ApplicationSet's parameters into its templates. Helm evaluates Go templates; the older style is a lookup."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.engine.workspace import Workspace
from app.kube import nodes
from app.messages import Failure

Parameters = dict[str, Any]

_TAG = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_OWN_FUNCTION = re.compile(r'"(?:\\.|[^"\\])*"|`[^`]*`|(?<![\w.$])(normalize|slugify)\b')
# The two functions that Argo CD has and helm lacks. Of slugify, only the form without options.
_OWN_FUNCTIONS = """
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- define "slugify" }}
{{- $slug := regexReplaceAll "[^a-z0-9]+" (lower .) "-" | trimAll "-" }}
{{- ternary (regexReplaceAll "-[^-]*$" (trunc 51 $slug) "") $slug (gt (len $slug) 50) | trunc 50 }}{{ end }}
"""
_RESULTS = """
{{- range $set := (.Files.Get "sets.json" | fromJson).sets }}
# {{ range $number := until COUNT }}{{ include (print "text-" $number) $set | b64enc }},{{ end }}
{{- end }}
kind: Results
"""


@dataclass(frozen=True)
class Templating:
    workspace: Workspace
    is_go: bool
    is_strict: bool  # a missing key is an error

    def filled(self, template: Any, sets: Sequence[Parameters]) -> list[Any]:
        """Returns the template for each set of parameters. Raises `Failure` where one cannot be evaluated."""
        found = (part for path, value in nodes([template]) for part in (path[-1], value))
        texts = list(dict.fromkeys(text for text in found if isinstance(text, str) and "{{" in text))
        if self.is_go and texts and sets:
            results = self._by_helm(texts, sets)
        else:
            results = [[_looked_up(text, parameters) for text in texts] for parameters in sets]
        return [_with_texts(template, dict(zip(texts, result, strict=True))) for result in results]

    def _by_helm(self, texts: list[str], sets: Sequence[Parameters]) -> list[list[str]]:
        """Evaluates Go templates with helm, for each set of parameters.

        One run serves all. Each text is a named template, so that its dot is the parameters and nothing else.
        """
        from base64 import b64decode

        named = "".join(f'{{{{ define "text-{n}" }}}}{_for_helm(text)}{{{{ end }}}}' for n, text in enumerate(texts))
        files = {
            "Chart.yaml": "apiVersion: v2\nname: set\nversion: 1.0.0\n",
            "sets.json": json.dumps({"sets": sets}),
            "templates/_texts.tpl": _OWN_FUNCTIONS + named,
            "templates/results.yaml": _RESULTS.replace("COUNT", str(len(texts))),
        }
        chart = {f"set/{name}": content.encode() for name, content in files.items()}
        try:
            output = self.workspace.run(self.workspace.tools.helm, (), ["template", "set", "./set"], chart)
        except Failure as failure:
            problem = re.sub(r".*_texts\.tpl:\d+(:\d+)?\)?:? *", "", failure.message.params.get("problem", ""))
            raise type(failure)("render_failed.set_template", problem=problem.partition(" Use --debug")[0]) from None
        rows = (line[2:].split(",")[:-1] for line in output.splitlines() if line.startswith("# ") and line[-1] == ",")
        results = [[b64decode(text).decode(errors="replace") for text in row] for row in rows]
        missing = (text for row in results for text, done in zip(texts, row, strict=True) if "<no value>" in done)
        if self.is_strict and (text := next(missing, None)):
            raise Failure("render_failed.set_parameter", text=_TAG.findall(text)[0].strip())
        return results


def flattened(data: Any) -> dict[str, str]:
    """Returns the parameters by dotted name, as text: the only form that the older style and selectors know."""
    leaves = ((path, value) for path, value in nodes(data) if not isinstance(value, dict | list))
    return {".".join(map(str, path)): json.dumps(v) if isinstance(v, bool) else str(v) for path, v in leaves}


def normalised(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def _looked_up(text: str, parameters: Parameters) -> str:
    return _TAG.sub(lambda tag: str(parameters.get(tag[1].strip(), tag[0])), text)


def _for_helm(text: str) -> str:
    def included(word: re.Match[str]) -> str:
        return f'include "{word[1]}"' if word[1] else word[0]

    return _TAG.sub(lambda tag: _OWN_FUNCTION.sub(included, tag[0]), text)


def _with_texts(value: Any, texts: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {texts.get(key, key): _with_texts(child, texts) for key, child in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, texts) for item in value]
    return texts.get(value, value) if isinstance(value, str) else value

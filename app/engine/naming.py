"""Reads the pattern in existing files' names, such as `{number}-{name}-{kind}`, and fills it in for a new object."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from app.engine.stage import Declared
from app.kube import Identity

_SHORT_KINDS = {
    "ClusterRole": ["cr"], "ClusterRoleBinding": ["crb"], "ConfigMap": ["cm", "config"], "CronJob": ["cj"],
    "CustomResourceDefinition": ["crd"], "DaemonSet": ["ds"], "Deployment": ["deploy", "dep"],
    "HorizontalPodAutoscaler": ["hpa"], "Ingress": ["ing"], "Namespace": ["ns"], "NetworkPolicy": ["netpol"],
    "PersistentVolume": ["pv"], "PersistentVolumeClaim": ["pvc"], "PodDisruptionBudget": ["pdb"],
    "ReplicationController": ["rc", "controller"], "RoleBinding": ["rb"], "Service": ["svc"],
    "ServiceAccount": ["sa"], "StatefulSet": ["sts"],
}  # fmt: skip
_EXPLAINED = re.compile(r"(?:\{\w+\}|[-_.])+")


def namespace_of(identity: Identity) -> str:
    """Returns the namespace that an object is filed under. A Namespace is kept with the objects in it."""
    return identity.name if identity.kind == "Namespace" else identity.namespace


def words_for(identity: Identity) -> dict[str, list[str]]:
    """Returns the ways in which a path may spell each part of an identity, the commonest first."""
    lower, kebab = identity.kind.lower(), re.sub(r"(?<=[a-z])(?=[A-Z])", "-", identity.kind).lower()
    spellings = {
        "name": [identity.name],
        "kind": [lower],
        "kebab_kind": [kebab],
        "snake_kind": [kebab.replace("-", "_")],
        "camel_kind": [identity.kind[0].lower() + identity.kind[1:]],
        "exact_kind": [identity.kind],
        "kinds": [_plural(lower)],
        "kebab_kinds": [_plural(kebab)],
        "short_kind": _SHORT_KINDS.get(identity.kind, [lower]),
        "namespace": [namespace_of(identity) or "cluster"],
    }
    return {part: [re.sub(r"[^\w.-]+|^\.", "-", word)[:200] for word in words] for part, words in spellings.items()}


def stem_of(file: str) -> str:
    return file.rpartition("/")[2].rpartition(".")[0]


def plain_stem(identity: Identity) -> str:
    """Returns the name for a new file where the repo shows no pattern."""
    words = words_for(identity)
    return f"{words['name'][0]}-{words['kind'][0]}"


def stems_for(identity: Identity, models: Sequence[Declared]) -> list[str]:
    """Names without extension, by the patterns that most models follow. Among equals the earlier models decide."""
    by_file: dict[str, dict[str, None]] = {}
    for model in models:
        by_file.setdefault(model.file, {}).update(dict.fromkeys(_patterns(stem_of(model.file), model.identity)))
    votes = Counter(pattern for patterns in by_file.values() for pattern in patterns)
    words = {part: spellings[0] for part, spellings in words_for(identity).items()}
    words |= {"number": _next_number(models)} | _own_spelling(identity, models)
    return [pattern.format_map(words) for pattern, _ in votes.most_common()]


def _patterns(stem: str, identity: Identity) -> Iterator[str]:
    words = words_for(identity)
    numbered = re.sub(r"^\d+(?=[-_.])", "{number}", re.sub("[{}]", "?", stem))
    for style in (part for part in words if "kind" in part):
        for order in (("name", style, "namespace"), (style, "name", "namespace")):
            pattern = numbered
            for part in order:
                choices = "|".join(map(re.escape, words[part]))
                pattern = re.sub(
                    rf"(?:^|(?<=[-_.]))(?:{choices})(?=$|[-_.])(?!\w*\}})", f"{{{part}}}", pattern, count=1
                )
            if _EXPLAINED.fullmatch(pattern) and re.search(r"\{name\}|kind", pattern):
                yield pattern


def _own_spelling(identity: Identity, models: Sequence[Declared]) -> dict[str, str]:
    """Repos abbreviate some kinds and not others, so a file of the same kind has the last word."""
    words = {part: spellings for part, spellings in words_for(identity).items() if "kind" in part}
    known = sorted({word for spellings in words.values() for word in spellings}, key=len, reverse=True)
    stems = [stem_of(m.file).replace(m.identity.name, "", 1) for m in models if m.identity.kind == identity.kind]
    used = next((word for stem in stems for word in known if word == stem.strip("-_.0123456789")), None)
    return dict.fromkeys(words, used) if used else {}


def _next_number(models: Sequence[Declared]) -> str:
    beside = [model.file for model in models if model.file.rpartition("/")[0] == models[0].file.rpartition("/")[0]]
    last = max((match[0] for file in beside if (match := re.match(r"\d+", stem_of(file)))), key=int, default="00")
    return str(int(last) + 1).zfill(len(last))


def _plural(word: str) -> str:
    return re.sub(r"(?<=[^aeiou])y$", "ie", word) + ("es" if word.endswith("s") else "s")

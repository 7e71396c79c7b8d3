"""Seeded overlay trees, and everyday changes to what they render. Uses none of the engine."""

import copy
import json
import re

from tests.engine.kustomize.repos import K, config_map, deployment, indented, inline

APPS = ("web", "api", "mail")
OVERLAYS = ("prod", "staging")
CONTAINERS = "/spec/template/spec/containers"


def tree(rng):
    """A base, perhaps a component, and two overlays, each with a random choice of settings."""
    files = {f"base/{app}.yaml": _manifest(rng, app) for app in APPS} | {"base/flags.yaml": config_map("flags")}
    files["base/" + K] = "resources:\n" + "".join(f"  - {path.removeprefix('base/')}\n" for path in files)
    files["base/" + K] += "configMapGenerator:\n  - name: settings\n    literals: [A=1]\n    envs: [settings.env]\n"
    files["base/" + K] += _settings(rng, files, "base", 0.2)
    files["base/settings.env"] = "# sizes\nB=2\n"
    files["extra/" + K] = "kind: Component\ncommonAnnotations: {extra: x}\n" + _settings(rng, files, "extra", 0.3)
    for name in OVERLAYS:
        optional = [
            f"namePrefix: {name}-\n",
            "components: [../extra]\n",
            "labels:\n  - pairs: {tier: shop}\n",
            "configMapGenerator:\n  - {name: settings, behavior: merge, literals: [B=3]}\n",
        ]
        head = f"namespace: {name}\nresources:\n  - ../base\n" + "".join(s for s in optional if rng.random() < 0.4)
        files[f"{name}/{K}"] = head + _settings(rng, files, name, 0.5)
    return files


def _manifest(rng, app):
    region = rng.choice(["north", "$(LEVEL)-north"])
    more = f"args: [--a]\nenv:\n  - name: LEVEL\n    value: info\n  - name: REGION\n    value: {region}\n"
    more += "envFrom:\n  - configMapRef: {name: settings}\n" * rng.randrange(2)
    return deployment(app, rng.choice([f"shop/{app}:v1", "shop/all:v1"]), more)


def _settings(rng, files, folder, chance):
    app, image = rng.choice(APPS), rng.choice([*APPS, "all"])
    pinned = rng.choice(["newTag: v2", f"newName: mirror/{image}", f"newName: mirror/{image}, newTag: v3"])
    choices = [f"replicas:\n  - {{name: {app}, count: 3}}\n", f"images:\n  - {{name: shop/{image}, {pinned}}}\n"]
    patches = "".join(_patch(rng, files, folder, number) for number in range(3) if rng.random() < chance)
    return "".join(text for text in choices if rng.random() < chance) + ("patches:\n" + patches) * bool(patches)


def _patch(rng, files, folder, number):
    app = rng.choice(APPS)
    target = f"    target: {{kind: Deployment, name: {rng.choice([app, app, '.*'])}}}\n"
    if rng.randrange(2):
        choices = [
            ("args/-", f"--{folder}{number}"),
            ("env/0/value", "warn"),
            ("resources", {"limits": {"memory": "1Gi"}}),
            ("env/-", {"name": f"{folder.upper()}{number}", "value": "x"}),
        ]
        path, value = rng.choice(choices)
        body = f"- op: add\n  path: {CONTAINERS}/0/{path}\n  value: {json.dumps(value)}\n"
    else:
        said = rng.choice(
            ["env:\n  - {name: LEVEL, value: error}\n", "resources: {limits: {memory: 2Gi}}\n", "tty: true\n"]
        )
        body = deployment(app).replace("  replicas: 2\n", "").rpartition("          image")[0] + indented(said, 10)
        target = rng.choice([target, ""])
    if rng.randrange(2):
        return inline(body) + target
    files[f"{folder}/patch-{number}.yaml"] = body
    return f"  - path: patch-{number}.yaml\n" + target


def change(rng, objects):
    """An object of the render, or None, and what becomes of it."""
    before = rng.choice(objects)
    relative = re.sub(r"(?<=settings)-\w+", "", before["metadata"]["name"])
    verb = rng.choices(["update", "delete", "create"], [8, 1, 1])[0]
    if verb == "create":
        metadata = {
            "name": f"{relative}-{rng.randrange(999)}",
            "namespace": before["metadata"]["namespace"],
        }
        return None, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"shown": "on"}}
    if verb == "delete" and before["kind"] == "Deployment":
        return before, None
    after = copy.deepcopy(before)
    for _ in range(rng.choice([1, 1, 3])):
        (_change_workload if after["kind"] == "Deployment" else _change_data)(rng, after)
    after["metadata"].setdefault("annotations", {}).update({"ticket": "new"} if after == before else {})
    return before, after


def _word(rng):
    return rng.choice(["on", "0420", "a: b # c", "1.10", "plain", "é"]) + rng.choice(["", "", str(rng.randrange(99))])


def _change_data(rng, obj):
    key = rng.choice([*obj["data"], "NEW"])
    obj["data"][key] = _word(rng)
    if len(obj["data"]) > 1 and rng.random() < 0.3:
        del obj["data"][key]


def _change_workload(rng, obj):
    container = obj["spec"]["template"]["spec"]["containers"][0]
    env = container["env"]
    match rng.randrange(8):
        case 0:
            obj["spec"]["replicas"] += 1
        case 1:
            container["image"] = container["image"].rpartition(":")[0] + f":{rng.randrange(9)}.10"
        case 2:
            rng.choice(env)["value"] = _word(rng)
        case 3:
            env.append({"name": f"NEW{rng.randrange(10**6)}", "value": _word(rng)})
        case 4 if len(env) > 1:
            env.remove(rng.choice(env))
        case 5:
            container.setdefault("resources", {}).setdefault("limits", {})["memory"] = f"{rng.randrange(1, 999)}Mi"
        case 6:
            container["args"].append(f"--flag-{rng.randrange(999)}")
        case _:
            obj["metadata"].setdefault("annotations", {})["ticket"] = _word(rng)

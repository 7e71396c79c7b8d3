"""Every setting of Argo CD and Flux that Yeke follows, as a declaration over one small repo."""

import yaml

from tests.support.charts import packed

HERE = "REPO-ADDRESS"  # stands for the repo's own address


def config_map(name, **data):
    return yaml.safe_dump({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})


def patch(name, kind="Deployment", **spec):
    return yaml.safe_dump({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})


WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {tier: front}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: web, image: "shop/web:1"}
        - {name: proxy, image: "shop/proxy:1"}
      volumes:
        - {name: settings, configMap: {name: settings}}
"""
BUILT = """\
namePrefix: own-
namespace: own
resources: [web.yaml]
commonAnnotations: {team: own, floor: one}
images:
  - {name: shop/web, newName: mirror/web, newTag: "2"}
  - {name: shop/proxy, newName: mirror/proxy, newTag: "2"}
replicas: [{name: web, count: 3}]
patches:
  - {target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/minReadySeconds", "value": 1}]'}
configMapGenerator: [{name: settings, literals: [colour=blue]}]
"""
# It prints all that a chart can know, so any difference in the values or the release shows.
ECHO = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  namespace: {{ .Release.Namespace }}
  values: {{ toJson .Values | quote }}
  version: {{ .Capabilities.KubeVersion.Version }}
  routes: {{ .Capabilities.APIVersions.Has "example.com/v1/Route" | quote }}
  deployments: {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" | quote }}
"""
CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.example.com}
"""
CHART = {
    "Chart.yaml": "apiVersion: v2\nname: echo\nversion: 1.0.0\n",
    "values.yaml": "size: 1\nlevel: info\nlimits: {cpu: 1, memory: 1Gi}\nhosts: [a, b]\n",
    "templates/echo.yaml": ECHO,
}
VARIABLES = {
    "plain": "${REGION}",
    "bare": "$REGION",
    "unknown": "<${NOBODY}>",
    "escaped": "$${REGION}",
    "dollars": "pa$$word",
    "defaults": "${NOBODY:=a} ${NOBODY:-b} ${NOBODY=c} ${REGION:=d} ${EMPTY:=e} ${NOBODY:=${REGION}}",
    "cases": "${REGION^^} ${REGION^} ${LOUD,,} ${LOUD,}",
    "parts": "${REGION:3} ${REGION:0:2} n${#REGION}",
    "replaced": "${REGION/-/_} ${REGION//-/_} ${REGION/#eu/us} ${REGION/%1/2}",
    "trimmed": "${REGION#*-} ${REGION##*-}x ${REGION%-*} ${REGION%%-*}",
}


def under(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def overridden(name, settings):
    return {f".argocd-source{name}.yaml": yaml.safe_dump(settings)}


def inflating(**entry):
    charts = [{"name": "echo", "releaseName": "inner", **entry}]
    kustomization = yaml.safe_dump({"namespace": "own", "helmCharts": charts})
    own = {"kustomization.yaml": kustomization, "a.yaml": "size: 2\nlevel: a\n", "b.yaml": "level: b\n"}
    return own | under("charts/echo", CHART)


def repo_files():
    plain = {
        "a.yaml": config_map("a") + "---\n" + config_map("a2"),
        "b.yml": config_map("b"),
        "c.json": '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}',
        "notes.txt": config_map("text"),
        "deep/d.yaml": config_map("d"),
        "deep/deeper/e.yaml": config_map("e"),
    }
    oddities = {
        "list.yaml": yaml.safe_dump(
            {"apiVersion": "v1", "kind": "List", "items": [yaml.safe_load(config_map("item"))]}
        ),
        "skipped.yaml": "# +argocd:skip-file-rendering\n" + config_map("skipped"),
        "values.yaml": "size: 1\n",
        "empty.yaml": "",
        ".hidden.yaml": config_map("hidden"),
    }
    values = {"one.yaml": "size: 2\nlimits: {cpu: 2}\n", "two.yaml": "size: 3\nlimits: {memory: null}\nhosts: [c]\n"}
    built = {"kustomization.yaml": BUILT, "web.yaml": WEB}
    umbrella = "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{name: echo, version: 1.0.0}]\n"
    component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [extra.yaml]\n"
    parameter = {"helm": {"parameters": [{"name": "level", "value": "folder"}], "releaseName": "folder"}}
    return {
        **under("plain", plain),
        **under("oddities", oddities),
        **under("chart", CHART | values | {"crds/route.yaml": CRD, "note.txt": "a, b\nc\n"}),
        **under("strict", CHART | {"values.schema.json": '{"required": ["missing"]}'}),
        **under("umbrella", {"Chart.yaml": umbrella, "charts/echo-1.0.0.tgz": packed(under("echo", CHART))}),
        "umbrella/values.yaml": "echo: {limits: {memory: null}}\nglobal: {site: north}\n",
        **under("common", {"10-shop.yaml": "size: 10\n", "20-more.yaml": "size: 20\n", "shop.yaml": "level: shop\n"}),
        **under("built", built),
        **under("bare", {"kustomization.yaml": "resources: [web.yaml]\n", "web.yaml": WEB}),
        **under("component", {"kustomization.yaml": component, "extra.yaml": config_map("extra")}),
        **under("chart-overridden", CHART | overridden("", parameter)),
        **under("chart-overridden", overridden("-own-override", {"helm": {"releaseName": "own"}})),
        **under("built-overridden", built | overridden("", {"kustomize": {"images": ["shop/web:9"]}})),
        **under("inflated", inflating(valuesFile="a.yaml", valuesInline={"size": 4})),
        **under("inflated-merged", inflating(valuesFile="a.yaml", valuesInline={"size": 4}, valuesMerge="merge")),
        **under("inflated-replaced", inflating(valuesFile="a.yaml", valuesInline={"size": 4}, valuesMerge="replace")),
        **under("inflated-more", inflating(valuesInline={"level": "c"}, additionalValuesFiles=["b.yaml"])),
        **under("inflated-version", inflating(kubeVersion="1.28.2", apiVersions=["example.com/v1/Route"])),
        **under("mixed", plain | under("built", built | {"unlisted.yaml": config_map("unlisted")})),
        **under("ignoring", plain | {".sourceignore": "deep/*\n!deep/d.yaml\nb.yml\n", ".sops.yaml": "rules: []\n"}),
        "variables/texts.yaml": config_map("texts-${REGION}", **VARIABLES),
        "variables/web.yaml": WEB.replace("replicas: 2", "replicas: ${SIZE}"),
        "variables/off.yaml": config_map("kept", text="${REGION}").replace(
            "  name:", "  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}\n  name:"
        ),
        "sites/North_1/config.yaml": "site: {name: north, size: 2, open: true}\n",
        "sites/south/config.yaml": "site: {name: south, size: 3, open: false}\n",
        "sites/.hidden/readme.txt": "",
        "sites/many.json": '[{"site": {"name": "east"}}, {"site": {"name": "west"}}]',
    }


def chart(path="chart", **helm):
    return {"path": path, "helm": helm}


def built(path="built", **kustomize):
    return {"path": path, "kustomize": kustomize}


def parameters(*pairs, **more):
    return [{"name": name, "value": value, **more} for name, value in pairs]


DIGEST = "sha256:" + "ab" * 32
PATCHES = [
    {"patch": patch("web", minReadySeconds=5)},
    {"target": {"kind": "Deployment"}, "patch": "- {op: add, path: /spec/paused, value: true}"},
]

# By name: an Application's source, or the list of its sources.
APPLICATIONS = {
    "folder": {"path": "plain"},
    "oddities": {"path": "oddities"},
    "recurse": {"path": "plain", "directory": {"recurse": True}},
    "include": {"path": "plain", "directory": {"recurse": True, "include": "{*.yml,deep/*}"}},
    "exclude": {"path": "plain", "directory": {"recurse": True, "exclude": "*/e.yaml"}},
    "chart": {"path": "chart"},
    "release": chart(releaseName="other", namespace="elsewhere"),
    "values-files": chart(valueFiles=["one.yaml", "two.yaml", "../common/shop.yaml"]),
    "own-values-last": chart(valueFiles=["one.yaml", "values.yaml"]),
    "values-from-the-top": chart(valueFiles=["/common/$ARGOCD_APP_NAMESPACE.yaml"]),
    "values-pattern": chart(valueFiles=["../common/*0-*.yaml"]),
    "values-missing": chart(valueFiles=["one.yaml", "none.yaml"], ignoreMissingValueFiles=True),
    "values-text": chart(valueFiles=["one.yaml"], values="size: 5\nlimits: {cpu: null}\n"),
    "values-object": chart(values="level: lost\n", valuesObject={"size": 6, "big": 12345678901, "on": "yes"}),
    "parameters": chart(
        valuesObject={"size": 6},
        parameters=parameters(("size", "7"), ("open", "true"), ("hosts[0]", "z"), (r"dotted\.key", "1.10")),
    ),
    "parameter-texts": chart(
        parameters=parameters(("commas", "a,b"), ("list", "{a,b}"), ("level", "null"), ("empty", ""), ("zero", "007"))
    ),
    "parameter-strings": chart(parameters=parameters(("size", "7"), ("open", "true"), forceString=True)),
    "parameter-variables": chart(
        parameters=parameters(("app", "$ARGOCD_APP_NAME in ${ARGOCD_APP_SOURCE_PATH}"), ("price", "$$5 $NOBODY"))
    ),
    "file-parameters": chart(fileParameters=[{"name": "note", "path": "note.txt"}]),
    "skip-crds": chart(skipCrds=True),
    "skip-schema": chart("strict", skipSchemaValidation=True),
    "capabilities": chart(kubeVersion="1.29.3", apiVersions=["example.com/v1/Route"]),
    "packed-subchart": {"path": "umbrella"},
    "folder-override": chart("chart-overridden", parameters=parameters(("size", "7"))),
    "own-override": {"path": "chart-overridden"},
    "referred-values": [chart(valueFiles=["$values/common/shop.yaml"]), {"ref": "values"}],
    "two-sources": [{"path": "plain"}, {"path": "bare"}],
    "kustomization": {"path": "built"},
    "names": built(namePrefix="a-", nameSuffix="-z", namespace="elsewhere"),
    "image-tag": built(images=["shop/web:3"]),
    "image-name": built(images=["shop/web=other/web", "shop/proxy=other/proxy:4"]),
    "image-digest": built(images=[f"shop/web@{DIGEST}", f"shop/proxy=other/proxy:4@{DIGEST}"]),
    "image-kept-parts": built(images=["shop/web=*:3", "shop/proxy=other/proxy:*"]),
    "image-renamed": built(images=["mirror/web:5"]),
    "image-port": built("bare", images=["shop/web=localhost:5000/web"]),
    "replicas": built(replicas=[{"name": "web", "count": "4"}]),
    "patches": built(patches=PATCHES),
    "components": built(components=["../component", "../none"], ignoreMissingComponents=True),
    "labels": built(commonLabels={"app-name": "$ARGOCD_APP_NAME"}),
    "labels-without-selector": built(commonLabels={"site": "north"}, labelWithoutSelector=True),
    "labels-in-templates": built(commonLabels={"a": "b"}, labelWithoutSelector=True, labelIncludeTemplates=True),
    "annotations": built(commonAnnotations={"team": "$ARGOCD_APP_NAME"}, forceCommonAnnotations=True),
    "annotation-variables": built(commonAnnotations={"app": "$ARGOCD_APP_NAME"}, commonAnnotationsEnvsubst=True),
    "kustomize-override": built("built-overridden", images=["shop/proxy:8"], nameSuffix="-z"),
    "inflated": {"path": "inflated"},
    **{f"inflated-{how}": {"path": f"inflated-{how}"} for how in ("merged", "replaced", "more", "version")},
    "inflated-capabilities": built("inflated", kubeVersion="1.29.3", apiVersions=["example.com/v1/Route"]),
    "inflated-both": built("inflated-version", kubeVersion="1.29.3", apiVersions=["other.com/v1"]),
    "inflated-namespace": built("inflated", namespace="elsewhere"),
}


def listed(*elements, **more):
    return {"list": {"elements": list(elements), **more}}


def git(**settings):
    return {"git": {"repoURL": HERE, "revision": "main", **settings}}


def older(generator, name, *texts, **spec):
    """An ApplicationSet's spec. Each text is a template, whose result shows in the Applications."""
    info = [{"name": str(number), "value": text} for number, text in enumerate(texts)]
    destination = {"server": "https://kubernetes.default.svc", "namespace": "shop"}
    own = {"project": "default", "source": {"repoURL": HERE, "path": "plain"}, "destination": destination, "info": info}
    return {"generators": [generator], "template": {"metadata": {"name": name}, "spec": own}, **spec}


def go(generator, name, *texts, **spec):
    return older(generator, name, *texts, goTemplate=True, **spec)


SIZES = listed({"name": "small", "size": "1"}, {"name": "large", "size": "9"})
FOLDERS = [{"path": "sites/*"}]
CONFIGS = [{"path": "sites/*/config.yaml"}, {"path": "sites/many.json"}]
SMALL = {"matchExpressions": [{"key": "size", "operator": "NotIn", "values": ["9"]}]}

# By name: an ApplicationSet's spec.
APPLICATION_SETS = {
    "list": older(SIZES, "list-{{name}}", "{{ size }}", "{{unknown}}"),
    "list-values": older(listed({"name": "a", "values": {"size": "1"}}), "values-{{name}}", "{{values.size}}"),
    "functions": go(
        listed({"name": "Big_Shop 1", "hosts": ["a", "b"], "size": 3}),
        "functions",
        "{{ .name | normalize }} {{ slugify .name }} {{ .name | upper }}",
        '{{ join "," .hosts }} {{ .size }} {{ .none | default "x" }} {{ toJson .hosts }}',
        "{{ toYaml .hosts }}",
    ),
    "selector": older(SIZES | {"selector": SMALL}, "selector-{{name}}"),
    "folders": older(
        git(directories=FOLDERS, values={"at": "in {{path}}"}),
        "folders-{{path.basenameNormalized}}",
        "{{path}} {{path.basename}} {{path[0]}} {{values.at}}",
    ),
    "folders-go": go(
        git(directories=[*FOLDERS, {"path": "sites/south", "exclude": True}], pathParamPrefix="own"),
        "folders-go-{{ .own.path.basenameNormalized }}",
        "{{ toJson .own }}",
    ),
    "files": older(
        git(files=CONFIGS),
        "files-{{site.name}}",
        "{{site.size}} {{site.open}} {{path}} {{path.filename}} {{path.filenameNormalized}} {{path.basename}}",
    ),
    "files-go": go(git(files=CONFIGS), "files-go-{{ .site.name }}", "{{ toJson . }}"),
    "files-greedy": go(git(files=[{"path": "sites/*.yaml"}]), "greedy-{{ .site.name }}"),
    "clusters": go(
        {"clusters": {"values": {"at": "{{ .name }}"}}},
        "clusters-{{ .nameNormalized }}",
        "{{ .server }} {{ .values.at }}",
    ),
    "matrix": go(
        {"matrix": {"generators": [git(directories=FOLDERS), SIZES]}},
        "matrix-{{ .path.basenameNormalized }}-{{ .name }}",
        "{{ .size }}",
    ),
    "matrix-dependent": go(
        {"matrix": {"generators": [listed({"at": "south"}), git(files=[{"path": "sites/{{ .at }}/config.yaml"}])]}},
        "dependent-{{ .site.name }}",
    ),
    "matrix-computed": go(
        {"matrix": {"generators": [listed({"all": [{"n": "a"}]}), listed(elementsYaml="{{ .all | toJson }}")]}},
        "computed-{{ .n }}",
    ),
    "merge": older(
        {
            "merge": {
                "mergeKeys": ["name"],
                "generators": [SIZES, listed({"name": "small", "size": "2"}, {"name": "x"})],
            }
        },
        "merge-{{name}}",
        "{{size}}",
    ),
    "template-patch": go(
        SIZES,
        "patched-{{ .name }}",
        templatePatch='spec:\n  source:\n    path: {{ if eq .size "1" }}bare{{ else }}built{{ end }}\n',
    ),
    "own-template": older(
        listed(
            {"name": "a"},
            template={"metadata": {}, "spec": {"project": "", "destination": {"namespace": "own-{{name}}"}}},
        ),
        "own-template-{{name}}",
    ),
}

SUBSTITUTE = {"substitute": {"REGION": "eu-west-1", "LOUD": "YES-NO", "SIZE": "4", "EMPTY": ""}}

# By name: a Flux Kustomization's spec.
KUSTOMIZATIONS = {
    "kustomization": {"path": "./built"},
    "generated": {"path": "mixed"},
    "sourceignore": {"path": "ignoring"},
    "names": {"path": "built", "targetNamespace": "elsewhere", "namePrefix": "a-", "nameSuffix": "-z"},
    "names-generated": {"path": "mixed", "targetNamespace": "elsewhere", "namePrefix": "a-"},
    "patches": {"path": "built", "patches": PATCHES},
    "image-tag": {"path": "built", "images": [{"name": "shop/web", "newTag": "3"}]},
    "image-name": {"path": "built", "images": [{"name": "shop/web", "newName": "other/web"}]},
    "image-digest": {"path": "built", "images": [{"name": "shop/proxy", "digest": DIGEST}]},
    "components": {"path": "built", "components": ["../component", "../none"], "ignoreMissingComponents": True},
    "common-metadata": {"path": "built", "commonMetadata": {"labels": {"tier": "x"}, "annotations": {"team": "y"}}},
    "variables": {"path": "variables", "postBuild": SUBSTITUTE},
    "no-variables": {"path": "variables", "postBuild": {"substitute": {}}},
}

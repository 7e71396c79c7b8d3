import pytest

from tests.engine.helm.guesses.cases import assert_written
from tests.support.charts import container, deployment

DIGEST = "sha256:" + "ab" * 32
OTHER_DIGEST = "sha256:" + "cd" * 32
WITH_DIGEST = '"{{ .Values.image.repo }}:{{ .Values.image.tag }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"'
BY_HELPER = """
{{- define "image" -}}
{{- $registry := default .root.registry ((.global).imageRegistry) -}}
{{- $separator := ":" -}}
{{- $end := .root.tag | toString -}}
{{- if .root.digest }}{{- $separator = "@" -}}{{- $end = .root.digest -}}{{- end -}}
{{- printf "%s/%s%s%s" $registry .root.repository $separator $end -}}
{{- end -}}
""" + deployment(image='{{ include "image" (dict "root" .Values.image "global" .Values.global) }}')
SPLIT = "global:\n  imageRegistry: ''\nimage:\n  registry: a.example\n  repository: shop/web\n  tag: v1\n  digest: ''\n"


CASES = {
    "a new digest goes to the digest": (
        deployment(image=WITH_DIGEST),
        "image:\n  repo: web\n  tag: v1\n  digest: ''\n",
        container(image=f"web:v1@{DIGEST}"),
        f"image:\n  repo: web\n  tag: v1\n  digest: '{DIGEST}'\n",
    ),
    "a new tag drops the digest": (
        deployment(image=WITH_DIGEST),
        f"image:\n  repo: web\n  tag: v1\n  digest: {DIGEST}\n",
        container(image="web:v2"),
        'image:\n  repo: web\n  tag: v2\n  digest: ""\n',
    ),
    "a digest without its algorithm": (
        deployment(image="web:v1{{ if .Values.sha }}@sha256:{{ .Values.sha }}{{ end }}"),
        "sha: ''\n",
        container(image=f"web:v1@{DIGEST}"),
        f"sha: '{DIGEST[7:]}'\n",
    ),
    "a tag that holds its digest": (
        deployment(image="{{ .Values.repo }}:{{ .Values.tag }}"),
        f"repo: web\ntag: v1@{DIGEST}\n",
        container(image=f"web:v2@{OTHER_DIGEST}"),
        f"repo: web\ntag: v2@{OTHER_DIGEST}\n",
    ),
    "the image's own registry before the global one": (
        BY_HELPER,
        SPLIT,
        container(image="b.example:5000/shop/web:v2"),
        SPLIT.replace("a.example", "b.example:5000").replace("v1", "v2"),
    ),
    "a digest that takes the tag's place": (
        BY_HELPER,
        SPLIT,
        container(image=f"a.example/shop/web@{DIGEST}"),
        SPLIT.replace("digest: ''", f"digest: '{DIGEST}'"),
    ),
    "a tag behind a prefix": (
        deployment(image="web:v{{ .Values.release | default .Chart.AppVersion }}"),
        "release:\n",
        container(image="web:v2.10"),
        'release: "2.10"\n',
    ),
    "a tag that was a number": (
        deployment(image="web:{{ .Values.tag }}"),
        "tag: 1.4\n",
        container(image="web:1.10"),
        'tag: "1.10"\n',
    ),
    "a tag under a computed key": (
        deployment(image="{{ $i := get .Values.images (camelcase .Values.app) }}web:{{ $i.tag }}"),
        "app: my-web\nimages:\n  Other: {tag: v1}\n  MyWeb: {tag: v1}\n",
        container(image="web:v2"),
        "app: my-web\nimages:\n  Other: {tag: v1}\n  MyWeb: {tag: v2}\n",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_values_behind_an_image_are_found_and_written(name):
    assert_written(CASES[name])

"""Yeke renders each declaration exactly as the real Argo CD, or `flux build`, does."""

import functools
import json
import subprocess
from dataclasses import replace

import pytest
import yaml

from app import yamltext
from app.adapters.cluster import Kube
from app.adapters.folder import write_edits
from app.adapters.programs import find
from app.demo.argocd import API_VERSION, NAMESPACE
from app.engine.scope import Scope
from tests.reconcilers.features import APPLICATION_SETS, APPLICATIONS, HERE, KUSTOMIZATIONS, repo_files
from tests.support.declarations import document, entered, kustomization, surveyed
from tests.support.engine import tree_of

files = functools.cache(repo_files)


def by_yeke(declaration, scope):
    """Returns the objects of the sources that this one declaration gives."""
    found = surveyed(files() | {"clusters/prod/declaration.yaml": declaration}, scope)
    sources = [source for source in found.sources if len(source.lineage) == 2]
    assert not [found.failures[source] for source in sources if source in found.failures]
    return [declared.obj for source in sources for declared in found.render_of(source).objects]


def comparable(objects, *marks):
    """Returns them by name, without the labels and annotations by which the reconciler knows its own."""
    named = {}
    for obj in json.loads(json.dumps(list(filter(None, objects)))):
        for part in ("labels", "annotations"):
            own = {key: value for key, value in (obj["metadata"].pop(part, None) or {}).items() if key not in marks}
            obj["metadata"] |= {part: own} if own else {}
        named[obj["kind"], obj["metadata"]["name"]] = obj
    assert named
    return named


@pytest.mark.parametrize("name", KUSTOMIZATIONS)
def test_a_kustomization_renders_as_flux_builds_it(name, tmp_path):
    spec = {"targetNamespace": None} | KUSTOMIZATIONS[name]
    declaration = kustomization(**spec)
    tree = tree_of(files() | {"declaration.yaml": declaration})
    write_edits(tmp_path, {path: tree.read(path) for path in tree.blobs})
    options = [f"--path={spec['path']}", "--kustomization-file=declaration.yaml", "--dry-run"]

    built = subprocess.check_output(
        [find("flux"), "build", "kustomization", "apps", *options], cwd=tmp_path, env={"HOME": tmp_path}, text=True
    )

    marks = ("kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace")
    assert comparable(by_yeke(declaration, entered())) == comparable(yamltext.load_all(built), *marks)


@pytest.fixture(scope="module")
def repo(argocd):
    argocd.start_api()
    return argocd.gitea.create_repo(files())


@pytest.fixture(scope="module")
def scope(argocd, repo):
    capabilities = Kube.from_kubeconfig(argocd.cluster.kubeconfig).capabilities()
    return replace(entered(scope=Scope(capabilities=capabilities)), addresses=(repo.http_remote,))


@pytest.mark.long
@pytest.mark.parametrize("name", APPLICATIONS)
def test_an_application_renders_as_in_argo_cd(name, argocd, repo, scope):
    given, here = APPLICATIONS[name], {"repoURL": repo.http_remote, "targetRevision": "main"}
    if isinstance(given, list):
        sources, revisions = {"sources": [here | one for one in given]}, ["--revisions=main", "--source-positions=1"]
    else:
        sources, revisions = {"source": here | given}, ["--revision=main"]
    destination = {"server": "https://kubernetes.default.svc", "namespace": "shop"}
    spec = {"project": "default", "destination": destination, **sources}
    declaration = document(API_VERSION, "Application", name, NAMESPACE, spec=spec)
    argocd.cluster.apply(declaration, NAMESPACE)

    rendered = yamltext.load_all(argocd.command("app", "manifests", name, *revisions))

    assert comparable(by_yeke(declaration, scope)) == comparable(rendered, "argocd.argoproj.io/tracking-id")


@pytest.mark.long
@pytest.mark.parametrize("name", APPLICATION_SETS)
def test_an_application_set_gives_the_applications_that_argo_cd_generates(name, argocd, repo, scope, tmp_path):
    declaration = document(API_VERSION, "ApplicationSet", name, NAMESPACE, spec=APPLICATION_SETS[name])
    (file := tmp_path / "set.yaml").write_text(declaration := declaration.replace(HERE, repo.http_remote))

    generated = yaml.safe_load(argocd.command("appset", "generate", file, "--output=yaml"))

    def specs(applications):
        return {one["metadata"]["name"]: {k: v for k, v in one["spec"].items() if v} for one in applications}

    assert specs(by_yeke(declaration, scope)) == specs(generated if isinstance(generated, list) else [generated]) != {}

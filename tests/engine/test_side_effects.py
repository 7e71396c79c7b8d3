"""Names that kustomize rewrites: a generator's hash, and the references to an object."""

import pytest

from app.engine.proof.side_effects import renamed
from tests.engine.kustomize.repos import K, changing, config_map, deployment, single
from tests.support.engine import delete, notes, outcome, rendered, run
from tests.support.manifests import manifest

USER = deployment(more="envFrom:\n  - configMapRef: {name: web}\n")
GENERATOR = "configMapGenerator:\n  - name: web\n    literals: [level=warn]\n"
BINDING = "roleRef: {kind: Role, name: r}\nsubjects: [{kind: ServiceAccount, name: web}]\n"
ACCOUNT = {
    "account": manifest("ServiceAccount", "web", None),
    "binding": manifest("RoleBinding", "b", None, BINDING, api="rbac.authorization.k8s.io/v1"),
}


def test_only_whole_names_are_renamed_and_each_once():
    texts = ["a-1", "--from=a-1", "/etc/a-1/x", "eu-a-1", "a-12", "a-1.x", "a-2"]
    expected = ["a-2", "--from=a-2", "/etc/a-2/x", "eu-a-1", "a-12", "a-1.x", "a-3"]
    assert renamed(texts, {"a-1": "a-2", "a-2": "a-3"}) == expected


def test_a_new_hash_leaves_a_namesake_in_another_namespace_alone():
    files = {
        f"{ns}/{path}": text for ns in "ab" for path, text in single(f"namespace: {ns}\n{GENERATOR}", web=USER).items()
    }
    change = changing(
        {path: text for path, text in files.items() if path[0] == "a"}, {"data": {"level": "info"}}, kind="ConfigMap"
    )
    assert run(files | {K: "resources: [a, b]\n"}, change).files == ["a/" + K]


@pytest.mark.parametrize(
    ("files", "kind", "name"),
    [
        (single("namePrefix: eu-\n", web=USER, flags=config_map("web")), "ConfigMap", "eu-web"),
        (single("nameSuffix: -eu\n" + GENERATOR, web=USER), "ConfigMap", "web-eu"),
        (single("namespace: prod\n", **ACCOUNT), "ServiceAccount", "web"),
    ],
)
def test_a_deletion_is_written_although_references_lose_their_rewriting(files, kind, name):
    reflection = run(files, delete(rendered(files, kind, name)))
    assert outcome(reflection) == ("reflected", None)
    assert len(notes(reflection, "dangling_reference")) == 1
    assert ["fall back" in note for note in notes(reflection, "side_effect")] == [True]

import pytest

from app import yamltext
from app.engine.scope import Scope, SourceSettings
from app.engine.wording import say
from app.kube import patched
from tests.support.engine import create, fresh_tools, notes, obj, outcome, run, written
from tests.support.manifests import config, manifest


def named(words):
    kind, _, place = words.partition(" ")
    namespace, _, name = place.rpartition("/")
    return manifest(kind, name, namespace or (None if kind == "Namespace" else "shop"))


CONVENTIONS = [
    ({}, "ConfigMap texts", "texts-configmap.yaml"),
    ({"service-web.yml": "Service web"}, "ConfigMap texts", "configmap-texts.yml"),
    ({"web.ServiceAccount.yaml": "ServiceAccount web"}, "ConfigMap texts", "texts.ConfigMap.yaml"),
    ({"web-service-account.yaml": "ServiceAccount web"}, "ConfigMap texts", "texts-config-map.yaml"),
    ({"01-web-dep.yaml": "Deployment web", "02-web-svc.yaml": "Service web"}, "ConfigMap web", "03-web-cm.yaml"),
    ({"web-svc.yaml": "Service web", "a-pod.yaml": "Pod a", "b-pod.yaml": "Pod b"}, "Service a", "a-svc.yaml"),
    ({"pods/a.yaml": "Pod a", "services/a.yaml": "Service a"}, "ConfigMap a", "configmaps/a.yaml"),
    ({"pods/a.yaml": "Pod a", "services/b.yaml": "Service b"}, "Service a", "services/a.yaml"),
    ({"run/a.yaml": "Pod a", "net/b.yaml": "Service b", "net/c.yaml": "Service c"}, "Service a", "net/a.yaml"),
    ({"api/pod.yaml": "Pod api", "web/pod.yaml": "Pod web"}, "ConfigMap web-flags", "web/configmap.yaml"),
    ({"api/pod.yaml": "Pod api", "web/pod.yaml": "Pod web"}, "Pod mail", "mail/pod.yaml"),
    ({"api/pod.yaml": "Pod api", "web/pod.yaml": "Pod web"}, "Pod web-b", "web/web-b-pod.yaml"),
    ({"east/a.yaml": "Pod east/a", "west/a.yaml": "Pod west/a"}, "Pod west/b", "west/b.yaml"),
    ({"east/a.yaml": "Pod east/a", "west/a.yaml": "Pod west/a"}, "Pod north/a", "north/a.yaml"),
    (
        {"east/namespace.yaml": "Namespace east", "west/namespace.yaml": "Namespace west"},
        "Namespace up",
        "up/namespace.yaml",
    ),
    ({"stuff.yaml": "Pod a"}, "Role system:view", "system-view-role.yaml"),
    ({"a.yaml": "Pod a"}, "Pod kustomization", "kustomization-pod.yaml"),
]


@pytest.mark.parametrize(("files", "new", "path"), CONVENTIONS)
def test_a_new_file_follows_the_convention(files, new, path):
    reflection = run({file: named(words) for file, words in files.items()}, create(obj(named(new))))
    assert (outcome(reflection), written(reflection)) == (("reflected", None), {path: named(new)})


def test_a_name_cannot_lead_out_of_the_folder():
    assert run({"in/a.yaml": named("Pod a")}, create(obj(manifest("Role", "../../up")))).files == ["in/-.-..-up.yaml"]


def test_a_new_file_follows_its_neighbours_style():
    styled = ("---\n" + config().replace("  ", "    ")).replace("\n", "\r\n")
    reflection = run({"flags.yaml": styled.encode()}, create(obj(config("texts"))))
    assert written(reflection) == {"texts.yaml": styled.replace("flags", "texts")}


def test_an_object_joins_its_apps_file_where_files_hold_several():
    both = f"{named('Pod web')}---\n{named('Service web')}"
    assert written(run({"web.yaml": both}, create(obj(config("web"))))) == {"web.yaml": f"{both}---\n{config('web')}"}


def test_two_new_objects_never_share_a_new_name():
    reflection = run({"pod.yaml": named("Pod a")}, create(obj(config("x"))), create(obj(config("z"))))
    assert reflection.files == ["configmap.yaml", "z-configmap.yaml"]


def test_an_object_copied_from_a_cluster_loses_what_the_server_added():
    typed = manifest("Service", "web", body="spec:\n  ports:\n  - port: 80\n")
    spec = {"clusterIP": "10.0.0.9", "sessionAffinity": "None", "ports": [{"port": 80, "protocol": "TCP"}]}
    served = patched(obj(typed), {"metadata": {"uid": "1", "resourceVersion": "7"}, "spec": spec, "status": {}})
    assert obj(written(run({}, create(served)))["web-service.yaml"]) == obj(typed)


@pytest.mark.parametrize(
    ("kind", "typed", "added"),
    [
        ("Namespace", "", "metadata: {labels: {kubernetes.io/metadata.name: a}}\nspec: {finalizers: [kubernetes]}"),
        (
            "PersistentVolumeClaim",
            "spec: {storageClassName: fast}",
            "metadata:\n  finalizers: [kubernetes.io/pvc-protection]\n"
            "  annotations: {pv.kubernetes.io/bound-by-controller: 'yes'}\nspec: {volumeName: pvc-1}",
        ),
        ("PersistentVolumeClaim", "spec: {volumeName: chosen}", "status: {phase: Bound}"),
        (
            "Job",
            "spec: {template: {metadata: {labels: {app: a}}}}",
            "spec: {selector: {matchLabels: {controller-uid: u}}, template: {metadata: {labels: {controller-uid: u}}}}",
        ),
    ],
)
def test_it_also_loses_what_ties_it_to_that_cluster(kind, typed, added):
    wanted = obj(manifest(kind, "a", None, typed))
    served = patched(patched(wanted, yamltext.load_all(added)[0]), {"metadata": {"uid": "u"}})
    (content,) = written(run({}, create(served))).values()
    assert obj(content) == wanted


def test_an_object_that_is_already_declared_is_updated():
    reflection = run({"a.yaml": config(namespace=None)}, create(obj(config(namespace="default", theme="dark"))))
    assert written(reflection) == {"a.yaml": config(namespace=None, theme="dark")}
    assert notes(reflection, "conflicting_declaration")
    assert outcome(run({"a.yaml": config()}, create(obj(config())))) == ("reflected", "already_in_repo")


def test_nothing_is_added_to_an_excluded_folder():
    files = {f"{site}/a.yaml": named(f"Pod {site}/a") for site in ("east", "west", "north")}
    scope = Scope(sources=(SourceSettings("north", exclude=True),))
    assert outcome(run(files, create(obj(named("Pod north/b"))), scope=scope)) == ("no_counterpart", "no_place")


@pytest.mark.parametrize(("answer", "folder"), [("two/b.yaml", "two"), ("../x.yaml", "one"), (None, "one")])
def test_the_adviser_chooses_only_among_equally_near_files(answer, folder):
    asked = []
    tools = fresh_tools(adviser=lambda *question: asked.append(question) or answer)
    reflection = run({"one/a.yaml": named("Pod a"), "two/b.yaml": named("Pod b")}, create(obj(config())), using=tools)
    assert reflection.files == [f"{folder}/flags.yaml"]
    assert asked == [("new_object", ("", "ConfigMap", "shop", "flags"), ["one/a.yaml", "two/b.yaml"])]
    assert ("model" in say(reflection.rows[0].inputs[0])) == (folder == "two")


@pytest.mark.parametrize("kustomized", [False, True])
def test_namespaces_are_kept_together_and_apart_from_what_is_in_them(kustomized):
    namespaces = "---\n".join(yamltext.dump(obj(named(f"Namespace {name}"))) for name in ("shop", "blog"))
    files = {"platform/namespaces.yaml": namespaces, "apps/web.yaml": named("Pod web")}
    if kustomized:
        files |= {
            f"{path.partition('/')[0]}/kustomization.yaml": f"resources: [{path.partition('/')[2]}]\n" for path in files
        }

    inside, another = (
        written(run(files, create(obj(named(new))))) for new in ("ConfigMap shop-texts", "Namespace wiki")
    )

    assert {path.partition("/")[0] for path in inside} == {"apps"}
    assert another == {"platform/namespaces.yaml": f"{namespaces}---\n{yamltext.dump(obj(named('Namespace wiki')))}"}

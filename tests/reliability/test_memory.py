from concurrent.futures import ThreadPoolExecutor

import pytest

from app.demo.demo import Demo
from app.demo.network import free_port
from app.demo.portal import Portal
from tests.bench.memory import resident_mb
from tests.support.demo import eventually
from tests.support.sandbox import ThriftyGitea
from tests.support.shop import SETTINGS

CLIENTS = 10


def operate(portal, cluster, namespace, turns):
    def client(number):
        api = portal.api("admin")
        target = {
            "verb": "update",
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "namespace": namespace,
            "name": f"c{number}",
        }
        for turn in turns:
            change = target | {"patch": {"data": {"colour": f"shade-{turn}"}}}
            path = f"/operations/{api.call('POST', '/operations', {'cluster': cluster, 'changes': [change]})['id']}"
            api.call("POST", f"{path}/approve", {"digest": wait_for(api, path, "planned")["digest"]})
            assert wait_for(api, path, "done")["reflection"]["state"] == "reflected"

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))


def wait_for(api, path, status):
    return eventually(lambda: (found := api.call("GET", path))["status"] == status and found, timeout=120, pause=0.25)


@pytest.mark.long
def test_memory_after_1000_operations_is_within_a_fifth_of_that_after_100(kube_server, namespace, tmp_path):
    files = {f"apps/c{number}.yaml": SETTINGS.replace("settings", f"c{number}") for number in range(CLIENTS)}
    kube_server.apply("---\n".join(files.values()), namespace)
    with ThriftyGitea(tmp_path / "gitea") as gitea, Portal(tmp_path / "portal", free_port()) as portal:
        demo = Demo(kube_server, gitea, portal)
        repo = demo.register_repo(gitea.create_repo(files), "apps")
        cluster = demo.register_cluster("busy", repo=repo, namespaces=[namespace])
        operate(portal, cluster, namespace, range(10))
        early = sum(resident_mb(portal.process.pid))
        operate(portal, cluster, namespace, range(10, 100))
        late = sum(resident_mb(portal.process.pid))
    print(f"FIGURE {early:.0f} MB after 100 operations, {late:.0f} MB after 1,000")
    assert late < 1.2 * early

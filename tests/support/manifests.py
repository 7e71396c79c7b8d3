"""Small manifests, as text, for the engine's tests."""

from tests.support.engine import text

WEB = text("""
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      namespace: shop
    spec:
      replicas: 2 # for now
      template:
        spec:
          containers:
            - name: web
              image: example.com/web:1
              args: [--a=1, --b=2]
              env:
                - name: LEVEL
                  value: info
                - name: REGION
                  value: east
              resources:
                limits:
                  cpu: 0.5
""")


def manifest(kind, name, namespace="shop", body="", api="v1"):
    place = f"  namespace: {namespace}\n" if namespace else ""
    return f"apiVersion: {api}\nkind: {kind}\nmetadata:\n  name: {name}\n{place}{text(body)}"


def config(name="flags", namespace="shop", theme="light"):
    return manifest("ConfigMap", name, namespace, f"data:\n  theme: {theme}\n")


def in_container(name="web", **fields):
    """A strategic patch for one container of a workload."""
    return {"spec": {"template": {"spec": {"containers": [{"name": name, **fields}]}}}}

import pytest

from tests.support.demo import eventually

QUEUES = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.drift.example.com}
spec:
  group: drift.example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                durable: {type: boolean, default: true}
                consumers:
                  type: array
                  items:
                    type: object
                    properties: {topic: {type: string}, batch: {type: integer, default: 10}}
"""


@pytest.fixture(scope="session")
def queues(kube_server):
    """A custom kind with defaults."""
    kube_server.apply(QUEUES)
    eventually(lambda: kube_server.api.get("/apis/drift.example.com/v1").ok)

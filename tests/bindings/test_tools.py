import base64
import json

from app.bindings.models import Binding
from app.bindings.tools import tools_for
from app.engine.scope import RemoteChart
from app.kube import Identity
from tests.support.endpoint import endpoint


def test_there_is_an_adviser_only_once_a_model_is_set(portal):
    assert tools_for(Binding(credentials={})).adviser is None

    with endpoint(lambda _: (200, json.dumps({"choices": [{"message": {"content": "a.yaml"}}]}))) as server:
        portal.configure(model_url=server.url, model_name="small")
        answer = tools_for(Binding(credentials={})).adviser("new_object", Identity("", "Pod", "a", "b"), ["a.yaml"])

    assert (answer, json.loads(server.requests[0].body)["model"]) == ("a.yaml", "small")


def test_charts_are_fetched_with_the_bindings_credential(portal):
    index = json.dumps({"entries": {"shop": [{"version": "1.0.0", "urls": ["shop.tgz"]}]}})
    with endpoint(lambda request: (200, index if "index" in request.path else "archive")) as server:
        binding = Binding(credentials={server.url: {"username": "reader", "password": "word"}})

        assert tools_for(binding).fetch_chart(RemoteChart(server.url, "shop", "1.0.0")) == b"archive"

    assert server.requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'reader:word').decode()}"

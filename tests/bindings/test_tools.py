import json

from app.bindings.models import Binding
from app.bindings.tools import tools_for
from app.kube import Identity
from app.repos.models import Repo
from tests.support.endpoint import endpoint


def test_there_is_an_adviser_only_once_a_model_is_set(portal):
    assert tools_for(Binding(repo=Repo())).adviser is None

    with endpoint(lambda _: (200, json.dumps({"choices": [{"message": {"content": "a.yaml"}}]}))) as server:
        portal.configure(model_url=server.url, model_name="small")
        answer = tools_for(Binding(repo=Repo())).adviser("new_object", Identity("", "Pod", "a", "b"), ["a.yaml"])

    assert (answer, json.loads(server.requests[0].body)["model"]) == ("a.yaml", "small")

import re
from collections import Counter

import pytest
from openapi_schema_validator import OAS31Validator
from openapi_spec_validator import validate

from app.platform.inputs import Input
from app.web.api import Reply


@pytest.fixture
def document(portal):
    return portal.pages().get("/api/v1/openapi.json").json


def check(document, part, value):
    schema = part["content"]["application/json"]["schema"]
    OAS31Validator(schema | {"components": document["components"]}).validate(value)


def test_the_document_is_valid(document):
    validate(document)


def test_every_api_route_is_described(portal, document):
    routes = {
        (method.lower(), re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule))
        for rule in portal.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }

    assert {(method, f"/api/v1{path}") for path, item in document["paths"].items() for method in item} == routes


def test_a_route_states_its_role_parameters_and_reply(document):
    export = document["paths"]["/audit/export"]["get"]

    assert "`support`" in export["description"]
    assert {"format", "operation"} < {parameter["name"] for parameter in export["parameters"]}
    assert "text/csv" in export["responses"]["200"]["content"]
    assert document["paths"]["/tokens/{token_id}"]["delete"]["responses"]["204"] == {"description": "No Content"}


def test_a_real_request_and_its_reply_fit_their_schemas(shop, document):
    described = document["paths"]["/operations"]["post"]
    body = {"cluster": shop.cluster, "changes": [shop.scale(3)]}

    check(document, described["requestBody"], body)
    check(document, described["responses"]["201"], shop.api.post("/operations", json=body).json)


def test_no_two_models_share_a_name(portal):
    """The document names each schema after its class, so one would take the other's place."""
    models, names = [Input, Reply], Counter()
    for model in models:
        models += [each for each in model.__subclasses__() if each not in models and each.__module__.startswith("app.")]
        names[model.__name__] += 1

    assert [name for name, count in names.items() if count > 1] == []

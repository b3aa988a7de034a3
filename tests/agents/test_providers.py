"""Each provider through the SDK's own client for it, against a server on loopback."""

import os
import socket
from decimal import Decimal

import google.auth
import pytest
from google.auth.credentials import Credentials

from reviews.agents.programs.gateway import Gateway
from reviews.agents.service.client import ask
from reviews.agents.service.request import Request
from reviews.agents.session import GENERATOR_MODEL
from reviews.agents.spending import Tokens, price
from reviews.errors import Problem
from tests.support.agents import session_for
from tests.support.model import KEY, Reply
from tests.support.services import Service

ANTHROPICS_KEY = "the-key-for-anthropic"
BEDROCK = f"bedrock:us.anthropic.{GENERATOR_MODEL}"
VERTEX = f"vertex:{GENERATOR_MODEL}"
HELLO = [{"role": "user", "content": "Hello"}]


class StaticToken(Credentials):
    def refresh(self, request):
        self.token = KEY


@pytest.fixture
def service(monkeypatch, tmp_path):
    """With no credentials for any cloud, and nowhere to look for them."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "CLOUD_ML_", "ANTHROPIC_", "HARNESSWEB_KEY_")):
            monkeypatch.delenv(name)
    resolve = socket.getaddrinfo

    def only_loopback(host, *args, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A library tried to reach {host}")
        return resolve(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    with Service() as server:
        env = server.env | {
            "HOME": str(tmp_path),
            "AWS_EC2_METADATA_DISABLED": "true",
            "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "missing.json"),
            "ANTHROPIC_API_KEY": ANTHROPICS_KEY,
            "ANTHROPIC_BEDROCK_BASE_URL": server.url,
            "ANTHROPIC_VERTEX_BASE_URL": f"{server.url}/v1",
            "HARNESSWEB_SERVERS": f"local={server.url}/mine",
        }
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.rejections == []


@pytest.fixture
def signed_in(service, monkeypatch):
    env = {"AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": "made-up"}
    env |= {"CLOUD_ML_REGION": "global", "ANTHROPIC_VERTEX_PROJECT_ID": "shop"}
    for name, value in (env | {"HARNESSWEB_KEY_LOCAL": KEY}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(google.auth, "default", lambda scopes: (StaticToken(), "shop"))
    service.generator.will(Reply("Hi", [("look", {"at": "this"})]))
    return service


def greet(session):
    return ask(session, Request("Be brief.", [], HELLO))


@pytest.mark.parametrize(
    ("model", "path"),
    [
        (BEDROCK, f"/model/us.anthropic.{GENERATOR_MODEL}/invoke-with-response-stream"),
        (
            VERTEX,
            "/v1/projects/shop/locations/global/publishers/anthropic/models/"
            f"{GENERATOR_MODEL}:streamRawPredict",
        ),
        ("local:small:8b", "/mine/v1/messages"),
    ],
)
def test_a_call_reaches_its_provider_with_that_providers_credentials(signed_in, model, path):
    session = session_for(model)
    _, text, call = greet(session).content
    assert (text.text, call.input) == ("Hi", {"at": "this"})
    ((reached, headers, body),) = signed_in.calls
    assert reached == path
    assert KEY in headers
    assert ANTHROPICS_KEY not in headers
    assert "cache_control" in str(body)
    assert session.meter.calls == [price(model, Tokens(100, 200, 700, 50)).dollars]


@pytest.mark.parametrize("model", [BEDROCK, VERTEX, "local:small"])
def test_a_preset_can_use_every_provider(signed_in, model):
    answer = Gateway(session_for(model)).answer({"max_tokens": 100, "messages": HELLO})
    assert '"text": "Hi"' in answer.text


@pytest.mark.parametrize("header", ["X-Api-Key: ", "authorization: Bearer ", " X-Proxy : "])
def test_nothing_meant_for_anthropic_goes_to_a_named_server(signed_in, monkeypatch, header):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", ANTHROPICS_KEY)
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", header + ANTHROPICS_KEY)
    greet(session_for("local:small"))
    assert ANTHROPICS_KEY not in str(signed_in.calls)


def test_a_server_with_no_key_of_its_own_is_not_given_anthropics(service):
    with pytest.raises(Problem, match="refused the API key for local:small"):
        greet(session_for("local:small"))
    assert ANTHROPICS_KEY not in str(service.calls)


@pytest.mark.parametrize(
    ("model", "env", "words"),
    [
        (BEDROCK, {}, "No AWS region"),
        # Another region, since the SDK remembers the credentials that it found for each.
        (BEDROCK, {"AWS_REGION": "eu-west-1"}, "Could not resolve AWS credentials"),
        (BEDROCK, {"AWS_PROFILE": "gone"}, "gone"),
        (VERTEX, {}, "CLOUD_ML_REGION"),
        (VERTEX, {"CLOUD_ML_REGION": "global"}, "project_id|missing.json"),
        (VERTEX, {"CLOUD_ML_REGION": "us", "ANTHROPIC_VERTEX_PROJECT_ID": "a"}, "missing.json"),
        ("other:small", {}, "names no server “other”"),
    ],
)
def test_what_is_missing_is_named_and_costs_nothing(service, monkeypatch, model, env, words):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    session = session_for(model)
    with pytest.raises(Problem, match=f"{model} cannot be asked: .*({words})"):
        greet(session)
    assert (sum(session.meter.calls), service.calls) == (0, [])


@pytest.mark.parametrize(
    "model",
    [
        BEDROCK,
        VERTEX,
        "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "vertex:claude-sonnet-4-5@20250929",
        f"claude-code:{GENERATOR_MODEL}",
    ],
)
def test_the_clouds_names_for_a_model_have_a_price(model):
    cost = price(model, Tokens(output=1_000_000))
    assert not cost.estimated
    assert 5 < cost.dollars < 30


def test_a_named_servers_price_is_unknown_until_it_is_stated(monkeypatch):
    model, tokens = f"local:{GENERATOR_MODEL}", Tokens(output=1_000_000)
    assert price(model, tokens).estimated
    monkeypatch.setenv("HARNESSWEB_PRICES", f"{model}=0/0.5")
    assert price(model, tokens).dollars == Decimal("0.5")

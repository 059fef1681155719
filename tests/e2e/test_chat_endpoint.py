"""Agents as models, at /v1."""

import pytest
from gateway import Gateway
from team import reasoner, says, scripted

PATH = "/v1/chat/completions"


def chat(model, *texts, **keys):
    """The texts are the user's and the assistant's in turn."""
    messages = [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(texts)]
    return {"model": model, "messages": messages, **keys}


def test_only_exposed_agents_are_models(site):
    agents = {name: {"plugin": "upper"} for name in ("shown", "hidden")}
    web = Gateway(
        site,
        {
            "agents": agents | {"calculator": {"plugin": "calculator"}},
            "expose": ["shown", "calculator"],
        },
    )
    assert [model["id"] for model in web.get("/v1/models")["data"]] == ["shown"]
    assert "`expose`" in web.post(PATH, chat("hidden", "a"), 404)["error"]["message"]
    parts = [{"type": "text", "text": "b"}, {"type": "text", "text": "c"}]
    (choice,) = web.post(PATH, chat("shown", "a", "A", parts))["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == ("B\nC", "stop")
    assert (
        "not text"
        in web.post(PATH, chat("shown", [{"type": "image_url"}]), 400)["error"]["message"]
    )


@pytest.mark.linux
def test_a_team_is_given_the_callers_conversation_less_its_oldest_exchanges(site, provider):
    provider.answer = lambda body: "fine"
    team = {"plugin": "coordinator", "config": {"pattern": "sequential", "members": ["a"]}}
    agents = {"team": team, "a": reasoner(instructions="ours"), "model": provider.model()}
    web = Gateway(site, {"agents": agents, "expose": "team"})
    body = chat("team", "old" * 20_000, "old", "one", "two", "three")
    body["messages"].insert(0, {"role": "developer", "content": "theirs"})
    web.post(PATH, body)
    assert [(m["role"], m["content"]) for m in provider.requests[0]["messages"]] == [
        ("system", "ours"),
        ("system", "theirs"),
        ("user", "one"),
        ("assistant", "two"),
        ("user", "three"),
    ]


@pytest.mark.parametrize("name", ["a", "model"])
def test_a_stream_adds_up_to_the_answer(site, name):
    web = Gateway(
        site, {"agents": {"a": reasoner(), "model": says("one two three")}, "expose": name}
    )
    *chunks, last = [data for _, data in web.stream(PATH, chat(name, "?", stream=True))]
    deltas = [chunk["choices"][0]["delta"] for chunk in chunks]
    assert len(deltas) > 3 and deltas[0]["role"] == "assistant" and last == "[DONE]"
    whole = web.post(PATH, chat(name, "?"))
    assert (
        "".join(d.get("content", "") for d in deltas) == whole["choices"][0]["message"]["content"]
    )
    asked = chat(name, "?", stream=True, stream_options={"include_usage": True})
    last = list(web.stream(PATH, asked))[-2][1]
    assert ("usage" in whole) == ("usage" in last) == (last["choices"] == []) == (name == "model")


def test_a_failure_is_never_an_answer_nor_retried(site):
    agents = {"h": {"plugin": "handler"}, "model": scripted({"error": "down"})}
    web = Gateway(site, {"agents": agents, "expose": ["h", "model"]})
    answer = web.request("POST", PATH, chat("model", "?", stream=True))
    assert (answer.status, answer.headers["x-should-retry"]) == (502, "false")
    last = list(web.stream(PATH, chat("h", "stream 2 cut", stream=True)))[-1][1]
    assert "the stream broke" in last["error"]["message"]

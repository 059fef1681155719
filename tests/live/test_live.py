"""What must hold with any model is asserted. What this model makes of a task is printed."""

import json

import pytest
from harness import eventually
from system import ROOT
from team import call, reasoner, steps

APIS = {
    "chat": ("openai", {}),
    "responses": ("openai", {"api": "responses"}),
    "messages": ("anthropic", {}),
}


def model(server, api="chat", name="chat"):
    plugin, more = APIS[api]
    return {
        "plugin": plugin,
        "config": {"base_url": server, "model": name, "max_tokens": 400, "temperature": 0, **more},
    }


def attempt(site, *args):
    """A small model may ramble past its limit, which is an error and no fault of the plugin's."""
    answer, error = site.spawn("ask", *args).communicate()
    print(f"\n{args}: {answer!r} {error!r}")
    assert answer.strip() or "limit of" in error
    return answer


@pytest.mark.parametrize("api", APIS)
def test_chat_and_streaming(site, server, api):
    site.start({"agents": {"a": reasoner(), "model": model(server, api)}})
    assert attempt(site, "a", "What is the capital of France?", "--session", "s")
    assert attempt(site, "a", "And of Italy?", "--session", "s", "--stream")
    log = site.lines("log")
    assert sum("part" in m["metadata"] and m["to_agent"] == "external" for m in log) > 1
    first, second = (json.loads(m["payload"])["usage"] for m in log if "tokens" in m["metadata"])
    assert second["input_tokens"] > first["input_tokens"] + first["output_tokens"] > 10


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_a_tool_call_if_the_model_is_able(site, server, api, stream):
    agents = {"a": reasoner("calculator", max_steps=3), "model": model(server, api)}
    site.start({"agents": agents, "tools": {"calculator": {"plugin": "calculator"}}})
    attempt(site, "a", "What is 1234*5678?", *stream)
    if not steps(site, "tool"):
        pytest.skip("the model called no tool")
    requests = [m["payload"] for m in site.lines("log") if m["to_agent"] == "model"]
    print("the tool gave:", result := json.loads(requests[1])["messages"][-1])
    assert result["role"] == "tool" and site.ps("model")["dead_letters"] == 0


def test_embeddings_find_what_words_do_not(site, server):
    memory = {
        "plugin": "memory",
        "uses": "model",
        "config": {"root": str(ROOT / "configs/handbook")},
    }
    site.start({"services": {"memory": memory, "model": model(server, name="embed")}})
    call(site, "memory/ingest", path=".")
    wanted = {
        "power runtime": "battery.md",
        "hosing dirt": "cleaning.md",
        "stuck tyre": "faults.md",
    }
    for query, source in wanted.items():
        assert call(site, "memory/search", query=query, mode="text")["items"] == []
        assert call(site, "memory/search", query=query)["items"][0]["source"] == source


def start(site, name):
    text = (ROOT / f"configs/{name}.yaml").read_text()
    site.env["DOCUMENTS"] = str(ROOT / "configs/handbook")
    site.start(
        text.replace(
            "      api_key:", "      max_tokens: 400\n      temperature: 0\n      api_key:"
        )
    )


def test_documents(site):
    start(site, "documents")
    assert "Sources: battery.md" in attempt(site, "librarian", "How long does the battery last?")


def test_triage(site):
    start(site, "triage")
    (site.folder / "app.log").write_text("ERROR disk full, the database has stopped\n")

    def has_ended():
        for waiting in site.lines("approvals"):
            site.command("approve", waiting["id"])
        return site.output()

    print(verdict := eventually(has_ended))
    assert (site.folder / "incidents.md").exists() == verdict.startswith("high: ")


def test_debate(site):
    start(site, "debate")
    attempt(site, "debate", "Should the rover work at night?")
    assert site.ps("model")["accepted"] >= 2

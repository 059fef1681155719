import openai
import pytest
from gateway import TOKEN, Gateway
from team import reasoner, scripted

QUESTION = [{"role": "user", "content": "What is six times seven?"}]


@pytest.fixture
def client(site):
    model = scripted(
        {"contains": "break", "error": "out of order"},
        {"instructions": "polish", "text": "In short: {{input}}"},
        {
            "role": "user",
            "tool_calls": [{"name": "calculator", "arguments": {"expression": "6*7"}}],
        },
        {"text": "it is {{input}}"},
    )
    agents = {
        "team": {
            "plugin": "coordinator",
            "config": {"pattern": "sequential", "members": ["solver", "editor"]},
        },
        "solver": reasoner("calculator"),
        "editor": reasoner(instructions="polish it"),
    }
    services = {"model": model, "calculator": {"plugin": "calculator"}}
    web = Gateway(site, {"agents": agents, "services": services, "expose": "team"})
    return openai.OpenAI(base_url=web.url + "/v1", api_key=TOKEN)


def test_it_chats_with_a_team_streamed_and_not(client):
    assert [model.id for model in client.models.list()] == [client.models.retrieve("team").id]
    whole = client.chat.completions.create(model="team", messages=QUESTION)
    assert whole.choices[0].message.content == "In short: it is 42"
    with client.chat.completions.stream(model="team", messages=QUESTION) as stream:
        pieces = [event.delta for event in stream if event.type == "content.delta"]
        assert stream.get_final_completion().choices[0].message.content == "In short: it is 42"
    assert len(pieces) > 3


def test_it_raises_its_own_errors_and_repeats_no_work(site, client):
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError):
        client.chat.completions.create(model="solver", messages=QUESTION)
    for stream in (False, True):
        with pytest.raises(openai.APIError, match="out of order"):
            list(
                client.chat.completions.create(
                    model="team", messages=[{"role": "user", "content": "break"}], stream=stream
                )
            )
    assert site.ps("team")["accepted"] == 2

"""The providers' plugins, against a stand-in for their servers."""

import email.utils
import json
import ssl
import subprocess
import time

import pytest
from harness import PATIENCE, eventually
from provider import Provider, Raw, call, completion, delta, events, refusal
from team import call as call_tool
from team import mistakes, reasoner

pytestmark = pytest.mark.linux

KEY = "sk-very-secret"
HELLO = {"messages": [{"role": "user", "content": "hi"}]}


def serve(site, model, *args, **config):
    agents = {"a": reasoner("calculator", **config), "calculator": {"plugin": "calculator"}}
    site.start({"agents": agents, "services": {"model": model}}, *args)


def streamed(site, request=HELLO):
    text = site.ask("model", json.dumps(request), "--json", "--stream")
    return json.loads(text[text.index('{"message"') :])


def test_a_request_has_the_key_the_settings_and_the_schema(site, provider):
    provider.answer = ['{"n": 1}']
    extras = {"extra": {"seed": 4}, "headers": {"X-Team": "blue"}}
    serve(site, provider.model(api_key=KEY + "\r\n", max_tokens=9, temperature=0.1, **extras))
    reply = call_tool(site, "model", **HELLO, schema={"type": "object"})
    assert reply["message"]["content"] == '{"n": 1}'
    assert reply["usage"] == {"input_tokens": 7, "output_tokens": 3}
    (body,), (head,) = provider.requests, provider.heads
    assert (head["authorization"], head["x-team"]) == (f"Bearer {KEY}", "blue")
    assert {"model": "m", "max_tokens": 9, "temperature": 0.1, "seed": 4}.items() <= body.items()
    assert body["response_format"]["json_schema"]["schema"] == {"type": "object"}


def test_text_is_streamed_as_it_comes_and_blocks_no_lane(site, provider):
    pieces = [delta(content="é1\n"), provider.gate.wait, delta(content="2"), delta("stop")]
    provider.answer = [events(*pieces, "[DONE]")]
    serve(site, provider.model(), "--threads", "1")
    caller = site.spawn("ask", "a", "hi", "--stream")
    assert caller.stdout.readline() == "é1\n"
    assert call_tool(site, "calculator", expression="1+1") == "2"
    provider.gate.set()
    assert caller.communicate(timeout=PATIENCE)[0] == "2\n"


def test_events_may_be_split_anywhere_and_end_their_lines_in_any_way(site, provider):
    def bytewise(end):
        stream = events(delta(content="日本"), delta("stop"), "[DONE]", end=end)
        whole = (": a comment" + end + "".join(stream.pieces)).encode()
        return Raw([bytes([byte]) for byte in whole], headers=stream.headers)

    provider.answer = [bytewise(end) for end in ("\n\n", "\r\n\r\n", "\r\r")]
    serve(site, provider.model())
    assert [site.ask("model", "hi", "--stream") for _ in range(3)] == ["日本"] * 3


def test_only_a_stream_that_ends_is_an_answer(site, provider):
    half = delta(content="half")
    cut_line = events(half)
    cut_line.pieces.append('data: {"choices": [{"finish_reason": "st')
    failure = events(half, {"error": {"message": "overloaded"}})
    provider.answer = [events(half), cut_line, failure, events(half, "[DONE]")]
    provider.answer += [events(half, delta("stop")), events(half, delta("length"), "[DONE]")]
    serve(site, provider.model())
    for reason in ("cut before its end", "cut before its end", "overloaded"):
        assert reason in site.refusal("ask", "a", "hi", "--stream")
    assert [site.ask("a", "hi", "--stream") for _ in range(2)] == ["half"] * 2
    assert "cut off at its limit" in site.refusal("ask", "a", "hi", "--stream")
    assert len(provider.requests) == 6


def piece(index=None, id=None, name=None, arguments=None):
    fields = {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}
    return delta(tool_calls=[{key: value for key, value in fields.items() if value is not None}])


NUMBERINGS = {
    "interleaved": [
        *(piece(0, "a", "f", "{"), piece(1, "b", "g", "[")),
        *(piece(0, arguments="}"), piece(1, arguments="]")),
    ],
    "no index": [piece(None, "a", "f", "{"), piece(arguments="}"), piece(None, "b", "g", "[]")],
    "one index": [piece(0, "a", "f", "{}"), piece(0, "b", "g", "["), piece(0, arguments="]")],
    "ids repeated": [piece(0, "a", "f", "{"), piece(5, "a", "f", "}"), piece(0, "b", "g", "[]")],
    "no ids": [piece(name="f", arguments="{}"), piece(name="g", arguments="[]")],
}


def test_parallel_calls_are_told_apart_however_they_are_numbered(site, provider):
    serve(site, provider.model())
    for name, pieces in NUMBERINGS.items():
        provider.answer = [events(*pieces, delta("stop"), "[DONE]")]
        reply = streamed(site)
        calls = reply["message"]["tool_calls"]
        assert [(it["name"], it["arguments"]) for it in calls] == [("f", "{}"), ("g", "[]")], name
        assert (len({it["id"] for it in calls}), reply["finish"]) == (2, "tool_calls")


def test_a_compatible_servers_own_data_goes_back(site, provider):
    signed = call("calculator", {"expression": "1"}, extra_content={"signature": "s"})
    thoughts = [delta(reasoning_content="a"), delta(reasoning_content="b")]
    provider.answer = [events(*thoughts, delta("stop", tool_calls=[signed]), "[DONE]"), "done"]
    serve(site, provider.model())
    assert site.ask("a", "hi", "--stream") == "done"
    said = provider.requests[1]["messages"][1]
    assert (said["tool_calls"], said["reasoning_content"]) == ([signed], "ab")


@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_the_responses_api_gets_its_items_back(site, provider, stream):
    thought = {"type": "reasoning", "id": "r", "encrypted_content": "xyz", "summary": []}
    asked = {"type": "function_call", "call_id": "c", "name": "calculator"}
    asked["arguments"] = '{"expression": "6*7"}'
    answer = {"type": "message", "content": [{"type": "output_text", "text": "It is 42"}]}

    def response(*output, text=""):
        whole = {"status": "completed", "output": output, "error": None}
        whole["usage"] = {"input_tokens": 5, "output_tokens": 1}
        part = {"type": "response.output_text.delta", "delta": text}
        return events(part, {"type": "response.completed", "response": whole}) if stream else whole

    provider.answer = [response(thought, asked), response(answer, text="It is")]
    serve(site, provider.model(api="responses"))
    assert site.ask("a", "hi", *stream) == "It is 42"
    result = {"type": "function_call_output", "call_id": "c", "output": "42"}
    assert provider.requests[1]["input"][1:] == [thought, asked, result]
    assert provider.requests[0]["tools"][0]["name"] == "calculator"
    assert provider.heads[0]["path"] == "/v1/responses"
    provider.answer = [events({"type": "response.output_text.delta", "delta": "half"})]
    assert "cut before its end" in site.refusal("ask", "a", "hi", "--stream")


def anthropic_stream(blocks, stop_reason):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 1}
    yield {"type": "message_start", "message": {"model": "m", "usage": usage}}
    for index, block in enumerate(blocks):
        texts = {key: block[key] for key in ("text", "thinking", "signature") if key in block}
        start = {**block, **dict.fromkeys(texts, "")}
        if "input" in block:
            start["input"], texts["partial_json"] = {}, json.dumps(block["input"])
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "ping"}
        for key, text in texts.items():
            for half in (text[:2], text[2:]):
                yield {"type": "content_block_delta", "index": index, "delta": {key: half}}
    for count in (3, 9):
        ending = {"stop_reason": stop_reason}
        yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": count}}
    yield {"type": "message_stop"}


@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_anthropic_gets_its_thinking_back_and_all_results_in_one_message(site, provider, stream):
    def message(blocks, stop_reason):
        usage = {"input_tokens": 25, "output_tokens": 9}
        whole = {"content": blocks, "stop_reason": stop_reason, "usage": usage}
        return events(*anthropic_stream(blocks, stop_reason)) if stream else whole

    blocks = [{"type": "thinking", "thinking": "let me see", "signature": "c2ln"}]
    for id, sum in (("x", "1+1"), ("y", "1/0")):
        blocks.append({"type": "tool_use", "id": id, "name": "calculator"})
        blocks[-1]["input"] = {"expression": sum}
    last = [{"type": "text", "text": "It is 2"}]
    provider.answer = [message(blocks, "tool_use"), message(last, "end_turn")]
    serve(site, provider.model("anthropic", api_key=KEY), instructions="Be brief.")
    assert site.ask("a", "hi", *stream) == "It is 2"
    body, head = provider.requests[1], provider.heads[1]
    assert (head["path"], head["x-api-key"], body["system"]) == ("/v1/messages", KEY, "Be brief.")
    assert "temperature" not in body and body["max_tokens"] > 0
    _, said, results = body["messages"]
    assert said["content"] == blocks
    assert [(it["tool_use_id"], it["is_error"]) for it in results["content"]] == [
        ("x", False),
        ("y", True),
    ]
    assert ", 68 tokens" in site.command("trace", site.lines("log")[0]["id"]).stdout

    provider.answer = [events(*list(anthropic_stream(last, "end_turn"))[:-1])]
    assert "cut before its end" in site.refusal("ask", "a", "hi", "--stream")
    provider.answer = [message(blocks, "max_tokens")]
    assert "cut off" in site.refusal("ask", "a", "hi", *stream)
    assert site.ps("calculator")["accepted"] == 2


def test_it_retries_what_the_providers_clients_do(site, provider):
    serve(site, provider.model())
    soon = {"retry_after_ms": "1"}
    for status, tries in {408: 3, 409: 3, 429: 3, 500: 3, 529: 3, 400: 1, 401: 1, 404: 1}.items():
        provider.answer = [refusal(status, "why", **soon)] * tries
        assert f"answered {status}: why" in site.refusal("ask", "model", "hi")
        assert provider.answer == []
    provider.answer = [refusal(400, x_should_retry="true", **soon), refusal(503), "ok"]
    assert site.ask("model", "hi") == "ok"
    provider.answer = [refusal(500, x_should_retry="false"), "unused"]
    assert "500" in site.refusal("ask", "model", "hi")


def test_it_waits_for_as_long_as_it_is_told(site, provider):
    serve(site, provider.model())
    for as_date in (False, True):
        began = time.time()
        when = email.utils.formatdate(began + 3, usegmt=True) if as_date else "1"
        provider.answer = [refusal(429, retry_after=when), "ok"]
        assert site.ask("model", "hi") == "ok"
        assert time.time() - began >= 1


def test_a_caller_that_leaves_closes_the_connection(site, provider):
    endless = [delta(content="x\n"), lambda: time.sleep(0.01)] * 100 * PATIENCE
    provider.answer = [events(*endless)]
    serve(site, provider.model())
    caller = site.spawn("ask", "a", "hi", "--stream")
    caller.stdout.readline()
    caller.kill()
    eventually(lambda: provider.hang_ups == 1)
    site.until("model", active=0)


def test_the_key_reaches_no_error_log_or_journal(site, provider):
    provider.answer = [refusal(401, f"{KEY} is wrong"), Raw([f"<html>{KEY}"])]
    serve(site, provider.model(api_key=KEY))
    said = site.refusal("ask", "a", "hi") + site.refusal("ask", "a", "hi")
    site.stop()
    assert "[secret] is wrong" in said and "not JSON" in said
    stored = b"".join(path.read_bytes() for path in site.folder.glob(".plugbay/*/[jd]*/*"))
    assert stored and KEY not in said + site.errors() and KEY.encode() not in stored


def test_tls_is_verified(site):
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem".split(),
        cwd=site.folder,
        check=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(site.folder / "ca.pem", site.folder / "key.pem")
    secure = Provider(tls)
    secure.answer = ["ok"]
    try:
        site.start({"agents": {"wary": secure.model(), "told": secure.model(ca_file="ca.pem")}})
        assert "certificate" in site.refusal("ask", "wary", "hi")
        assert site.ask("told", "hi") == "ok"
    finally:
        secure.close()


def test_embeddings_come_in_the_order_asked(site, provider):
    data = [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [0.5, -1e-7]}]
    provider.answer = [{"data": data, "usage": {"prompt_tokens": 2}}, {"data": data[:1]}]
    serve(site, provider.model())
    assert call_tool(site, "model/embed", texts=["a", "b"])["vectors"] == [[0.5, -1e-7], [0, 1]]
    assert "one vector for each" in site.refusal("call", "model/embed", '{"texts": ["a", "b"]}')


def test_a_reload_fails_by_its_deadline_while_the_model_hangs_and_a_signal_still_works(
    site, provider
):
    provider.answer = lambda body: provider.gate.wait() and completion("late")
    serve(site, provider.model(), "--drain", "100ms")
    site.command("send", "a", "hi")
    eventually(lambda: provider.requests)
    assert '"model" still has 1 task' in site.refusal("reload", "model", "--timeout", "3s")
    site.terminate()
    site.wait(1)


def test_check_finds_a_bad_address_or_header(site):
    config = {"model": "m", "base_url": "localhost:11434", "headers": {"a": "b\nc: d"}}
    said = mistakes(site, {"agents": {"model": {"plugin": "openai", "config": config}}})
    assert "base_url: it is not a URL" in said and "headers.a: it cannot be a header" in said

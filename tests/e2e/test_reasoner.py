import json
import shutil

import pytest
from harness import BUNDLED, PATIENCE, eventually, ledger
from provider import call, completion
from team import call as call_tool
from team import mistakes, reasoner, says, scripted, steps

CALCULATOR = {"calculator": {"plugin": "calculator"}}


def serve(site, model, agent, **others):
    site.start({"agents": {"a": agent, **others}, "services": {"model": model}})


def wants(name, **arguments):
    return {"role": "user", "tool_calls": [{"name": name, "arguments": arguments}]}


def test_react_calls_a_tool_streams_and_records_its_steps(site):
    model = scripted(wants("calculator", expression="6*7"), {"text": "It is {{input}}"})
    serve(site, model, reasoner("calculator"), **CALCULATOR)
    assert site.ask("a", "six sevens?") == "It is 42"
    done = site.command("ask", "a", "six sevens?", "--stream")
    assert (done.stdout, done.stderr) == ("It is 42\n", '[tool] calculator {"expression":"6*7"}\n')
    assert [step["name"] for step in steps(site, "tool")] == ["calculator"] * 2


@pytest.mark.linux
def test_calls_run_at_once_and_every_mistake_goes_back_to_the_model(site, provider):
    mistaken = {
        "not valid JSON": call("calculator", '{"expression": ', "1"),
        '"expression" is missing': call("calculator", "", "2"),
        "division by zero": call("calculator", {"expression": "1/0"}, "3"),
        'no tool "abacus"; there are calculator, slow_one': call("abacus", {}, "4"),
        '"message" must be a string': call("slow_one", {}, "5"),
    }
    both = [call("slow_one", {"message": word}, word) for word in ("x", "y")]
    provider.answer = [completion(calls=[*mistaken.values(), *both]), "done"]
    slow = {"slow.one": {"plugin": "upper", "description": "Shouts."}}
    serve(site, provider.model(), reasoner("calculator", "slow.one"), **CALCULATOR, **slow)
    site.command("pause", "slow.one")
    caller = site.spawn("ask", "a", "hi")
    site.until("slow.one", queued=2)
    site.command("resume", "slow.one")
    assert caller.communicate(timeout=PATIENCE)[0] == "done\n"
    results = [message["content"] for message in provider.requests[1]["messages"][2:]]
    assert all(reason in result for reason, result in zip(mistaken, results, strict=False))
    assert results[5:] == ["X", "Y"]
    assert "Shouts." in provider.requests[0]["tools"][1]["function"]["description"]


def test_a_model_that_always_wants_one_more_call_is_stopped(site):
    model = scripted({"tool_calls": [{"name": "calculator", "arguments": {"expression": "1"}}]})
    serve(site, model, reasoner("calculator"), **CALCULATOR)
    assert "limit of 25 steps" in site.refusal("ask", "a", "hi")
    assert (site.ps("model")["accepted"], site.ps("calculator")["accepted"]) == (25, 24)


def test_a_long_or_binary_result_is_made_fit_for_a_model(site):
    model = scripted(wants("echo", message="é" * 20), {"text": "{{input}}"})
    serve(site, model, reasoner("echo", result_size="9B"), echo={"plugin": "echo"})
    assert site.ask("a", "hi") == "éééé\n[cut off here; it had 40 bytes]"
    site.command("send", "a", "-", input=b"caf\xe9\n", text=False)
    site.until("a", handled=2, dead_letters=0)


@pytest.mark.linux
def test_no_limit_of_history_parts_a_call_from_its_result(site, provider):
    def answer(body):
        if body["messages"][-1]["role"] == "tool":
            return "done"
        count = len(provider.requests) % 3 + 1
        return completion(
            calls=[call("calculator", {"expression": "1"}, f"c{i}") for i in range(count)]
        )

    provider.answer = answer
    limited = {f"a{limit}": reasoner("calculator", history=limit) for limit in range(1, 11)}
    serve(site, provider.model(), reasoner(), **limited, **CALCULATOR)
    for limit in range(1, 11):
        assert site.command("chat", f"a{limit}", input="q\n" * 6).stdout == "done\n" * 6
        *earlier, question = provider.requests[-2]["messages"]
        assert (limit > 1) * 2 <= len(earlier) <= limit and question["content"] == "q"


@pytest.mark.linux
def test_sessions_are_apart_and_outlast_a_reload_and_a_crash(site, provider):
    provider.answer = lambda body: "+".join(m["content"] for m in body["messages"][::2])
    serve(site, provider.model(), reasoner())
    assert [site.ask("a", text, "--session", text[0]) for text in ("x1", "y1")] == ["x1", "y1"]
    site.command("reload", "a")
    assert site.ask("a", "x2", "--session", "x") == "x1+x2"
    site.host.kill()
    site.host.wait()
    site.start()
    assert site.command("chat", "a", "--session", "x", input="x3\r\n\n").stdout == "x1+x2+x3\n"
    assert [site.ask("a", "alone") for _ in range(2)] == ["alone"] * 2
    assert len(provider.requests) == 6


def test_a_session_keeps_to_one_replica(site):
    serve(site, says("ok"), {**reasoner(), "replicas": 3})
    for session in "abcdefgh":
        site.command("chat", "a", "--session", session, input="q\n" * 3)
    counts = [site.ps(f"a.{number}")["stats"]["sessions"] for number in (1, 2, 3)]
    assert sum(counts) == 8 and max(counts) < 8


def test_a_chain_of_thought_answers_from_its_reasoning(site):
    model = scripted({"contains": "step by step", "text": "2 and 2"}, {"text": "It is 4"})
    serve(site, model, reasoner(strategy="Chain_of_Thought"))
    done = site.command("ask", "a", "2+2?", "--stream")
    assert (done.stdout, done.stderr) == ("It is 4\n", "[thought] 2 and 2\n")
    assert steps(site, "thought")[0]["text"] == "2 and 2"


def test_a_tree_of_thought_branches_scores_and_prunes(site):
    scores = {
        "- b\n- a\n": "9/10",
        "- c\n- ": "Score: 7.5",
        "- b\n\n": "On a scale to 10, score: 8",
    }
    scores |= {"- c\n\n": "Score: 6", "- a\n\n": "no idea", "": "Score: 1"}
    rules = [{"contains": "The best reasoning", "text": "{{input}}"}]
    rules += [{"contains": f"proposal {n} of", "text": it} for n, it in enumerate("abc", 1)]
    rules += [{"contains": "like this:\n" + path, "text": said} for path, said in scores.items()]
    serve(site, scripted(*rules), reasoner(strategy="tree_of_thought"))
    assert "was found:\n- b\n- a\n" in site.ask("a", "?", "--stream")
    first, second = steps(site, "prune")
    assert (first["kept"], first["dropped"], second["kept"]) == (["2", "3"], ["1"], ["2.1", "3.1"])
    assert (len(steps(site, "thought")), site.ps("model")["accepted"]) == (9, 19)


LEARNER = scripted(
    {"contains": "An attempt at an answer:\n5", "text": "FAIL: count again"},
    {"contains": "An attempt at an answer:\n4", "text": "**Pass**"},
    {"contains": "count again", "text": "4"},
    {"text": "5"},
)


def test_reflexion_tries_again_with_its_lesson_up_to_a_limit(site):
    strict = reasoner(strategy="reflexion", critic="critic", attempts=2)
    serve(site, LEARNER, reasoner(strategy="reflexion"), b=strict, critic=says("Passable, but no"))
    assert site.ask("a", "2+2?", "--stream") == "4"
    assert [step["accepted"] for step in steps(site, "critique")] == [False, True]
    assert (site.ask("b", "2+2?"), site.ps("critic")["accepted"]) == ("5", 2)
    assert "no attempt passed" in site.errors()


@pytest.mark.linux
def test_reflexion_remembers_its_lesson_for_the_next_question(site):
    serve(site, LEARNER, reasoner("memory", strategy="reflexion"), memory={"plugin": "memory"})
    assert [site.ask("a", "two and two?") for _ in range(2)] == ["4", "4"]
    assert [step["text"] for step in steps(site, "attempt")] == ["5", "4", "4"]


@pytest.mark.linux
def test_a_model_reaches_only_its_own_namespace_and_cannot_ingest(site):
    store = {"contains": "keep", **wants("memory_store", text="the cat is Tom", namespace="other")}
    ingest = {"contains": "read", **wants("memory_ingest", path=".")}
    model = scripted(store, ingest, {"text": "{{input}}"})
    serve(site, model, reasoner("memory", namespace="own"), memory={"plugin": "memory"})
    assert "there is no tool" in site.ask("a", "read")
    site.ask("a", "keep this")
    assert call_tool(site, "memory/stats")["namespaces"] == {"own": 1}
    assert "the cat is Tom" in site.ask("a", "Who's the cat?")


def test_an_answer_with_a_schema_is_json_or_an_error(site):
    replies = {"fenced": '```json\n{"n": 1}\n```', "prose": "one", "other": '{"m": 1}'}
    model = scripted(*({"contains": word, "text": text} for word, text in replies.items()))
    serve(site, model, reasoner(schema={"type": "object", "required": ["n"]}))
    assert json.loads(site.ask("a", "fenced", "--stream")) == {"n": 1}
    assert "is not JSON" in site.refusal("ask", "a", "prose")
    assert 'lacks "n"' in site.refusal("ask", "a", "other")


def test_any_agent_can_be_the_model(site):
    serve(site, {"plugin": "upper", "role": "model"}, reasoner())
    assert '"CONTENT":"HI"' in site.ask("a", "hi", "--stream")


def test_check_finds_a_missing_model_and_a_tree_past_its_limit(site):
    lonely = {"plugin": "reasoner", "config": {"strategy": "tree_of_thought", "depth": 3}}
    said = mistakes(site, {"agents": {"a": lonely}})
    assert '"a" needs a model among' in said and "takes 31 model calls" in said


@pytest.mark.linux
def test_a_tool_is_reloaded_mid_conversation_and_a_replay_needs_no_model(site, provider):
    def answer(body):
        results = [m["content"] for m in body["messages"] if m["role"] == "tool"]
        if len(results) == 1:
            provider.gate.wait()
        again = completion(calls=[call("counter", {"message": "x"}, f"c{len(results)}")])
        return again if len(results) < 2 else " then ".join(results)

    provider.answer = answer
    site.put("ledger", ledger("v1"))
    serve(site, provider.model(), reasoner("counter"), counter={"plugin": "ledger"})
    caller = site.spawn("ask", "a", "count", "--stream", "--session", "s")
    eventually(lambda: len(provider.requests) == 2)
    site.put("ledger", ledger("v2"))
    site.command("reload", "counter")
    provider.gate.set()
    assert caller.communicate(timeout=PATIENCE)[0] == "v1 1 then v2 2\n"
    site.stop()
    assert "a: the same over" in site.command("replay", "a").stdout
    assert len(provider.requests) == 3

    shutil.copy(BUNDLED / "upper.so", site.folder / "plugins/reasoner.so")
    site.command("replay", "a", code=1)


@pytest.mark.linux
@pytest.mark.heavy
def test_a_snapshot_forced_by_load_does_not_make_a_question_start_over(site, provider):
    def answer(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            return provider.gate.wait() and "done"
        return (
            completion(calls=[call("calculator", {"expression": "1"})])
            if last["content"] == "q"
            else "ok"
        )

    provider.answer = answer
    serve(site, provider.model(), reasoner("calculator"), **CALCULATOR)
    site.command("send", "a", "q")
    eventually(lambda: len(provider.requests) == 2)
    site.command("send", "a", "-", input=("x" * (4 << 20) + "\n") * 18)
    site.until("a", handled=18)
    site.host.kill()
    site.host.wait()
    provider.gate.set()
    site.command("run", "--until-idle")
    assert [body["messages"][-1]["content"] for body in provider.requests].count("q") == 1
    assert site.lines("log")[-1]["payload"] == "done"

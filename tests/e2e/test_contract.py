"""What a plugin can rely on, tried on real libraries."""

import json

import pytest
from harness import PATIENCE, eventually


@pytest.fixture(params=["none", "process"])
def isolation(request):
    return request.param


@pytest.fixture
def team(site, isolation):
    agents = {
        "handler": {"plugin": "handler", "role": "boss"},
        "looper": {"plugin": "looper"},
        "juggler": {"plugin": "juggler", "max_concurrent_tasks": 3},
        "upper": {"plugin": "upper", "replicas": 2, "tags": ["loud"]},
        "numbers": {"plugin": "line-numbers", "outputs": {"out": "print"}},
        "print": {"plugin": "print"},
    }
    tools = {"calculator": {"plugin": "calculator"}}
    for entry in [*agents.values(), *tools.values()]:
        entry["isolation"] = isolation
    site.start({"agents": agents, "tools": tools})
    return site


def hooks(site):
    return [line.split()[-1] for line in site.errors().splitlines() if ": hook " in line]


def test_hooks_run_in_order_and_mail_waits_during_a_pause(team):
    team.command("pause", "handler")
    team.command("send", "handler", "hello")
    assert {"state": "paused", "queued": 1, "handled": 0}.items() <= team.ps("handler").items()
    team.command("resume", "handler")
    team.until("handler", state="running", queued=0, handled=1)
    team.stop()
    assert hooks(team) == ["init", "start", "pause", "resume", "stop"]


def test_a_c_plugin_answers_emits_and_has_stats(team):
    assert team.ask("numbers", "first") == "1 first"
    team.command("send", "numbers", "second")
    eventually(lambda: team.output() == "2 second\n")
    assert team.ps("numbers")["stats"] == {"lines": 2}


@pytest.mark.parametrize(
    ("agent", "order", "reason"),
    [
        ("handler", "throw", "thrown with"),
        ("handler", "throw-int", "not a std::exception"),
        ("handler", "drop", "dropped without a reply"),
        ("handler", "send nobody x", 'agent "nobody" not found'),
        ("looper", "throw", "thrown in run"),
        ("looper", "ask nobody x", 'agent "nobody" not found'),
        ("juggler", "handler throw", "thrown with"),
    ],
)
def test_a_failing_task_gives_its_caller_the_reason_and_the_agent_goes_on(
    team, agent, order, reason
):
    assert reason in team.refusal("ask", agent, order)
    assert reason in team.lines("dead-letters")[-1]["reason"]
    assert team.ask(agent, "upper x").lower() in ("upper x", "upper", "x")


def test_an_error_reply_keeps_its_type_through_a_relay(team):
    assert "refused" in team.refusal("ask", "looper", "ask handler refuse")
    last = team.lines("log")[-1]
    assert (last["type"], last["metadata"]["error"]) == ("error", "invalid")


def test_a_reply_can_come_later(team):
    assert team.ask("handler", "defer 10") == "later"
    assert team.ask("handler", "thread") == "from a thread"
    assert team.ask("handler", "forward upper hello") == "HELLO"
    assert "timed out after 50ms" in team.refusal("ask", "handler", "ignore", "--timeout", "50ms")


def test_a_streamed_reply_is_whole_however_it_is_read(team):
    whole = "".join(f"{i}," for i in range(300)) + "end"
    assert team.ask("handler", "stream 300") == whole
    assert team.ask("handler", "stream 300", "--stream") == whole
    assert team.ask("looper", "read handler stream 300") == whole.replace(",", ",|") + "|"


def test_a_cut_stream_is_an_error(team):
    cut = team.command("ask", "handler", "stream 2 cut", "--stream", code=1)
    assert (cut.stdout, "the stream broke" in cut.stderr) == ("0,1,", True)
    assert team.command("ask", "handler", "stream 2 cut", code=1).stdout == ""


def test_coroutines_ask_sleep_and_nest(team):
    assert team.ask("looper", "ask upper hello") == "HELLO"
    assert team.ask("looper", "ask-three upper x") == "X2X1X0"
    assert team.ask("looper", "sleep 5") == "sleep"
    assert team.ask("looper", "sum 1000000") == "1000000"


def test_tasks_overlap_up_to_their_limit(team):
    team.command("pause", "upper")
    callers = [team.spawn("ask", "juggler", f"upper w{i}") for i in range(5)]
    team.until("juggler", queued=5, active=3)
    team.command("resume", "upper")
    assert [c.communicate(timeout=PATIENCE)[0] for c in callers] == [f"W{i}\n" for i in range(5)]


def test_timers_arrive_in_both_styles(team):
    team.ask("handler", "every 2")
    eventually(lambda: team.ps("handler")["stats"]["ticks"] >= 3)
    team.ask("looper", "alarm 2")
    eventually(lambda: "looper: timer ring" in team.errors())


def test_a_pause_takes_hold_at_a_checkpoint(team):
    team.command("send", "looper", "grind")
    eventually(lambda: team.ps("looper")["stats"]["steps"] > 0)
    team.command("pause", "looper")
    assert {"state": "paused", "active": 1}.items() <= team.ps("looper").items()
    paused_at = team.ps("looper")["stats"]["steps"]
    team.command("resume", "looper")
    eventually(lambda: team.ps("looper")["stats"]["steps"] > paused_at)


@pytest.mark.parametrize(
    ("agent", "order"),
    [
        ("looper", "grind"),
        ("looper", "sleep 9999999"),
        ("handler", "spin"),
        ("handler", "defer 9999999"),
    ],
)
def test_an_interrupt_ends_the_task_and_keeps_the_agent(team, agent, order):
    caller = team.spawn("ask", agent, order)
    team.until(agent, active=1)
    team.command("interrupt", agent)
    assert "interrupted" in caller.communicate(timeout=PATIENCE)[1]
    assert team.ask(agent, "next") == "next"


def test_a_stop_unwinds_a_coroutine(team):
    team.command("send", "looper", "grind")
    eventually(lambda: team.ps("looper")["stats"]["steps"] > 0)
    assert "missed the deadline" in team.refusal("stop", "looper", "--timeout", "10ms")
    assert "looper: unwound 1" in team.errors()


def test_an_agent_can_finish_or_give_up(team):
    team.ask("looper", "return")
    team.until("looper", state="shutdown")
    assert "has stopped" in team.refusal("send", "looper", "x")
    team.ask("handler", "abort")
    team.until("handler", state="error", healthy=False, reason="gave up")
    assert "gave up" in team.refusal("ask", "handler", "x")


def test_health_is_the_plugins_word(team):
    assert team.ps("handler")["healthy"]
    team.ask("handler", "sicken")
    assert {"healthy": False, "state": "running"}.items() <= team.ps("handler").items()


def test_agents_look_each_other_up(team):
    assert json.loads(team.ask("handler", "find tag:loud")) == ["upper.1", "upper.2"]
    assert json.loads(team.ask("handler", "find role:tool")) == ["calculator"]
    assert json.loads(team.ask("handler", "find role:none")) == []
    described = json.loads(team.ask("tag:obedient", "describe role:boss"))
    assert (described["name"], described["version"]) == ("handler", "1.0.0")
    assert described["capabilities"]["streaming"]


def test_subscriptions_change_at_run_time(team):
    team.command("send", "topic:news", "missed")
    team.ask("handler", "subscribe news")
    team.command("send", "topic:news", "heard")
    team.ask("handler", "unsubscribe news")
    team.command("send", "topic:news", "missed")
    published = [
        m for m in team.lines("log", "--agent", "handler") if m["to_agent"] == "topic:news"
    ]
    assert [m["payload"] for m in published] == ["heard"]


def test_a_tools_arguments_are_checked_before_the_call(team):
    assert team.command("call", "calculator", '{"expression": "2*(3+4)"}').stdout == "14\n"
    assert '"expression" is missing' in team.refusal("call", "calculator", "{}")
    assert "must be a string" in team.refusal("call", "calculator", '{"expression": 1}')
    assert 'did you mean "expression"' in team.refusal("call", "calculator", '{"expresion": "1"}')
    assert "not valid JSON" in team.refusal("ask", "calculator", "1+1")
    team.command("call", "calculator", "{", code=2)


def test_children_are_spawned_and_end_with_their_owner(site, isolation):
    site.start(
        {
            "agents": {
                "boss": {"plugin": "ledger", "isolation": isolation},
                "other": {"plugin": "ledger"},
            }
        }
    )
    named = 'spawn {"name": "aide", "plugin": "upper", "role": "aide"}'
    assert [site.ask("boss", named) for _ in range(2)] == ["boss.aide"] * 2
    assert site.ask("role:aide", "x") == "X"
    entry = {"plugin": "handler", "isolation": isolation, "config": {"label": "${HOME}"}}
    child = site.ask("boss", f"spawn {json.dumps(entry)}")
    assert json.loads(site.ask(child, "config")) == {"label": "${HOME}"}
    assert "did you mean" in site.refusal("ask", "boss", 'spawn {"plugin": "uper"}')
    assert "no child" in site.refusal("ask", "other", "dismiss boss.aide")
    site.ask("boss", "dismiss boss.aide")
    eventually(lambda: "boss.aide" not in site.ps())
    assert site.ask("boss", named) == "boss.aide"
    site.command("stop", "boss")
    eventually(lambda: site.ps().keys() == {"boss", "other"})


def test_the_shutdown_event_ends_the_run(site, isolation):
    site.start(
        {
            "agents": {
                name: {"plugin": name, "isolation": isolation} for name in ("handler", "looper")
            }
        }
    )
    site.command("send", "broadcast", "--event", "shutdown")
    site.wait()
    assert hooks(site)[-1] == "stop"

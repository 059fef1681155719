"""Approvals, budgets and cancelling."""

import json
import os
import pty

import pytest
from harness import PATIENCE, eventually
from team import next_approval, reasoner, says, scripted

GUARDED = {"plugin": "upper", "approval": "required", "outputs": {"out": "print"}}
RELAYED = {
    "agents": {
        "flow": {
            "plugin": "workflow",
            "config": {"steps": {"s": {"ask": "gate"}, "t": {"ask": "echo", "input": "{{ s }}"}}},
            "outputs": {"out": "print"},
        },
        "gate": GUARDED,
        "echo": {"plugin": "echo"},
        "print": {"plugin": "print"},
    }
}


def test_a_call_waits_until_it_is_approved_or_denied_and_holds_up_no_other(site):
    site.start(RELAYED)
    first = site.spawn("ask", "flow", "one\x1b")
    assert "plugbay approve" in first.stderr.readline()
    second = site.spawn("ask", "flow", "two")
    site.until("gate", queued=2, handled=0)
    one, two = site.lines("approvals")
    assert (one["from_agent"], one["to_agent"], two["payload"]) == ("flow", "gate", "two")
    assert "flow -> gate: one\\x1b" in site.command("approvals").stdout
    site.command("approve", two["id"].upper())
    assert second.communicate(timeout=PATIENCE)[0] == "TWO\n"
    site.command("deny", one["id"], "--reason", "not today")
    assert 'denied the call to "gate": not today' in first.communicate(timeout=PATIENCE)[1]
    for id in (one["id"], ""):
        assert "no message" in site.refusal("approve", id)
    assert {"accepted": 2, "handled": 1, "dead_letters": 1}.items() <= site.ps("gate").items()


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_the_wait_and_the_approval_both_outlast_the_host(site, ending):
    def restart():
        site.host.kill() if ending == "kill" else site.stop()
        site.host.wait()
        site.start(None, "--drain", "1h")

    site.start({**RELAYED, "journal": {"keep": "64KiB"}}, "--drain", "1h")
    site.command("send", "flow", "x")
    waiting = next_approval(site)
    restart()
    assert site.lines("approvals") == [waiting]
    site.command("pause", "gate")
    site.command("approve", waiting["id"])
    site.command("send", "echo", "-", input="so that the journal is trimmed\n" * 5000)
    site.host.kill()
    site.host.wait()
    assert site.command("run", "--until-idle").stdout == "X\n"


def test_the_time_that_a_person_takes_counts_against_no_deadline(site):
    site.write(RELAYED)
    steps = [{"ask": {"to": "flow", "payload": "x"}}, {"advance": "2d"}, {"approve": "gate"}]
    steps += [{"expect": {"from": "flow", "to": "external", "payload": "X"}}]
    (site.folder / "t.yaml").write_text(json.dumps({"tests": [{"steps": steps}]}))
    site.command("test", "t.yaml")


def test_deadlines_run_on_after_an_approval_and_a_callers_own_timeout_always_does(site):
    site.start({"agents": {**RELAYED["agents"], "gate": {**GUARDED, "timeout": "300ms"}}})
    assert "while it waited for approval" in site.refusal("ask", "flow", "x", "--timeout", "1s")
    eventually(lambda: site.lines("approvals") == [])
    site.command("pause", "gate")
    caller = site.spawn("ask", "flow", "x")
    site.command("approve", next_approval(site)["id"])
    assert "timed out after 300ms" in caller.communicate(timeout=PATIENCE)[1]


def test_plain_mail_waits_too_up_to_the_mailboxs_capacity(site):
    site.start(
        {"agents": {"gate": {**GUARDED, "mailbox": {"capacity": 2}}, "print": {"plugin": "print"}}}
    )
    refusal = site.command("send", "gate", "-", input="x\n" * 5, code=1).stderr
    assert "2 lines were accepted and 3 refused" in refusal
    site.command("approve", next_approval(site)["id"])
    eventually(lambda: site.output() == "X\n")
    site.command("stop", "gate")
    assert [letter["error"] for letter in site.lines("dead-letters")] == ["stopped"]


@pytest.mark.linux
def test_at_a_terminal_chat_asks_the_person_and_a_denial_goes_back_to_the_model(site):
    wants = {"role": "user", "tool_calls": [{"name": "gate", "arguments": {"message": "x"}}]}
    model = scripted(wants, {"text": "{{input}}"})
    site.start({"agents": {**RELAYED["agents"], "model": model, "a": reasoner("gate")}})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"first\nY\nsecond\n\n\x04")
    answers, asides = site.spawn("chat", "a", stdin=terminal).communicate(timeout=PATIENCE)
    assert answers == 'X\nError: a person denied the call to "gate"\n'
    assert asides.count("approve? [y/N]") == 2


def echoing(**budget):
    a, b = ({**reasoner(), "outputs": {"out": other}} for other in "ba")
    agents = {"a": a, "b": b, "model": says("one two three")}
    return {"agents": agents, "budget": budget, "send": [{"to": "a", "payload": "go"}] * 2}


@pytest.mark.parametrize(
    ("budget", "calls", "reason"),
    [({}, 500, "500 calls"), ({"calls": 3}, 3, "3 calls"), ({"tokens": 20}, 4, "20 tokens")],
)
def test_agents_that_echo_each_other_end_by_the_budget_of_each_trace(site, budget, calls, reason):
    assert f"spent its budget of {reason}" in site.run(echoing(**budget)).stderr
    assert sum(m["to_agent"] == "model" for m in site.lines("log")) == 2 * calls
    assert [letter["error"] for letter in site.lines("dead-letters")] == ["over_budget"] * 2


def test_a_budget_of_time_ends_them_too_and_a_retry_has_a_new_one(site):
    site.start(echoing(time="20ms", calls=10**9, tokens=10**12))
    eventually(lambda: site.errors().count("budget of 20ms") == 2)
    before = site.ps("model")["handled"]
    site.command("dead-letters", "--retry")
    eventually(lambda: site.errors().count("budget of 20ms") == 4)
    assert site.ps("model")["handled"] > before


def test_cancel_ends_one_trace_wherever_its_work_is(site):
    steps = {name: {"ask": name} for name in ("gate", "echo", "looper")}
    agents = {**RELAYED["agents"], "looper": {"plugin": "looper"}}
    site.start({"agents": {**agents, "flow": {"plugin": "workflow", "config": {"steps": steps}}}})
    site.command("pause", "echo")
    caller = site.spawn("ask", "flow", "grind")
    site.until("looper", active=1)
    site.command("send", "echo", "another trace")
    site.command("cancel", next_approval(site)["trace_id"][:13])
    assert "the trace was cancelled" in caller.communicate(timeout=PATIENCE)[1]
    for name, left in {"flow": 0, "gate": 0, "looper": 0, "echo": 1}.items():
        site.until(name, queued=left, dead_letters=1)


def test_cancel_ends_a_loop_of_plain_sends_for_good(site):
    a, b = ({"plugin": "echo", "outputs": {"out": other}} for other in "ba")
    site.start({"agents": {"a": a, "b": b}, "journal": {"keep": "1MiB"}})
    site.command("send", "a", "x")
    site.command("pause", "a")
    site.until("b", queued=0)
    trace = site.lines("log")[-1]["trace_id"]
    site.command("resume", "a")
    # The loop writes faster than this reads.
    assert site.lines("log")[-1]["trace_id"] == trace
    site.command("cancel", trace[:8])
    eventually(lambda: sum(agent["dead_letters"] for agent in site.ps().values()) == 1)
    site.host.kill()
    site.host.wait()
    site.command("run", "--until-idle")

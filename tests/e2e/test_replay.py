"""Replay, rehearsal and probation."""

import os
import pty

import pytest
from harness import FIXTURES, PATIENCE, eventually, ledger
from kills import kill_repeatedly, pipeline
from system import LIBRARY, SEGFAULT, compile_plugin


@pytest.mark.parametrize("keep", ["256MiB", "64KiB"])
def test_the_same_build_replays_with_no_difference(site, keep):
    site.run(pipeline(600, keep))
    lines = site.command("replay").stdout.splitlines()
    assert len(lines) == 6 and all(": the same over" in line for line in lines)
    assert ("one: the same over 621 deliveries" in lines) == (keep == "256MiB")


def test_a_run_that_was_killed_and_reloaded_replays_with_no_difference(site):
    site.write(pipeline(1500, "256MiB"))
    kill_repeatedly(site, kills=6, seed=2, longest=0.03)
    site.command("run", "--until-idle")
    assert "one: the same over 1521 deliveries" in site.command("replay").stdout


def test_replies_streams_random_numbers_and_failures_come_from_the_recording(site):
    agents = {"a": {"plugin": "looper"}, "h": {"plugin": "handler"}, "l": {"plugin": "ledger"}}
    site.start({"agents": agents, "tools": {"act": {"plugin": "actuator"}}})
    for order in ("ask act x", "read h stream 3", "sleep 1", "ask-three h y"):
        site.ask("a", order)
    for agent, order in [("a", "throw"), ("a", "ask nobody x"), ("h", "stream 2 cut")]:
        site.refusal("ask", agent, order)
    site.command("send", "a", "grind")
    site.until("a", active=1)
    site.command("interrupt", "a")
    for agent, order in [
        ("a", "answered"),
        ("h", "stream 2"),
        ("h", "defer 1"),
        ("l", "roll"),
        ("l", "last"),
    ]:
        site.ask(agent, order)
    assert site.command("replay").stdout.count("the same over") == 3
    assert (site.folder / "effects").read_text() == "x\n"
    assert "effects" in site.command("replay", "act", code=2).stderr


PRICER = """
#include <plugbay/plugin.hpp>
#include <random>
struct Pricer {
  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    const long amount = std::stol(std::string(msg.text()));
    ctx.emit("out", std::to_string(PRICE));
  }
};
PLUGBAY_AGENT(Pricer, "pricer", "1")
"""


@pytest.mark.heavy
def test_one_changed_line_is_caught_at_the_first_message_it_affects(site):
    builds = {
        "old": "amount * 2",
        "new": "amount < 7 ? amount * 2 : 0",
        "dice": "std::random_device()()",
    }
    (site.folder / "pricer.cpp").write_text(PRICER)
    for name, price in builds.items():
        compile_plugin(
            site.folder / "pricer.cpp", site.folder / f"{name}{LIBRARY}", f"-DPRICE={price}"
        )
    agents = {name: {"plugin": f"./{name}{LIBRARY}"} for name in ("old", "dice")}
    site.run(
        {"agents": agents, "send": [{"to": "broadcast", "payload": str(i)} for i in range(10)]}
    )
    seventh = site.lines("log")[7]
    assert site.command("replay", "old", "--plugin", f"new{LIBRARY}", code=1).stdout.splitlines()[
        :4
    ] == [
        "old: 3 differences in 10 deliveries",
        f"  at message {seventh['id']}, external -> broadcast: 7",
        "    before: send to out: 14",
        "    now:    send to out: 0",
    ]
    verdicts = [
        line for line in site.command("replay", code=1).stdout.splitlines() if line[0] != " "
    ]
    assert verdicts == ["old: the same over 10 deliveries", "dice: 10 differences in 10 deliveries"]


def serve(site):
    site.put("ledger", ledger("v1"))
    site.start({"agents": {"a": {"plugin": "ledger"}}})
    site.command("send", "a", "-", input="x\n" * 1500)
    assert site.ask("a", "x") == "v1 1501"


def test_a_rehearsal_refuses_a_crash_and_wants_differences_confirmed(site):
    serve(site)
    assert "the same over 1000" in site.command("reload", "a", "--rehearse").stdout
    site.put("ledger", ledger("crashes-in-message"))
    assert SEGFAULT in site.refusal("reload", "a", "--rehearse", "--yes")
    site.put("ledger", ledger("v2"))
    refused = site.command("reload", "a", "--rehearse", code=1)
    assert "now:    reply: v2 502" in refused.stdout and "--yes" in refused.stderr
    assert site.ask("a", "x") == "v1 1502"
    site.command("reload", "a", "--rehearse", "--yes")
    assert site.ask("a", "x") == "v2 1503"


@pytest.mark.linux
def test_a_rehearsals_differences_can_be_confirmed_at_a_terminal(site):
    serve(site)
    site.put("ledger", ledger("v2"))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    assert site.spawn("reload", "a", "--rehearse", stdin=terminal).wait(PATIENCE) == 0
    assert site.ask("a", "x") == "v2 1502"


def test_a_build_that_fails_its_probation_is_rolled_back_visibly(site):
    serve(site)
    site.put("ledger", ledger("throws-in-message"))
    site.command("reload", "a", "--probation", "10m")
    assert "on probation" in site.ps("a")["probation"]
    site.refusal("ask", "a", "x")
    eventually(lambda: "rolled back" in (site.ps("a")["probation"] or ""))
    assert "thrown in message" in site.command("ps").stdout
    assert site.ask("a", "x") == "v1 1502"

    site.put("ledger", ledger("v2"))
    site.command("reload", "a", "--probation", "50ms")
    eventually(lambda: "has passed its probation" in site.errors())
    assert (site.ps("a")["version"], site.ps("a")["probation"]) == ("v2", None)


def test_replay_says_when_there_is_nothing_to_replay(site):
    site.run({"agents": {"a": {"plugin": "echo"}}})
    assert "no agent" in site.refusal("replay", "b")
    site.command("replay", "a", "--plugin", FIXTURES / f"wrong_abi{LIBRARY}", code=2)

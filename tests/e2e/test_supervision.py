"""Surviving a bad plugin."""

import re
import time
from pathlib import Path

import pytest
from harness import PATIENCE, eventually, ledger
from system import ABORT, LIBRARY, OVERFLOW, SEGFAULT, is_alive, kill


def isolated(site, plugin="ledger", **keys):
    agent = {"plugin": plugin, "isolation": "process", "outputs": {"out": "print"}, **keys}
    site.start({"agents": {"a": agent, "upper": {"plugin": "upper"}, "print": {"plugin": "print"}}})


@pytest.mark.parametrize(
    ("order", "keys", "reason"),
    [
        ("segv", {}, SEGFAULT),
        ("abort", {}, ABORT),
        ("exit", {}, "exited with code 3"),
        ("loop", {"timeout": "1s"}, "had timed out"),
        ("loop", {"limits": {"call": "2s"}}, "more than 2s in one call"),
        ("eat", {"limits": {"memory": "300MiB"}}, "memory limit of 300 MiB"),
    ],
)
def test_a_crash_in_a_child_costs_one_message_and_a_restart(site, order, keys, reason):
    isolated(site, **keys)
    first = site.ps("a")["pid"]
    site.command("pause", "a")
    mail = [*map(str, range(1, 301)), "emit once", order, *map(str, range(301, 311))]
    site.command("send", "a", "-", input="\n".join(mail))
    site.command("resume", "a")
    site.until("a", queued=0, state="running")

    after = site.ps("a")
    assert (after["restarts"], after["stats"]["count"], after["stats"]["disorder"]) == (1, 311, 0)
    assert after["pid"] not in (first, site.host_pid()) and not is_alive(first)
    (letter,) = site.lines("dead-letters")
    assert letter["payload"] == order and reason in letter["reason"]
    site.stop()
    assert site.output() == "once\n"


def test_the_caller_hears_of_a_crash_and_random_state_is_rebuilt_exactly(site):
    isolated(site)
    for _ in range(3):
        site.ask("a", "roll")
    before = site.ps("a")["stats"]
    for _ in range(2):
        assert f'"a" crashed: its process was ended by {SEGFAULT}' in site.refusal(
            "ask", "a", "segv"
        )
    site.until("a", restarts=2, state="running", stats=before)


def test_a_coroutines_state_is_rebuilt_without_asking_again(site):
    isolated(site, "looper", outputs={})
    for order in ("ask upper x", "sleep 1", "ask-three upper y"):
        site.ask("a", order)
    site.refusal("ask", "a", "throw")
    site.refusal("ask", "a", "segv")
    assert site.ask("a", "answered") == "4"
    assert site.ps("upper")["handled"] == 4


def test_other_tasks_in_flight_outlive_a_crash(site):
    isolated(site, "juggler", outputs={}, max_concurrent_tasks=4)
    site.command("pause", "upper")
    callers = [site.spawn("ask", "a", f"upper w{i}") for i in range(3)]
    site.until("upper", queued=3)
    site.refusal("ask", "a", "segv")
    site.command("resume", "upper")
    assert [c.communicate(timeout=PATIENCE)[0] for c in callers] == ["W0\n", "W1\n", "W2\n"]
    assert site.ps("upper")["accepted"] == 3


def test_a_kill_from_outside_blames_no_message_and_repeats_no_send(site):
    isolated(site)
    caller = site.spawn("ask", "a", "emit-and-wait go")
    eventually(lambda: site.output() == "go\n")
    kill(site.ps("a")["pid"])
    site.until("a", restarts=1)
    (site.folder / "go").touch()
    assert caller.communicate(timeout=PATIENCE)[0] == "v1 1\n"
    kill(site.ps("a")["pid"])
    site.until("a", restarts=2, state="running")
    assert site.ask("a", "x") == "v1 2"
    site.stop()
    assert (site.output(), site.lines("dead-letters")) == ("go\n", [])


@pytest.mark.linux
def test_a_message_that_keeps_getting_its_process_killed_is_dead_lettered(site):
    isolated(site)
    site.command("send", "a", "loop")
    for restarts in range(3):
        site.until("a", restarts=restarts, state="running", active=1)
        eventually(lambda: Path(f"/proc/{site.ps('a')['pid']}/stat").read_text().split()[2] == "R")
        kill(site.ps("a")["pid"])
    site.until("a", dead_letters=1)
    assert site.ask("a", "x") == "v1 1"


def test_restarts_stop_at_the_limit_and_a_reload_revives_the_agent(site):
    site.put("ledger", ledger("v1"))
    isolated(site, restart={"max": 2, "within": "1h"})
    site.ask("a", "x")
    site.command("pause", "a")
    site.command("send", "a", "-", input="segv\n" * 3 + "left over\n")
    site.command("resume", "a")
    site.until("a", dead_letters=4, state="error", restarts=2)
    assert "given up after 2 restarts" in site.refusal("send", "a", "x")
    assert site.ask("upper", "x") == "X"
    site.put("ledger", ledger("v2"))
    site.command("reload", "a")
    assert site.ask("a", "x") == "v2 2"
    site.stop()


def test_a_dead_letter_does_not_come_back_with_a_revival(site):
    isolated(site, restart={"max": 0})
    site.command("send", "a", "emit-and-wait go")
    eventually(site.output)
    kill(site.ps("a")["pid"])
    site.until("a", dead_letters=1, state="error")
    (site.folder / "go").touch()
    site.command("reload", "a")
    assert site.ask("a", "x") == "v1 1"


def test_a_paused_agent_whose_process_was_killed_reloads_with_its_state(site):
    isolated(site)
    site.ask("a", "x")
    site.command("pause", "a")
    kill(site.ps("a")["pid"])
    site.until("a", restarts=1, state="paused")
    site.command("reload", "a")
    site.command("resume", "a")
    assert site.ask("a", "x") == "v1 2"


def test_a_reload_during_a_restart_loses_nothing_while_it_waits_for_another_instance(site):
    agents = {
        "a": {"plugin": "ledger", "isolation": "process", "restart": {"max": 9}},
        "b": {"plugin": "ledger"},
    }
    site.start({"agents": agents})
    for restarts in range(1, 6):  # each makes the next back-off longer
        kill(site.ps("a")["pid"])
        site.until("a", restarts=restarts, state="running")
    site.command("send", "a", "-", input="x\n" * 20 + "emit-and-wait go\n")
    site.command("send", "b", "emit-and-wait go")
    site.until("a", handled=20, active=1)
    kill(site.ps("a")["pid"])
    site.until("a", state="error")
    reload = site.spawn("reload", "a", "--timeout", "2min")
    time.sleep(1.2)  # past the back-off, which must not end the rest that the reload has seen
    (site.folder / "go").touch()
    assert reload.wait(PATIENCE) == 0
    assert site.ask("a", "x") == "v1 22"


def test_a_plugin_that_throws_at_every_start_is_given_up_while_others_go_on(site):
    site.put("ledger", ledger("throws-in-start"))
    site.start(
        {"agents": {"a": {"plugin": "ledger", "restart": {"max": 3}}, "upper": {"plugin": "upper"}}}
    )
    eventually(lambda: "given up after 3 restarts" in site.errors())
    assert "thrown in start" in site.ps("a")["reason"]
    delays = [
        line.rpartition(" in ")[2] for line in site.errors().splitlines() if "; restart" in line
    ]
    assert delays == ["25ms", "50ms", "100ms"]
    assert site.ask("upper", "x") == "X"


def test_an_agent_inside_the_host_is_restarted_with_its_state(site):
    site.start({"agents": {"a": {"plugin": "ledger"}}})
    site.command("send", "a", "-", input="x\ncollapse\nx\n")
    assert site.ask("a", "x") == "v1 4"
    assert site.ps("a")["restarts"] == 1


def test_a_stuck_handler_is_reported_by_name_while_others_go_on(site):
    agents = {"a": {"plugin": "handler", "timeout": "300ms"}, "upper": {"plugin": "upper"}}
    site.start({"agents": agents}, "--threads", "1")
    site.command("send", "a", "hang")
    eventually(lambda: '"a" is stuck' in site.errors())
    assert "stuck" in site.ps("a")["reason"]
    assert site.ask("upper", "x") == "X"


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_no_child_or_grandchild_outlives_the_host(site, ending):
    isolated(site)
    grandchild = int(site.ask("a", "grandchild"))
    child = site.ps("a")["pid"]
    assert is_alive(child) and is_alive(grandchild)
    if ending == "kill":
        site.command("send", "a", "loop")
        site.until("a", active=1)
        site.host.kill()
    else:
        site.stop()
    eventually(lambda: not is_alive(child) and not is_alive(grandchild))


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ("segv", SEGFAULT),
        ("abort", ABORT),
        ("overflow", OVERFLOW),
        ("exit", "a call of exit"),
    ],
)
def test_the_last_words_name_the_agent_the_library_and_the_message(site, order, cause):
    site.write({"agents": {"a": {"plugin": "ledger"}}, "send": {"to": "a", "payload": order}})
    run = site.spawn("run")
    words = run.communicate(timeout=PATIENCE)[1]
    assert run.returncode != 0
    for part in (f'fatal: {cause} in agent "a"', f"ledger{LIBRARY}", site.lines("log")[0]["id"]):
        assert part in words


@pytest.mark.heavy
def test_a_crash_on_a_plugins_own_thread_names_its_library(site):
    site.write(
        {"agents": {"a": {"plugin": "ledger"}}, "send": {"to": "a", "payload": "thread-segv"}}
    )
    assert re.search(r"a thread of .*ledger-", site.spawn("run").communicate(timeout=PATIENCE)[1])

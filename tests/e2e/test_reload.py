"""Swapping a library's build while it runs."""

import json
import os
import subprocess
import time

import pytest
from harness import BUNDLED, FIXTURES, PATIENCE, eventually, ledger
from soak import reload_under_load
from system import LIBRARY, SEGFAULT, WINDOWS, compile_plugin, open_for_writing


def serve(site, *args, **keys):
    site.put("ledger", ledger("v1"))
    others = {"slow": {"plugin": "upper"}, "looper": {"plugin": "looper"}}
    site.start({"agents": {"a": {"plugin": "ledger", **keys}, **others}}, *args)
    assert site.ask("a", "x") == "v1 1"


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_state_mail_subscriptions_timers_and_requests_carry_over(site, isolation):
    serve(site, isolation=isolation)
    site.command("pause", "slow")
    for order in ("every 2", "subscribe news", "request slow hello"):
        site.ask("a", order)
    site.command("pause", "a")
    site.command("send", "a", "-", input="1\n2\n3\n")
    first = site.ps("a")

    site.put("ledger", ledger("v2"))
    assert "ledger v1" in site.command("reload", "a").stdout
    second = site.ps("a")
    assert (second["version"], second["state"], second["reloads"]) == ("v2", "paused", 1)
    assert second["build"] != first["build"]
    site.command("resume", "a")
    site.command("resume", "slow")
    site.command("send", "topic:news", "4")
    assert site.ask("a", "x") == "v2 9"
    assert site.ps("a")["stats"]["disorder"] == 0
    eventually(lambda: site.ps("a")["stats"]["ticks"] > first["stats"]["ticks"] + 2)
    eventually(lambda: "v2 heard HELLO" in site.errors())
    site.stop()
    assert site.errors().count("final count") == site.errors().count("started again") == 1


def fixture(name):
    return lambda: (FIXTURES / f"{name}{LIBRARY}").read_bytes()


BAD_BUILDS = {
    "half written": (lambda: ledger("v2")[:9000], "cut short"),
    "wrong abi": (fixture("wrong_abi"), "ABI version 99"),
    "missing symbol": (fixture("missing_symbol"), "defined_nowhere"),
    "fails to load": (fixture("load_fails"), "no device"),
    "has no restore": (lambda: (BUNDLED / f"echo{LIBRARY}").read_bytes(), "state would be lost"),
    "throws while loading": (lambda: ledger("throws-in-load"), "crashed while loading"),
    "crashes while loading": (lambda: ledger("crashes-in-load"), SEGFAULT),
    "throws in init": (lambda: ledger("throws-in-init"), "thrown in init"),
    "crashes in init": (lambda: ledger("crashes-in-init"), SEGFAULT),
    "hangs in init": (lambda: ledger("hangs-in-init"), "in one call"),
    "refuses the state": (lambda: ledger("throws-in-restore"), "refused the saved state"),
    "crashes on the state": (lambda: ledger("crashes-in-restore"), SEGFAULT),
    "fails to start": (lambda: ledger("throws-in-start"), "failed to start: thrown in start"),
}


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_a_bad_build_is_refused_and_the_old_one_serves_on_with_its_state(site, isolation):
    limits = {"limits": {"call": "2s"}} if isolation == "process" else {}
    serve(site, isolation=isolation, **limits)
    for count, (build, reason) in enumerate(BAD_BUILDS.values(), 2):
        site.put("ledger", build())
        refusal = site.refusal("reload", "a", "--timeout", "2s")
        assert reason in refusal and "ledger v1" in refusal and "still serving" in refusal
        assert site.ask("a", "x") == f"v1 {count}"
    path = site.put("ledger", ledger("v2"))
    with open_for_writing(path):
        assert "still being written" in site.refusal("reload", "a")
    path.unlink()
    assert "does not exist" in site.refusal("reload", "a")
    assert {"reloads": 0, "restarts": 0, "healthy": True}.items() <= site.ps("a").items()


def test_all_instances_of_a_library_move_together_or_not_at_all(site):
    site.put("ledger", ledger("v1"))
    site.start({"agents": {"a": {"plugin": "ledger", "replicas": 3}, "b": {"plugin": "ledger"}}})
    names = ["a.1", "a.2", "a.3", "b", site.ask("b", 'spawn {"plugin": "ledger"}')]
    assert [site.ask(name, "x") for name in names] == ["v1 1"] * 5
    site.put("ledger", ledger("second-fails"))
    assert '"a.2" failed to start' in site.refusal("reload", "b")
    assert [site.ask(name, "x") for name in names] == ["v1 2"] * 5
    site.put("ledger", ledger("v2"))
    site.command("reload", "ledger")
    assert [site.ask(name, "x") for name in names] == ["v2 3"] * 5


def test_rollback_returns_to_the_earlier_build_with_the_present_state(site):
    serve(site)
    build = site.ps("a")["build"]
    assert "no earlier build" in site.refusal("rollback", "a")
    site.put("ledger", ledger("v2"))
    site.command("reload", "a")
    assert site.ask("a", "x") == "v2 2"
    site.put("ledger", b"gone")
    site.command("rollback", "a")
    assert (site.ask("a", "x"), site.ps("a")["build"]) == ("v1 3", build)


def test_state_is_discarded_only_on_request(site):
    serve(site)
    site.put("ledger", ledger("throws-in-restore"))
    site.command("reload", "a", "--discard-state")
    assert site.ask("a", "x") == "throws-in-restore 1"


def test_a_reload_waits_for_the_task_in_flight(site):
    serve(site)
    site.command("pause", "slow")
    caller = site.spawn("ask", "looper", "ask slow hello")
    site.until("slow", queued=1)
    assert '"looper" still has 1 task' in site.refusal("reload", "looper", "--timeout", "200ms")
    reload = site.spawn("reload", "looper", "--timeout", "2min")
    site.command("resume", "slow")
    assert caller.communicate(timeout=PATIENCE)[0] == "HELLO\n"
    assert reload.wait(PATIENCE) == 0
    assert site.ask("looper", "answered") == "2"


def test_instances_that_ask_each_other_can_still_be_reloaded(site):
    site.start({"agents": {name: {"plugin": "looper"} for name in "abc"}})
    site.command("send", "a", "-", input="ask b ask c sleep 2\n" * 500)
    for _ in range(5):
        site.command("reload", "a")
    assert [site.ask(name, "answered") for name in "abc"] == ["501"] * 3


def test_a_stuck_handler_fails_the_reload_by_name_and_a_signal_still_ends_the_host(site):
    serve(site, "--drain", "100ms")
    site.command("send", "a", "loop")
    assert '"a" still has 1 task' in site.refusal("reload", "a", "--timeout", "1s")
    reload = site.spawn("reload", "a", "--timeout", "1h")
    assert site.ask("slow", "x") == "X"
    site.terminate()
    site.wait(1)
    assert reload.wait(PATIENCE) == 1


def test_a_build_that_leaves_a_thread_running_stays_mapped(site):
    serve(site)
    for trait in ("leaves-a-thread", "v2", "v3"):
        site.put("ledger", ledger(trait))
        site.command("reload", "a")
    time.sleep(0.05)  # long enough for the thread to wake in unmapped code, if it were
    assert site.ask("a", "x") == "v3 2"


STICKY = """
#include <plugbay/plugin.hpp>
inline const std::string& shared() { static const std::string text = VERSION; return text; }
struct Sticky {
  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    thread_local std::string own = VERSION;
    ctx.reply(msg, shared() + own);
  }
};
PLUGBAY_AGENT(Sticky, "sticky", VERSION)
"""


@pytest.mark.linux
def test_stale_code_never_runs_and_a_debugger_sees_symbols(site):
    def build(version):
        compile_plugin(source, site.folder / f"sticky{LIBRARY}", f'-DVERSION="{version}"')

    source = site.folder / "sticky.cpp"
    source.write_text(STICKY)
    build("v1")
    site.start({"agents": {"a": {"plugin": f"./sticky{LIBRARY}"}}})
    assert site.ask("a", "") == "v1v1"
    build("v2")
    site.command("reload", "a")
    assert site.ask("a", "") == "v2v2"
    copies = list((site.folder / ".plugbay/plugbay/plugin-copies").iterdir())
    with open(f"/proc/{site.host.pid}/maps") as maps:
        mapped = {line.split()[-1] for line in maps}
    assert any(str(copy) in mapped for copy in copies)
    assert all(
        b"Sticky::on_message" in subprocess.check_output(["nm", "-C", copy]) for copy in copies
    )


def test_reloads_under_load_lose_repeat_and_reorder_nothing(site):
    result = reload_under_load(site, reloads=60, rate=20_000)
    assert result["counted"] == result["last"] == result["sent"] > 0
    assert (result["disorder"], result["reloads"], result["refused"]) == (0, 54, 6)
    assert WINDOWS or result["descriptor_growth"] <= 1  # which would be those of Wine itself
    assert result["mapped_builds"] <= 3


@pytest.mark.heavy
@pytest.mark.linux
def test_many_reloads_with_timers_and_requests_outstanding_end_cleanly(site):
    serve(site)
    site.ask("a", "every 1")
    site.command("pause", "slow")
    site.ask("a", "request slow hello")
    descriptors = len(os.listdir(f"/proc/{site.host.pid}/fd"))
    site.command("pause", "a")  # so that no reload waits for the open request
    for _ in range(500):
        assert json.loads(site.command("reload", "a", "--json").stdout)["changes"]
    assert len(os.listdir(f"/proc/{site.host.pid}/fd")) <= descriptors + 1
    site.command("resume", "a")
    site.command("resume", "slow")
    site.stop()
    assert "heard HELLO" in site.errors()

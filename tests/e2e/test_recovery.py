"""Going on after the host has died."""

import os
import random
import re
import shutil

import pytest
from harness import PATIENCE, eventually, ledger
from kills import kill_repeatedly, pipeline, results, undisturbed
from system import BUILD, ROOT, SEGFAULT_CODE


def crash(site):
    site.host.kill()
    site.host.wait()


def segments(site):
    return sorted(site.folder.glob(".plugbay/plugbay/journal/*.segment"))


def finish(site, *args):
    return site.command("run", "--until-idle", *args)


def test_kills_at_any_moment_leave_the_undisturbed_result(site):
    expected = undisturbed(site, pipeline(20_000))
    assert kill_repeatedly(site, kills=30, seed=1, longest=0.06) > 0
    assert results(finish(site).stderr) == expected
    assert site.lines("dead-letters") == []


@pytest.mark.heavy
@pytest.mark.parametrize("call", [2, 5, 20, 60])
@pytest.mark.linux
def test_a_full_disk_stops_the_host_and_loses_nothing(site, call):
    expected = undisturbed(site, pipeline(5_000))
    site.env |= {"LD_PRELOAD": str(BUILD / "preload/libfaulty_disk.so"), "FAIL_AT": str(call)}
    assert "No space left on device" in site.refusal("run", "--until-idle")
    del site.env["FAIL_AT"]
    assert results(finish(site).stderr) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_power_cut_loses_nothing_that_was_acknowledged(site, seed):
    manifest = pipeline(0, keep="256MiB")
    lines = "".join(f"line {i}\n" for i in range(900))
    site.start(manifest)
    site.until("one", handled=21)
    site.command("send", "one", "-", input=lines)
    site.stop()
    expected = results(site.errors())

    site.start()
    site.until("three", handled=21)
    site.command("pause", "one")
    site.command("send", "one", "-", input=lines)
    synced = {path: len(path.read_bytes().rstrip(b"\0")) + 8 for path in segments(site)}
    site.command("resume", "one")
    site.until("three", handled=921)
    crash(site)
    # Of what came after the last sync, any page may have missed the disk.
    generator = random.Random(seed)
    for path in segments(site):
        with open(path, "r+b") as file:
            for page in range(0, path.stat().st_size, 4096):
                start = max(page, synced.get(path, 0))
                if start < page + 4096 and generator.random() < 0.05:
                    os.pwrite(file.fileno(), bytes(page + 4096 - start), start)
    resumed = finish(site).stderr
    assert "had not been synced" in resumed
    assert results(resumed) == expected


def held_mail(site, **more):
    """A host that has died with state, and with two messages behind a pause."""
    site.put("ledger", ledger("v1"))
    site.start({"agents": {"a": {"plugin": "ledger"}}, "send": {"to": "a", "payload": "1"}, **more})
    site.until("a", handled=1)
    site.command("pause", "a")
    site.command("send", "a", "-", input="2\n3\n")


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_run_goes_on_where_it_was_and_says_so_in_one_line(site, ending):
    held_mail(site)
    before = [m["id"] for m in site.lines("log")]
    crash(site) if ending == "kill" else site.stop()
    assert "final count" not in site.errors()
    first, last = finish(site).stderr.splitlines()
    assert "resuming run 1" in first and "2 messages" in first
    assert last == "a: final count 3"
    assert [m["id"] for m in site.lines("log")] == before
    assert finish(site).stderr == "a: final count 1\n"


@pytest.mark.parametrize("way", ["--fresh", "--stdin", "another list"])
def test_old_work_is_not_mixed_into_a_new_job(site, way):
    held_mail(site)
    crash(site)
    if way == "another list":
        site.write({"agents": {"a": {"plugin": "ledger"}}, "send": {"to": "a", "payload": "x"}})
    said = finish(site, *{"--fresh": [way], "--stdin": [way, "a"]}.get(way, [])).stderr
    assert "starting anew" in said and "2 messages" in said and "final count 1" in said
    assert [m["payload"] for m in site.lines("log", "--run", "1")] == ["1", "2", "3"]
    assert [letter["payload"] for letter in site.lines("dead-letters")] == ["2", "3"]
    site.command("dead-letters", "--retry")
    assert "final count 3" in finish(site).stderr


def test_persist_keeps_state_from_run_to_run(site):
    agents = {"kept": {"plugin": "ledger", "persist": True}, "plain": {"plugin": "ledger"}}
    manifest = {"agents": agents, "send": {"to": "broadcast", "payload": "x"}}
    for count in (1, 2):
        said = site.run(manifest).stderr
        assert f"kept: final count {count}" in said and "plain: final count 1" in said
    site.start()
    assert site.ask("kept", "x") == "v1 4"
    crash(site)
    assert "kept: final count 5" in site.command("run", "--stdin", "kept").stderr
    assert "kept: final count 1" in finish(site, "--fresh").stderr
    assert (
        "no save" in site.run({"agents": {"a": {"plugin": "echo", "persist": True}}}, code=2).stderr
    )


def test_a_build_that_refuses_the_state_costs_nothing(site):
    held_mail(site)
    site.stop()
    site.put("ledger", ledger("throws-in-restore"))
    assert "--fresh" in site.refusal("run", "--until-idle")
    site.put("ledger", ledger("v2"))
    assert "final count 3" in finish(site).stderr


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_timers_requests_streams_subscriptions_and_children_survive(site, isolation):
    names = {
        "a": "ledger",
        "asks": "looper",
        "reads": "looper",
        "sleeps": "looper",
        "slow": "handler",
    }
    site.start({"agents": {n: {"plugin": p, "isolation": isolation} for n, p in names.items()}})
    site.command("pause", "slow")
    for order in ("every 5", "subscribe news", "request slow hello", 'spawn {"plugin": "ledger"}'):
        site.ask("a", order)
    assert site.ask("a.child-1", "x") == "v1 1"
    for agent, order in [
        ("asks", "ask slow hi"),
        ("reads", "read slow stream 2"),
        ("sleeps", "sleep 1500"),
    ]:
        site.command("send", agent, order)
    site.until("slow", queued=3)
    crash(site)

    site.start()
    site.command("send", "topic:news", "x")
    assert (site.ask("a", "x"), site.ask("a.child-1", "x")) == ("v1 5", "v1 2")
    ticks = site.ps("a")["stats"]["ticks"]
    eventually(lambda: site.ps("a")["stats"]["ticks"] > ticks and "heard hello" in site.errors())
    site.stop()
    ends = {m["from_agent"]: m["payload"] for m in site.lines("log") if m["to_agent"] == "external"}
    assert (ends["asks"], ends["reads"], ends["sleeps"]) == ("hi", "0,|1,|end|", "sleep")
    assert sum(m["to_agent"] == "slow" for m in site.lines("log")) == 3


def test_a_task_in_hand_comes_again_marked_and_repeats_no_send(site):
    agents = {"a": {"plugin": "ledger", "outputs": {"out": "b"}}, "b": {"plugin": "ledger"}}
    site.start({"agents": agents})
    site.command("send", "a", "emit-and-wait go")
    (message_id,) = [m["id"] for m in site.lines("log") if m["payload"] == "emit-and-wait go"]
    for _ in range(4):  # a kill from outside blames no message, however often
        eventually(lambda: site.lines("log", "--agent", "b"))
        crash(site)
        site.launch()
        eventually(lambda: "redelivered" in site.errors())
    crash(site)
    (site.folder / "go").touch()
    said = finish(site).stderr
    assert f"redelivered {message_id}" in said
    assert said.count("final count 1") == 2


@pytest.mark.parametrize(
    ("moment", "answer"), [("after", "done"), ("before", "outcome is unknown")]
)
def test_an_effect_is_never_repeated(site, moment, answer):
    site.start({"agents": {"a": {"plugin": "looper"}}, "tools": {"act": {"plugin": "actuator"}}})
    site.command("send", "a", f"ask act {moment} never")
    eventually((site.folder / "effects").exists)
    eventually(lambda: (site.folder / "effects").read_text())
    if moment == "after":
        site.until("a", handled=1)
    crash(site)
    said = finish(site).stderr
    assert (site.folder / "effects").read_text() == moment + "\n"
    (reply,) = [m for m in site.lines("log") if m["from_agent"] == "act"]
    assert answer in reply["payload"]
    assert ("outcome is unknown" in said) == (moment == "before")


@pytest.mark.heavy
def test_a_message_that_crashes_the_host_each_time_is_dead_lettered(site):
    sends = [{"to": "a", "payload": text} for text in ("x", "segv", "x")]
    site.write({"agents": {"a": {"plugin": "ledger"}}, "send": sends})
    for _ in range(2):
        assert site.spawn("run", "--until-idle").wait(PATIENCE) == SEGFAULT_CODE
    assert "final count 2" in finish(site).stderr
    (letter,) = site.lines("dead-letters")
    assert (letter["payload"], "crashed the host" in letter["reason"]) == ("segv", True)


@pytest.mark.parametrize("fault", ["throws", "crashes"])
def test_old_mail_that_a_new_build_cannot_be_fed_is_reported_and_kept(site, fault):
    held_mail(site)
    site.command("resume", "a")
    assert site.ask("a", "word") == "v1 4"
    crash(site)
    site.put("ledger", ledger(f"{fault}-in-message"))
    for _ in range(2 if fault == "crashes" else 0):
        assert site.spawn("run", "--until-idle").wait(PATIENCE) == SEGFAULT_CODE
    site.start()
    eventually(lambda: site.lines("dead-letters"))
    eventually(lambda: 'the state of "a" lacks the dead letter' in site.errors())
    assert fault == "crashes" or "rebuilds the state from the 4 messages" in site.errors()
    assert [letter["payload"] for letter in site.lines("dead-letters")] == ["word"]


def test_an_agent_that_had_finished_stays_so(site):
    site.start({"agents": {"a": {"plugin": "looper"}, "b": {"plugin": "echo"}}})
    site.ask("a", "return")
    site.until("a", state="shutdown")
    crash(site)
    site.start()
    assert {name: agent["state"] for name, agent in site.ps().items()} == {
        "a": "shutdown",
        "b": "running",
    }


def test_mail_for_an_agent_that_has_left_the_manifest_is_kept(site):
    held_mail(site, send=[{"to": "broadcast", "payload": "1"}])
    crash(site)
    site.run({"agents": {"b": {"plugin": "echo"}}, "send": [{"to": "broadcast", "payload": "1"}]})
    assert [letter["payload"] for letter in site.lines("dead-letters")] == ["2", "3"]


def test_a_torn_tail_is_reported_and_cut_off(site):
    held_mail(site)
    crash(site)
    (path,) = segments(site)
    path.write_bytes(path.read_bytes().rstrip(b"\0")[:-1])
    said = finish(site).stderr
    assert "cut off at byte" in said and "final count 3" in said
    assert site.command("log").stderr == ""


@pytest.mark.parametrize("damage", [b"\xff" * 4, bytes(512)], ids=["flipped", "zeroed"])
def test_damage_in_the_middle_is_an_error_with_its_place_and_a_way_forward(site, damage):
    held_mail(site)
    site.command("send", "a", "-", input="more\n" * 50)
    crash(site)
    (path,) = segments(site)
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), damage, 1024)
    before = path.read_bytes()
    said = site.refusal("run")
    assert f"{path.name} is damaged at byte" in said and "--fresh" in said
    assert "external -> a: 1" in site.command("log", code=1).stdout
    finish(site, "--fresh")
    assert path.read_bytes() == before


def test_a_damaged_file_that_is_cut_at_the_named_byte_resumes_from_there(site):
    held_mail(site)
    site.command("send", "a", "-", input="more\n" * 50)
    crash(site)
    (path,) = segments(site)
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), b"\xff" * 4, 2048)
    os.truncate(path, int(re.search(r"at byte (\d+)", site.refusal("run"))[1]))
    assert 3 < int(re.search(r"final count (\d+)", finish(site).stderr)[1]) < 53


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_journal_still_opens(site, version):
    stored = ROOT / f"tests/journal/format-{version}"
    shutil.copytree(stored / "journal", site.folder / ".plugbay/plugbay/journal")
    site.write(pipeline(100, keep="64KiB"))
    assert site.lines("log")
    resumed = finish(site).stderr
    assert "resuming" in resumed
    assert results(resumed) == undisturbed(site, pipeline(100))

"""What every SDK does alike. tests/conformance/README.md describes the plugins."""

import json

import pytest
from harness import eventually
from languages import LANGUAGES, conformance_plugin
from system import kill

pytestmark = pytest.mark.parametrize("language", LANGUAGES)


def manifest(language, **keys):
    plugin = str(conformance_plugin(language, "conformer"))
    return {
        "agents": {
            "it": {"plugin": plugin, "outputs": {"out": "print"}, **keys},
            "upper": {"plugin": "upper", "role": "helper"},
            "echo": {"plugin": "echo", "role": "helper"},
            "print": {"plugin": "print"},
        }
    }


def printed(site):
    return site.output().splitlines()


def test_it_describes_itself_and_its_config_is_checked(site, language):
    file = conformance_plugin(language, "conformer")
    [plugin] = json.loads(site.command("plugins", "--json", file).stdout)
    assert (plugin["name"], plugin["version"]) == ("conformer", "1.0.0")
    assert plugin["metadata"]["description"] == "Conforms."
    assert plugin["metadata"]["ports"]["outputs"] == ["out"]
    for wrong in ({"greeting": ["a"]}, {"greting": "a"}):
        site.write(manifest(language, config=wrong))
        assert next(iter(wrong)) in site.command("check", code=2).stderr
    assert (
        "safe to reload" in site.command("plugins", "--verify", file, "--message", "count").stdout
    )


def test_messages_arrive_and_leave_whole(site, language):
    site.start(manifest(language, config={"greeting": "héllo"}))
    assert site.ask("it", "greet") == "héllo from it"
    said = site.ask("it", "inspect", "--type", "probe", "--priority", "urgent")
    assert said == f"external probe 2 {site.lines('log')[-1]['trace_id']}"
    value = {"a": [1, 2.5, 'é\n"', None, True, [], {}], "big": 2**53 + 1}
    assert json.loads(site.ask("it", f"json {json.dumps(value)}")) == value
    assert site.lines("log")[-1]["content_type"] == "json"
    assert site.ask("it", "") == "heard "
    assert site.ask("it", "stream") == "abc"
    assert site.ask("it", "send print hi there") == "sent"
    [sent] = [each for each in site.lines("log") if each["payload"] == "hi there"]
    assert sent["priority"] == "high" and sent["parent_message_id"]
    odd = b"\0\xff\xc3" + b"x" * 3_000_000
    site.command("send", "it", "-", input=odd + b"\n", text=False)
    site.stop()
    assert (site.folder / "out").read_bytes() == b"hi there\nheard " + odd + b"\ntotal 0\n"


def test_a_request_ends_in_a_reply_or_a_typed_error(site, language):
    site.start(manifest(language))
    assert site.ask("it", "ask upper quiet") == "answer QUIET"
    assert len({each["trace_id"] for each in site.lines("log")}) == 1
    assert site.ask("it", "ask nobody x") == "error 300"
    site.command("pause", "echo")
    assert site.ask("it", "hurry echo x") == "error 304"
    assert site.ask("it", "sleep 1") == "slept"


def test_tasks_take_turns_while_they_wait(site, language):
    site.start(manifest(language, max_concurrent_tasks=3))
    site.command("pause", "upper")
    waiting = [site.spawn("ask", "it", f"ask upper {word}") for word in ("one", "two")]
    site.until("upper", queued=2)
    assert site.ask("it", "count") == "1"
    site.command("resume", "upper")
    assert [each.communicate()[0] for each in waiting] == ["answer ONE\n", "answer TWO\n"]


def test_a_task_that_times_out_is_dropped_and_the_agent_goes_on(site, language):
    site.start(manifest(language))
    assert "timed out" in site.refusal("ask", "it", "sleep 3600000", "--timeout", "300ms")
    site.command("pause", "upper")
    assert "timed out" in site.refusal("ask", "it", "ask upper x", "--timeout", "300ms")
    assert site.ask("it", "count") == "1"
    assert site.ps("it")["restarts"] == 0


@pytest.mark.parametrize("how", ["fail", "panic"])
def test_a_failure_costs_only_its_message(site, language, how):
    site.start(manifest(language))
    site.ask("it", "count")
    assert "ed on purpose" in site.refusal("ask", "it", how)
    assert site.ask("it", "count") == "2"
    assert {"restarts": 0, "dead_letters": 1}.items() <= site.ps("it").items()


def test_timers_tick_and_outlast_a_reload(site, language):
    site.start(manifest(language))
    site.ask("it", "after once")
    site.ask("it", "every often")
    site.command("reload", "it")
    seen = printed(site).count("tick often")
    eventually(lambda: printed(site).count("tick often") > seen + 2)
    site.ask("it", "cancel often")
    site.command("send", "it", "mark")
    site.ask("it", "sleep 30")
    site.stop()
    assert printed(site).count("tick once") == 1
    assert printed(site)[-2:] == ["heard mark", "total 1"]


def test_it_finds_joins_and_starts_others_and_ends_itself(site, language):
    site.start(manifest(language))
    assert sorted(site.ask("it", "find role:helper").split(",")) == ["echo", "upper"]
    assert site.ask("it", "find role:none") == ""
    assert site.ask("it", "spawn aide") == "it.aide"
    assert site.ask("it.aide", "x") == "X"
    for verb, word in (("subscribe", "in"), ("unsubscribe", "out")):
        site.ask("it", f"{verb} news")
        site.command("send", "topic:news", word)
    site.ask("it", "log on the record")
    assert "on the record" in site.errors()
    site.ask("it", "finish")
    site.until("it", state="shutdown")
    site.stop()
    assert printed(site) == ["heard in", "total 0"]


def test_reloads_under_load_lose_nothing(site, language):
    site.start(manifest(language))
    feeder = site.spawn("send", "it", "-", stdin=-1)
    for _ in range(4):
        feeder.stdin.write("count\nask echo x\n" * 250)
        feeder.stdin.flush()
        site.command("reload", "it")
    feeder.stdin.close()
    assert feeder.wait() == 0
    site.until("it", handled=2000, reloads=4, dead_letters=0)
    site.stop()
    expected = [line for n in range(1, 2000, 2) for line in (str(n), "answer x")]
    assert printed(site) == [*expected, "total 2000"]


def work(site):
    for text in ("count", "ask upper x", "sleep 1", "roll"):
        site.command("send", "it", text)
    site.until("it", handled=4)
    site.until("print", handled=4)


def test_state_comes_back_after_a_crash_and_nothing_is_sent_twice(site, language):
    site.start(manifest(language))
    work(site)
    site.host.kill()
    site.host.wait()
    site.start()
    assert site.ask("it", "count") == "4"
    site.stop()
    assert printed(site) == ["total 4"]


def test_a_killed_process_is_rebuilt_with_its_task_in_flight(site, language):
    site.start(manifest(language, isolation="process"))
    work(site)
    site.command("pause", "upper")
    waiting = site.spawn("ask", "it", "ask upper late")
    site.until("upper", queued=1)
    kill(site.ps("it")["pid"])
    site.until("it", restarts=1, state="running")
    site.command("resume", "upper")
    assert waiting.communicate()[0] == "answer LATE\n"
    site.stop()
    assert printed(site)[4:] == ["total 4"]


def test_a_run_replays(site, language):
    site.start(manifest(language))
    work(site)
    site.stop()
    site.command("replay", "it")


def test_a_tool_is_declared_checked_and_called(site, language):
    file = conformance_plugin(language, "adder")
    [tool] = json.loads(site.command("plugins", "--json", file).stdout)[0]["metadata"]["tools"]
    assert (tool["name"], tool["description"]) == ("adder", "Adds two numbers.")
    assert tool["schema"]["required"] == ["a"]
    assert tool["schema"]["properties"]["b"]["type"] == "integer"
    adder = {"plugin": str(file), "outputs": {"out": "print"}}
    site.start({"tools": {"adder": adder}, "agents": {"print": {"plugin": "print"}}})
    assert site.command("call", "adder", '{"a": 2, "b": 40}').stdout == "42\n"
    assert site.command("call", "adder", '{"a": 2.0}').stdout == "3\n"
    assert "bad arguments" in site.refusal("call", "adder", '{"a": "2"}')
    assert "bad arguments" in site.refusal("call", "adder", '{"a": 2, "c": 1}')
    assert "a is negative" in site.refusal("call", "adder", '{"a": -1}')
    site.command("send", "adder", '{"a": 6}')
    site.stop()
    assert printed(site) == ["7"]

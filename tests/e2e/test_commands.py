"""The commands that read and report."""

import datetime
import json
import re
import uuid

import pytest
from harness import PATIENCE
from system import LAUNCH, ROOT

PIPE = {
    "agents": {
        "upper": {"plugin": "upper", "outputs": {"out": "a"}},
        "a": {"plugin": "handler"},
    }
}
COMMANDS = (
    "run check plugins graph new dev ps top send ask call pause resume interrupt stop"
    " chat approvals approve deny cancel reload rollback apply log trace dead-letters replay test"
)


@pytest.fixture(autouse=True)
def client_under_test(site):
    site.client = LAUNCH


@pytest.mark.parametrize("command", COMMANDS.split())
def test_each_command_has_help_with_examples_and_a_place_in_the_docs(site, command):
    text = site.command(command, "--help").stdout
    assert f"Examples:\n  plugbay {command}" in text
    reference = (ROOT / "docs/commands.md").read_text()
    for word in [f"`{command}", *re.findall(r"--[a-z-]+", text)]:
        assert word in reference


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        (["rnu"], 'did you mean "run"'),
        (["run", "--timeout", "5"], "5s or 5ms"),
        (["run", "--threads", "0"], "--threads"),
        (["send", "a"], "TEXT is required"),
        (["send", "a", "x", "--priority", "top"], "urgent"),
        ([], "Commands:"),
    ],
)
def test_bad_usage_is_exit_2(site, args, hint):
    assert hint in site.command(*args, code=2).stderr


def test_ps_has_every_promised_field(site):
    site.start(PIPE)
    fields = "name plugin version role state healthy queued handled dead_letters restarts reloads"
    assert {*fields.split(), "pid", "stats"} <= site.ps("upper").keys()
    assert site.ps("upper")["pid"] == site.host_pid()
    assert site.command("ps").stdout.splitlines()[1].split()[:3] == ["upper", "upper", "1.0.0"]


@pytest.mark.parametrize("store", ["disk", "memory"])
def test_log_and_trace_read_a_running_host(site, store):
    site.start({**PIPE, "journal": {"store": store}})
    site.command("send", "upper", "one", "--priority", "HIGH", "--type", "job")
    site.command("send", "a", "two")
    site.until("a", handled=2)
    first = site.lines("log")[0]
    assert uuid.UUID(first["id"]).version == 4
    assert datetime.datetime.fromisoformat(first["timestamp"]).tzinfo == datetime.UTC
    assert (first["type"], first["priority"], first["content_type"]) == ("task", "high", "text")
    assert first["metadata"] == {"name": "job"}
    chain = site.lines("log", "--trace", first["trace_id"][:8])
    assert [m["payload"] for m in chain] == ["one", "ONE", "ONE"]
    assert site.lines("log", "--agent", "upper") == chain
    tree = site.command("trace", chain[-1]["id"]).stdout.splitlines()[1:]
    assert [line.split()[1] for line in tree] == ["external", "upper", "a"]
    assert "no trace" in site.refusal("trace", "0" * 8)


def test_log_shows_only_the_latest_run(site):
    assert "no journal" in site.refusal("log")
    for payload in ("old", "new"):
        site.run({**PIPE, "send": {"to": "a", "payload": payload}})
    assert {m["payload"] for m in site.lines("log")} == {"new"}
    site.run({**PIPE, "journal": {"store": "memory"}})
    assert "in memory" in site.refusal("log")


def test_log_follows_until_the_host_ends(site):
    site.start(PIPE)
    follower = site.spawn("log", "--follow", "--json")
    site.command("send", "upper", "x")
    assert json.loads(follower.stdout.readline())["payload"] == "x"
    site.stop()
    assert len(follower.stdout.readlines()) == 2
    assert follower.wait(PATIENCE) == 0


def test_what_send_acknowledged_is_in_the_journal_after_a_kill(site):
    site.start({"agents": {"print": {"plugin": "print", "mailbox": {"capacity": 8}}}})
    numbers = [str(i) for i in range(100_000)]
    site.command("send", "print", "-", input="\n".join(numbers))
    site.host.kill()
    site.host.wait()
    assert [m["payload"] for m in site.lines("log")] == numbers


def test_the_journal_keeps_to_its_cap_and_says_so(site):
    site.write({"agents": {"echo": {"plugin": "echo"}}, "journal": {"keep": "1MiB"}})
    site.command("run", "--stdin", "echo", input="".join(f"{i}\n" for i in range(50_000)))
    assert sum(f.stat().st_size for f in site.folder.rglob("*.segment")) <= 1 << 20
    log = site.command("log")
    assert "trimmed" in log.stderr
    assert log.stdout.endswith(": 49999\n")


def dropping(**more):
    mailbox = {"capacity": 1, "overflow": "drop_oldest"}
    return {"agents": {"print": {"plugin": "print", "mailbox": mailbox}}, **more}


def test_dead_letters_are_retried_once_on_a_running_host(site):
    site.start(dropping())
    site.command("pause", "print")
    site.command("send", "print", "-", input="first\nsecond\n")
    (letter,) = site.lines("dead-letters")
    assert (letter["payload"], letter["agent"], letter["error"]) == ("first", "print", "full")
    site.command("resume", "print")
    site.until("print", handled=1)
    for _ in range(2):
        site.command("dead-letters", "--retry")
    site.stop()
    assert site.output() == "second\nfirst\n"
    assert site.lines("log")[-1]["trace_id"] == letter["trace_id"]
    assert site.lines("dead-letters") == []


def test_dead_letters_of_a_finished_host_are_retried_by_its_next_run(site):
    first = site.run(dropping(send=[{"to": "print", "payload": text} for text in "ab"]))
    assert (first.stdout, "1 dead letter" in first.stderr) == ("b\n", True)
    assert site.run(dropping()).stdout == ""
    site.command("dead-letters", "--retry")
    assert site.run(dropping()).stdout == "a\n"


def test_graph_draws_the_wiring_and_keeps_names_as_text(site):
    worker = {"plugin": "echo", "subscribe": 'a"]<b', "uses": "p", "outputs": {"out": "role:r"}}
    site.write({"agents": {"w": {**worker, "replicas": 2}, "p": {"plugin": "print", "role": "r"}}})
    assert site.command("graph").stdout.splitlines() == [
        "flowchart LR",
        '  n0["w (echo) x2"]',
        '  n1["p (print)"]',
        '  n2(["role:r"])',
        '  n3(["topic:a#34;]#60;b"])',
        '  n0 -->|"out"| n2',
        "  n3 --> n0",
        '  n0 -.->|"uses"| n1',
        "  n2 -.-> n1",
    ]
    assert r'n3 [label="topic:a\"]<b"' in site.command("graph", "--format", "dot").stdout


def test_top_shows_rates_queues_and_latency(site):
    source = {"plugin": "metronome", "outputs": {"out": "sink"}}
    site.start(
        {"agents": {"source": source, "sink": {"plugin": "ledger"}, "held": {"plugin": "echo"}}}
    )
    site.ask("source", "rate 5000")
    site.command("pause", "held")
    site.command("send", "held", "x")
    heading, *rows = site.command("top", "--interval", "500ms", "--count", "1").stdout.splitlines()
    busiest, _, held = (dict(zip(heading.split(), row.split(), strict=True)) for row in rows)
    assert (busiest["NAME"], int(busiest["DONE/S"]) > 0, busiest["WORK"][-1]) == ("sink", True, "s")
    assert (held["STATE"], held["QUEUED"], held["WAIT"]) == ("paused", "1", "-")


def test_plugins_lists_the_bundled_ones_with_their_schemas(site):
    assert "tools: calculator" in site.command("plugins").stdout
    (calculator,) = json.loads(site.command("plugins", "calculator", "--json").stdout)
    (tool,) = calculator["metadata"]["tools"]
    assert (tool["schema"]["required"], tool["metadata"]) == (["expression"], {"read_only": True})

"""The manifests in configs/, and the bundled plugins."""

import collections
import os
import pty
import random
import subprocess

import pytest
from harness import PATIENCE, eventually
from system import ROOT
from team import next_approval


def config(name):
    return (ROOT / "configs" / name).read_text()


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
@pytest.mark.linux
def test_every_config_passes_check(site, path):
    assert "ok" in site.command("check", path).stdout


def test_hello_goes_through_three_libraries_under_one_trace(site):
    assert site.run(config("hello.yaml")).stdout == "HELLO MOSESAIC\n"
    log = site.lines("log")
    hops = [(m["from_agent"], m["to_agent"]) for m in log]
    assert hops == [("external", "echo"), ("echo", "upper"), ("upper", "print")]
    assert [m["parent_message_id"] for m in log] == [None, log[0]["id"], log[1]["id"]]
    assert len({m["trace_id"] for m in log}) == 1


def test_the_team_does_all_tasks_and_ends_by_broadcast(site):
    site.write(config("team.yaml"))
    run = site.command("run")
    for worker in ("worker-1", "worker-2"):
        said = [line for line in run.stdout.splitlines() if line.startswith(worker)]
        assert said[:10] == [f"{worker} did task {n}" for n in range(1, 11)]
        assert said[10].endswith("status: 10 tasks published to 2 workers")
    assert run.stderr == ""
    assert site.lines("log")[-1]["to_agent"] == "broadcast"


def test_services_answer(site):
    site.start(config("services.yaml"))
    assert site.ask("upper", "héllo") == "HéLLO"
    site.command("send", "upper", "hello")
    site.stop()
    assert site.output() == "1 HELLO\n"


def test_word_count_agrees_with_coreutils(site):
    text = b"".join(p.read_bytes() for p in sorted((ROOT / "host").rglob("*.cpp")))
    text += b"\r\n\n\ttabs\vand\fLatin-1 caf\xe9 \0 no newline at the end"
    pipeline = "tr -s '[:space:]' '\\n' | grep -av '^$' | sort | uniq -c | sed 's/^ *//'"
    env = {**os.environ, "LC_ALL": "C"}
    expected = subprocess.run(pipeline, shell=True, input=text, capture_output=True, env=env)
    site.write(config("word-count.yaml"))
    assert site.command("run", "--stdin", "split", input=text, text=False).stdout == expected.stdout
    splitters = {m["from_agent"] for m in site.lines("log", "--agent", "count")}
    assert {"split.1", "split.2", "split.3", "split.4"} <= splitters


@pytest.mark.heavy
@pytest.mark.linux
def test_word_count_stays_small_with_many_words_and_a_stalled_reader(site):
    generator = random.Random(1)
    words = [f"{generator.randrange(3_000_000):040}" for _ in range(2_000_000)]
    source = site.folder / "words"
    source.write_text("".join(" ".join(words[i : i + 10]) + "\n" for i in range(0, len(words), 10)))
    site.write(config("word-count.yaml"))
    with open(source) as text:
        site.start(None, "--stdin", "split", stdin=text, stdout=subprocess.PIPE)
    eventually(lambda: site.ps("print")["queued"] > 100)
    with open(f"/proc/{site.host.pid}/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    counted = {line.split()[1]: int(line.split()[0]) for line in site.host.stdout}
    site.wait()
    assert counted == collections.Counter(words)
    assert peak < 100 * 1024


def test_the_calculator_is_right_or_says_why_not(site):
    site.start(config("services.yaml"))

    def arguments(expression):
        return ("call", "calculator", f'{{"expression": "{expression}"}}')

    results = {"0.1+0.2": "0.3", "-2^2": "-4", "2^3^2": "512", "8/2/2": "2", "1e3 % 7": "6"}
    results |= {"2^53": "9007199254740992", "SQRT(16) - -1": "5", "1/3": "0.333333333333333"}
    for expression, result in results.items():
        assert site.command(*arguments(expression)).stdout == result + "\n"
    reasons = {"1/0": "division by zero", "2 3": "character 3", "(1": "expected )", "": "a number"}
    reasons |= {"sqrt(-1)": "not a real", "(" * 9999: "deeper", "1,5": "operator", "x": '"x"'}
    for expression, reason in reasons.items():
        assert reason in site.refusal(*arguments(expression))


@pytest.mark.linux
def test_print_fails_the_run_if_it_cannot_write(site):
    site.write(config("hello.yaml"))
    with open("/dev/full", "w") as full:
        run = site.spawn("run", "--until-idle", stdout=full)
    assert "No space left" in run.communicate(timeout=PATIENCE)[1]
    assert run.returncode == 1


@pytest.mark.linux
def test_control_characters_do_not_reach_a_terminal(site):
    reader, terminal = pty.openpty()
    site.start(config("services.yaml"), stdout=terminal)
    site.command("send", "print", "\x1b[2Jfirst")
    site.until("print", handled=1)
    for command in (
        ["ask", "upper", "\x1b[2J\x9b"],
        ["log"],
        ["log", "--json", "--agent", "upper"],
    ):
        assert site.spawn(*command, stdout=terminal).wait() == 0
    os.write(terminal, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(reader, 65536)
    assert b"\\x1b[2Jfirst" in shown
    assert b"\x1b" not in shown and "\x9b".encode() not in shown


@pytest.mark.linux
@pytest.mark.parametrize("name", ["documents", "triage", "debate"])
def test_the_teams_pass_their_offline_tests(site, name):
    assert " 0 failed" in site.command("test", ROOT / f"configs/tests/{name}.yaml").stdout


@pytest.mark.linux
def test_triage_goes_from_a_line_in_a_log_to_a_report(site, provider):
    provider.answer = ['{"severity": "high", "summary": "No room"}']
    site.env["MODEL_URL"] = provider.url + "/v1"
    site.start(config("triage.yaml"))
    (site.folder / "app.log").write_text("INFO fine\nERROR disk full\n")
    site.command("approve", next_approval(site)["id"])
    eventually(lambda: site.output() == "high: No room\n")
    assert (site.folder / "incidents.md").read_text() == "- No room\n  `ERROR disk full`\n"

"""`plugbay test`, and tests made from traces."""

import json
import re
from xml.etree import ElementTree

import pytest
from harness import eventually
from system import LIBRARY, SEGFAULT

TEAM = {
    "agents": {"a": {"plugin": "looper"}, "upper": {"plugin": "upper", "replicas": 2}},
    "tools": {"act": {"plugin": "actuator"}, "calculator": {"plugin": "calculator"}},
    "send": {"to": "act", "payload": "from-the-list"},
}

PASSING = """
tests:
  - name: a stand-in answers by rule
    stand_ins:
      act:
        - {when: first, reply: one, once: true}
        - {contains: fail, error: out of order}
        - {reply: {a: 1, b: [2]}}
    steps:
      - ask: {to: a, payload: ask act first}
      - expect: {from: a, to: act, payload: first}
      - expect: {from: a, kind: result, payload: one}
      - ask: {to: a, payload: ask act first}
      - expect: {from: a, to: external, payload: {b: [2], a: 1}}
      - ask: {to: a, payload: ask act fail}
      - expect: {from: a, kind: error, contains: out of order}
  - name: time is virtual
    steps:
      - send: {to: a, payload: sleep 86400000}
      - advance: 23h
      - expect_no: {from: a}
      - advance: 1h
      - expect: {from: a, payload: sleep}
      - ask: {to: a, payload: sleep 86400000, timeout: 1h}
      - advance: 1h
      - expect: {kind: error, contains: timed out}
"""


def run_tests(site, text, *args, code):
    site.write(TEAM)
    (site.folder / "t.yaml").write_text(text)
    return site.command("test", "t.yaml", *args, code=code)


def test_tests_send_stand_in_advance_and_expect(site):
    assert run_tests(site, PASSING, code=0).stdout.endswith("2 passed, 0 failed\n")
    assert not (site.folder / "effects").exists() and not (site.folder / ".plugbay").exists()


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("expect: {from: upper, payload: <b>}", "upper.1 -> external: <B>"),
        ("expect: {to: upper}", "expected a message to upper"),
        ("expect_no: {from: upper}", "but saw"),
        ("send: {to: nobody}\n  - expect: {to: a}", "not found"),
        ("expect_no: {from: uper}", 'no agent "uper"; did you mean "upper"'),
    ],
)
def test_a_failure_names_its_line_and_what_happened_instead(site, step, reason):
    text = (
        f"tests:\n- name: a <name>\n  steps:\n  - ask: {{to: upper.1, payload: <b>}}\n  - {step}\n"
    )
    said = run_tests(site, text, "--junit", "report.xml", code=1).stdout
    assert "t.yaml:5:" in said and reason in said
    suite = ElementTree.parse(site.folder / "report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    assert suite.find("testcase").get("name") == "a <name>"
    assert reason in suite.find("testcase/failure").text


def test_mail_that_fails_must_be_expected_to(site):
    text = "tests:\n- steps:\n  - send: {to: a, payload: throw}\n  - "
    said = run_tests(site, text + "expect_no: {kind: error}", code=1).stdout
    assert "dead-letter external -> a: throw" in said
    run_tests(site, text + "expect: {to: a, kind: dead-letter}", code=0)


def test_a_crash_fails_only_its_own_test(site):
    site.write({"agents": {"a": {"plugin": "ledger"}}})
    tests = [
        {"name": word, "steps": [{"ask": {"to": "a", "payload": word}}, {"expect": {"from": "a"}}]}
        for word in ("first", "segv", "last")
    ]
    (site.folder / "t.yaml").write_text(json.dumps({"tests": tests}))
    done = site.command("test", "t.yaml", "--junit", "report.xml", code=1)
    assert "FAIL  segv" in done.stdout and done.stdout.endswith("2 passed, 1 failed\n")
    assert f"ledger{LIBRARY}" in done.stderr
    assert SEGFAULT in ElementTree.parse(site.folder / "report.xml").find(".//failure").text


def test_random_numbers_are_the_same_in_every_test(site):
    site.write({"agents": {"a": {"plugin": "ledger"}}})
    steps = [{"ask": {"to": "a", "payload": word}} for word in ("roll", "last")]
    test = {"steps": [*steps, {"expect": {"payload": "shown on failure"}}]}
    (site.folder / "t.yaml").write_text(json.dumps({"tests": [test, test]}))
    first, second = re.findall(r"external: (\d+)\n", site.command("test", "t.yaml", code=1).stdout)
    assert first == second != "0"


def test_a_trace_that_a_timer_began_cannot_become_a_test(site):
    site.start({"agents": {"a": {"plugin": "ledger"}}})
    site.ask("a", "every 20")
    tick = eventually(lambda: [m for m in site.lines("log") if m["type"] == "control"])[0]
    assert "begins with a timer" in site.refusal("trace", tick["id"], "--as-test")


def test_messages_on_one_route_must_come_in_the_order_expected(site):
    steps = [f"ask: {{to: a, payload: {word}}}" for word in ("x", "y")]
    steps += [f"expect: {{from: a, payload: {word}}}" for word in ("y", "x")]
    text = "tests:\n- steps:\n" + "".join(f"  - {step}\n" for step in steps)
    assert "came before" in run_tests(site, text, code=1).stdout


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("tests: [{steps: [{expcet: {to: a}}]}]", 'did you mean "expect"'),
        ("tests: [{steps: [{send: {to: a}}]}]", "expects nothing"),
        ("tests: [{steps: [{send: {to: a}, expect_no: {to: a}}]}]", "does one thing"),
        ("tests: [{stand_ins: {a: [{when: x}]}, steps: [{expect: {to: a}}]}]", "either a reply"),
        ("tests: []", "no tests"),
    ],
)
def test_a_mistake_in_a_test_file_is_exit_2(site, text, reason):
    assert reason in run_tests(site, text, code=2).stderr


@pytest.mark.parametrize("order", ['ask-three act "${X}"\\é', "sleep 30", "ask upper x", "throw"])
def test_a_trace_becomes_a_test_that_passes_without_its_tools(site, order):
    site.start({**TEAM, "send": []})
    site.spawn("ask", "a", order).wait()
    site.stop()
    (site.folder / "effects").unlink(missing_ok=True)
    made = site.command("trace", site.lines("log")[0]["id"], "--as-test").stdout
    run_tests(site, made, code=0)
    assert not (site.folder / "effects").exists()
    run_tests(site, made.replace(order[:5], "other", 1), code=1)


def test_a_trace_is_drawn_as_a_sequence_diagram(site):
    site.run({**TEAM, "send": {"to": "a", "payload": "ask upper.1 a;b#"}})
    lines = site.command("trace", site.lines("log")[0]["id"], "--mermaid").stdout.splitlines()
    assert lines[:3] == ["sequenceDiagram", "  participant p0 as external", "  participant p1 as a"]
    assert [line.split(":")[0].strip() for line in lines[4:]] == [
        "p0->>p1",
        "p1->>p2",
        "p2-->>p1",
        "p1-->>p0",
    ]
    assert lines[-1].endswith("A#59;B#35;")

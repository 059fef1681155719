import json

import pytest
from harness import PATIENCE, eventually
from team import mistakes, next_approval, reasoner, scripted

HELPERS = {name: {"plugin": name} for name in ("upper", "echo", "calculator", "print")}


def manifest(steps, others=None, **config):
    flow = {"plugin": "workflow", "config": {"steps": steps, **config}, "outputs": {"out": "print"}}
    return {"agents": {"flow": flow, **HELPERS, **(others or {})}}


def test_each_step_starts_as_soon_as_what_it_needs_is_there(site):
    steps = {
        "slow": {"ask": "echo"},
        "first": {"ask": "upper"},
        "second": {"ask": "upper", "input": "{{ first }} two"},
        "last": {"input": {"both": ["{{slow}}", "{{ second }}"], "n": "{{ length(second) }}"}},
    }
    site.start(manifest(steps))
    site.command("pause", "echo")
    caller = site.spawn("ask", "flow", "{{ one }}")
    site.until("upper", handled=2)
    site.command("resume", "echo")
    result = json.loads(caller.communicate(timeout=PATIENCE)[0])
    assert result == {"both": ["{{ one }}", "{{ ONE }} TWO"], "n": 13}
    assert "flow: the same over" in site.command("replay", "flow").stdout


def test_a_branch_that_is_not_taken_is_skipped_with_what_follows_it(site):
    steps = {
        "big": {"if": "input.n > 10", "input": "big"},
        "loud": {"ask": "upper", "input": "{{ big }}"},
        "small": {"if": "{{ not big }}", "input": "small"},
    }
    site.start(manifest(steps, output="{{ loud or small }}"))
    assert [site.ask("flow", f'{{"n": {n}}}', "--json") for n in (11, 10)] == ["BIG", "small"]
    assert site.ps("upper")["accepted"] == 1
    assert 'step "big": input has no "n"; it is text' in site.refusal("ask", "flow", "11")


EXPRESSIONS = {
    "input.list[0] == 1.0 and input.list[-1] == 'two'": True,
    "input['a b'].c-d": None,
    "'wo' in input.list[1] and 1 in input.list and 'x' not in input": True,
    "not (1 < 2) or 'b' >= 'a' and 2 <= 1": False,
    'json(input.text).k != "v"': False,
    "lines(input.lines)": ["é", " b"],
    "length(lower(trim(' AB ')))": 2,
    "number('-1.5') < 0": True,
    "'' or 0 or NULL or 'last'": "last",
}


def test_expressions(site):
    site.start(manifest({"all": {"input": [f"{{{{ {text} }}}}" for text in EXPRESSIONS]}}))
    given = {"list": [1, "two"], "a b": {"c-d": None}, "text": '{"k": "v"}'}
    given["lines"] = "\ufeffé\r\n\r\n b\n"
    assert json.loads(site.ask("flow", json.dumps(given), "--json")) == list(EXPRESSIONS.values())


def test_a_map_keeps_its_order_and_its_width_and_may_skip_failures(site):
    each = {"for_each": "lines(input)", "ask": "calculator", "parallel": 3, "on_failure": "skip"}
    site.start(manifest({"each": {**each, "input": {"expression": "{{ index }}/{{ item }}"}}}))
    site.command("pause", "calculator")
    caller = site.spawn("ask", "flow", "1\n0\n1\n1\n2")
    site.until("calculator", queued=3)
    site.command("resume", "calculator")
    assert json.loads(caller.communicate(timeout=PATIENCE)[0]) == [0, None, 2, 3, 2]
    assert site.ask("flow", "") == "[]"
    assert len(json.loads(site.ask("flow", "1\n" * 5000))) == 5000


def test_a_loop_ends_by_its_condition_or_fails_at_its_bound(site):
    doubling = {"expression": "{{ result or input }} * 2"}
    site.start(manifest({"grow": {"ask": "calculator", "input": doubling, "until": "result > 50"}}))
    assert site.ask("flow", "4") == "64"
    assert "did not hold within 5 rounds" in site.refusal("ask", "flow", "1")


def test_a_step_is_retried_up_to_its_limit(site):
    flaky = scripted(*[{"error": "busy", "once": True}] * 5, {"text": "at last"})
    site.start(manifest({"s": {"ask": "m", "retries": 2, "retry_delay": "1ms"}}, {"m": flaky}))
    assert 'step "s": m: busy' in site.refusal("ask", "flow", "x")
    assert (site.ask("flow", "x"), site.ps("m")["accepted"]) == ("at last", 6)
    site.command("pause", "flow")
    assert "5 requests" in site.command("dead-letters", "--retry").stderr
    assert (site.ps("flow")["queued"], site.ps("m")["accepted"]) == (1, 6)


def test_a_denied_step_is_not_tried_again(site):
    guarded = {"gate": {"plugin": "echo", "approval": "required"}}
    site.start(manifest({"s": {"ask": "gate", "retries": 2, "retry_delay": "1ms"}}, guarded))
    caller = site.spawn("ask", "flow", "x")
    site.command("deny", next_approval(site)["id"])
    assert "denied the call" in caller.communicate(timeout=PATIENCE)[1]


def test_a_step_runs_only_if_all_that_it_needs_have(site):
    steps = {"ok": {"if": "input == 5", "input": "x"}, "ready": {"input": "x"}}
    site.start(manifest(steps | {"act": {"needs": ["ok", "ready"], "ask": "upper", "input": "x"}}))
    assert [site.ask("flow", number, "--json") for number in "45"] == ["", "X"]
    assert 'cannot compare "5" with 5; number()' in site.refusal("ask", "flow", "5")


@pytest.mark.parametrize("earlier", [{}, {"first": {"ask": "upper"}}])
def test_a_run_whose_steps_have_changed_becomes_a_dead_letter_and_asks_no_more(site, earlier):
    guarded = {"gate": {"plugin": "echo", "approval": "required"}}
    steps = earlier | {"s": {"ask": "gate", "needs": list(earlier)}}
    site.start(manifest(steps, guarded))
    site.command("send", "flow", "x")
    next_approval(site)
    site.stop()
    site.run(manifest(steps | {"s": {**steps["s"], "ask": "upper"}}, guarded))
    letters = {letter["agent"]: letter["reason"] for letter in site.lines("dead-letters")}
    assert letters.keys() == {"flow", "gate"} and "config has changed" in letters["flow"]


def test_check_finds_every_mistake_with_its_line(site):
    lines = {
        "a: {ask: uper}": 'did you mean "upper"',
        "b: {input: '{{ nothing }}'}": '"nothing" is no step',
        "c: {input: '{{ item }}'}": '"item" is no step',
        "d: {input: x, if: 'a = 1'}": 'expected an operator at "= 1"',
        "e: {input: '{{ a'}": "is never closed",
        "f: {input: '{{ g }}'}": "it waits for itself: f -> g -> f",
        "input: {ask: upper}": "a step's name is",
        "h: {needs: a}": "it needs ask or input",
        "i: {input: '{{ size(a) }}'}": '"size" is no function',
        f"j: {{input: '{{{{ {'(' * 9999} }}}}'}}": "more than 200 parts",
    }
    text = "agents:\n upper: {plugin: upper}\n flow:\n  plugin: workflow\n  config:\n   steps:\n"
    text += "".join(f"    {line}\n" for line in [*lines, "g: {input: x, needs: f}"])
    said = mistakes(site, text).splitlines()
    for number, reason in enumerate(lines.values(), 7):
        assert any(it.startswith(f"plugbay.yaml:{number}:") and reason in it for it in said), reason


@pytest.mark.linux
@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_run_is_resumed_and_no_answered_call_is_paid_for_twice(site, provider, ending):
    def answer(body):
        text = body["messages"][-1]["content"]
        if text == "2: c":
            provider.gate.wait()
        return text[-1].upper()

    provider.answer = answer
    steps = {
        "first": {"ask": "writer", "input": "1: {{ input }}"},
        "each": {
            "for_each": "lines('a\nb\nc')",
            "ask": "writer",
            "input": "2: {{ item }}",
            "needs": "first",
        },
        "last": {"ask": "writer", "input": "3: {{ each[2] }}"},
    }
    others = {"writer": reasoner(), "model": provider.model()}
    site.start(
        manifest(steps, others, output="{{ first }} {{ each }} {{ last }}"), "--drain", "50ms"
    )
    site.command("send", "flow", "x")
    site.until("writer", handled=3)
    eventually(lambda: len(provider.requests) == 4)
    site.host.kill() if ending == "kill" else site.terminate()
    site.host.wait()
    provider.gate.set()
    assert site.command("run", "--until-idle").stdout == 'X ["A","B","C"] C\n'
    asked = sorted(body["messages"][-1]["content"] for body in provider.requests)
    assert asked == ["1: x", "2: a", "2: b", "2: c", "2: c", "3: C"]

import json

import pytest
from harness import PATIENCE
from team import mistakes, reasoner, says, scripted, steps

MEMBERS = {
    "upper": {"plugin": "upper", "tags": ["shouting"]},
    "numbers": {"plugin": "line-numbers", "tags": ["numbering"]},
    "broken": scripted({"error": "down"}, tags=["shouting"]),
    "stuck": {"plugin": "echo"},
    "mirror": says("{{input}}"),
}


def team(pattern, *members, **config):
    return {"plugin": "coordinator", "config": {"pattern": pattern, "members": members, **config}}


def serve(site, **agents):
    site.start({"agents": {**MEMBERS, **agents}})
    site.command("pause", "stuck")


def test_sequential_pipes_each_answer_on_and_teams_nest(site):
    inner = team("sequential", "upper", "numbers")
    serve(site, inner=inner, outer=team("sequential", "inner", "inner", "mirror"))
    done = site.command("ask", "outer", "a b", "--stream")
    assert (done.stdout, done.stderr) == ("2 1 A B\n", "[inner] 1 A B\n[inner] 2 1 A B\n")


def test_parallel_asks_all_at_once_and_gathers_or_has_a_judge_combine(site):
    serve(site, t=team("parallel", "stuck", "upper"), j=team("parallel", "upper", judge="mirror"))
    caller = site.spawn("ask", "t", "x")
    site.until("upper", handled=1)
    site.command("resume", "stuck")
    gathered = json.loads(caller.communicate(timeout=PATIENCE)[0])
    assert gathered == {"answers": {"stuck": "x", "upper": "X"}, "failures": {}}
    assert "[upper]\nX" in site.ask("j", "x")


@pytest.mark.parametrize("pattern", "sequential parallel consensus debate handoff".split())
def test_a_member_that_fails_or_times_out_fails_the_team_unless_it_may_be_skipped(site, pattern):
    more = {"consensus": {"quorum": 1}, "debate": {"judge": "mirror", "rounds": 1}}.get(pattern, {})
    serve(
        site,
        fails=team(pattern, "broken", "upper", **more),
        waits=team(pattern, "stuck", "upper", timeout="100ms", **more),
        skips=team(pattern, "broken", "stuck", "upper", timeout="1s", on_failure="skip", **more),
        lost=team(pattern, "broken", on_failure="skip", **more),
    )
    assert "down" in site.refusal("ask", "fails", "x")
    assert "timed out after 100ms" in site.refusal("ask", "waits", "x")
    assert "X" in site.ask("skips", "x")
    assert [step["member"] for step in steps(site, "skip")] == ["broken", "stuck"]
    assert "down" in site.refusal("ask", "lost", "x")


def test_consensus_needs_a_majority_and_may_vote_again_or_ask_a_judge(site):
    voters = {"yes": says("Yes."), "also": says(" yes"), "no": says("No")}
    voters["swayed"] = scripted({"contains": "[no]\nNo", "text": "no!"}, {"text": "Maybe"})
    serve(
        site,
        **voters,
        agreed=team("consensus", "no", "yes", "also"),
        split=team("consensus", "no", "yes", "swayed"),
        again=team("consensus", "no", "yes", "swayed", rounds=2),
        judged=team("consensus", "no", "yes", judge="mirror"),
    )
    assert (site.ask("agreed", "?"), site.ask("again", "?")) == ("Yes.", "No")
    assert "no consensus" in site.refusal("ask", "split", "?")
    assert "These answers disagree" in site.ask("judged", "?")


def test_a_manager_without_a_model_goes_by_tags(site):
    serve(site, m=team("manager", "broken", "numbers", "upper", on_failure="skip"))
    assert site.ask("m", "x", "--type", "shouting") == "X"
    assert site.ask("m", "Numbering, please") == "1 Numbering, please"
    assert "their tags are: numbering, shouting" in site.refusal("ask", "m", "renumbering")


def test_a_manager_with_a_model_delegates_and_sums_up(site):
    def plan(member):
        calls = [{"name": name, "arguments": {"message": "x"}} for name in ("numbers", member)]
        return {"contains": member, "role": "user", "tool_calls": calls}

    model = scripted(plan("upper"), plan("broken"), {"text": "Heard {{input}}"})
    members = ("upper", "numbers", "broken")
    serve(
        site,
        model=model,
        m=team("manager", *members, model="model"),
        lenient=team("manager", *members, model="model", on_failure="skip"),
    )
    assert site.ask("m", "use upper") == "Heard X"
    asked = next(m["payload"] for m in site.lines("log") if m["to_agent"] == "model")
    assert "Its capabilities: shouting" in asked
    assert "down" in site.refusal("ask", "m", "use broken")
    assert site.ask("lenient", "use broken") == "Heard Error: broken: down"


def test_a_hand_off_passes_a_note_and_the_session_stays_with_the_new_member(site):
    def transfer(to):
        return [{"name": f"transfer_to_{to}", "arguments": {"note": "an angry one"}}]

    model = scripted(
        {"instructions": "front", "contains": "refund", "tool_calls": transfer("billing")},
        {"instructions": "billing", "contains": "loop", "tool_calls": transfer("front")},
        {"instructions": "front", "text": "front here"},
        {"text": "billing got {{input}}"},
    )
    desks = {name: reasoner(instructions=name) for name in ("front", "billing")}
    serve(site, model=model, **desks, desk=team("handoff", "front", "billing"))
    answer = site.ask("desk", "refund", "--session", "s", "--stream")
    assert answer == "billing got refund\n\nA note from front: an angry one"
    site.command("reload", "desk")
    assert site.ask("desk", "more", "--session", "s") == "billing got more"
    assert site.ask("desk", "more") == "front here"
    assert "limit of 10 hand-offs" in site.refusal("ask", "desk", "refund loop")
    assert "desk: the same over" in site.command("replay", "desk").stdout


def test_check_finds_mistakes_with_their_places(site):
    said = mistakes(
        site,
        "agents:\n"
        "  upper: {plugin: upper}\n"
        "  a: {plugin: coordinator, config: {pattern: debate, members: [uper], quorum: 1}}\n"
        "  b: {plugin: coordinator, config: {pattern: parallel, members: b}}\n"
        "  c: {plugin: coordinator, config: {pattern: parallel, members: upper, timeout: 5}}\n",
    )
    assert 'plugbay.yaml:3:64: there is no agent "uper"; did you mean "upper"' in said
    assert '3:37: config of "a": pattern: a debate needs a judge' in said
    assert "quorum: it is only for consensus" in said
    assert "goes in a circle" in said and "5s" in said

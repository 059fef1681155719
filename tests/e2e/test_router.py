import json

from team import call, mistakes, reasoner, says, scripted

BROKEN = scripted({"error": "down"})


def router(**config):
    return {"plugin": "router", "config": config}


def test_it_falls_back_in_order_and_counts_tokens_once(site):
    agents = {"broken": BROKEN, "stuck": says("no"), "good": says("one two"), "a": reasoner()}
    agents["model"] = router(models=["broken", "stuck", "good"], timeout="1s")
    site.start({"agents": {**agents, "lost": router(models="broken")}})
    site.command("pause", "stuck")
    assert site.ask("a", "hi", "--stream") == "one two"
    assert ", 3 tokens" in site.command("trace", site.lines("log")[0]["id"]).stdout
    assert "every model failed: broken: down" in site.refusal("ask", "lost", "hi")
    assert len(call(site, "lost/embed", texts=["x"])["vectors"]) == 1


def test_it_does_not_fall_back_once_it_has_spoken(site):
    agents = {"cut": {"plugin": "handler"}, "good": says("x"), "r": router(models=["cut", "good"])}
    site.start({"agents": agents})
    assert "the stream broke" in site.refusal("ask", "r", "stream 2 cut", "--stream")
    assert site.ps("good")["accepted"] == 0


def test_it_takes_the_cheapest_that_is_able(site):
    agents = {"big": says("big", tags=["vision"]), "small": says("small")}
    agents["model"] = router(models=["big", "small"], costs={"big": 10, "small": 0.5})
    agents |= {"a": reasoner(), "b": reasoner(needs="vision"), "c": reasoner(needs="smell")}
    site.start({"agents": agents})
    assert (site.ask("a", "hi"), site.ask("b", "hi")) == ("small", "big")
    assert "no model has all of: smell" in site.refusal("ask", "c", "hi")


def test_a_rate_limit_sends_calls_elsewhere_and_then_makes_them_wait(site):
    rates = {"x": {"calls": 2}, "y": {"calls": 1, "per": "1h"}}
    site.write(
        {"agents": {"x": says("x"), "y": says("y"), "r": router(models=["x", "y"], rates=rates)}}
    )
    steps = [{"ask": {"to": "r", "payload": "hi"}}] * 4
    steps += [{"expect": {"from": "r", "to": "external", "payload": it}} for it in "xxy"]
    steps += [{"advance": "59s"}, {"expect_no": {"from": "r", "to": "external"}}, {"advance": "1s"}]
    steps += [{"expect": {"from": "r", "to": "external", "payload": "x"}}]
    (site.folder / "t.yaml").write_text(json.dumps({"tests": [{"steps": steps}]}))
    site.command("test", "t.yaml")


def test_check_knows_its_models(site):
    said = mistakes(
        site, {"agents": {"x": says("x"), "r": router(models=["x", "z"], costs={"y": 1})}}
    )
    assert 'no agent "z"' in said and "costs.y: it is not among" in said

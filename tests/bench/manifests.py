"""Each scenario as a Plugbay manifest."""

from typing import Any

from scenario import Scenario

Entry = dict[str, Any]


def agent(plugin: str, scenario: Scenario | None = None, out: Any = None, **keys: Any) -> Entry:
    entry = {"plugin": plugin, **keys}
    if scenario:
        entry["config"] = scenario.numbers()
    if out:
        entry["outputs"] = {"out": out}
    return entry


def isolation(scenario: Scenario) -> Entry:
    return {"isolation": "process"} if scenario.is_isolated else {}


def start(*names: str) -> list[Entry]:
    return [{"to": name, "payload": "go"} for name in names]


def ring(scenario: Scenario) -> Entry:
    names = ["head", *(f"m{index}" for index in range(1, scenario.agents)), "head"]
    agents = {"head": agent("ring_head", scenario, names[1])}
    for name, following in zip(names[1:-1], names[2:], strict=True):
        agents[name] = agent("relay", out=following, **isolation(scenario))
    return {"agents": agents, "send": start("head")}


def stream(scenario: Scenario) -> Entry:
    senders = [f"s{index}" for index in range(scenario.senders)]
    receivers = [f"r{index}" for index in range(scenario.agents)]
    topics = [f"t{index}" for index in range(scenario.topics)]
    sender = agent("sender", scenario, None if topics else receivers)
    receiver = agent("receiver", scenario, "timekeeper", subscribe=topics, **isolation(scenario))
    agents = {
        "timekeeper": agent("timekeeper", scenario, senders),
        **dict.fromkeys(senders, sender),
        **dict.fromkeys(receivers, receiver),
    }
    return {"agents": agents, "send": start("timekeeper")}


def relay(scenario: Scenario) -> Entry:
    agents = {
        "timekeeper": agent("timekeeper", scenario, "sender"),
        "sender": agent("sender", scenario, "relay"),
        "relay": agent("relay", out="receiver", **isolation(scenario)),
        "receiver": agent("receiver", scenario, "timekeeper"),
    }
    return {"agents": agents, "send": start("timekeeper")}


def latency(scenario: Scenario) -> Entry:
    sources = {"pacer": agent("pacer", scenario, "probe")}
    if scenario.senders > 0:
        sources["flooder"] = agent("flooder", scenario, "probe/flood")
    return {"agents": {**sources, "probe": agent("probe", scenario)}, "send": start(*sources)}


def idle(scenario: Scenario) -> Entry:
    agents = {"idler": agent("idler", replicas=scenario.agents), "print": agent("print")}
    # Nothing is delivered until every agent has started.
    return {"agents": agents, "send": [{"to": "print", "payload": "ready"}]}


SHAPES = {build.__name__: build for build in (ring, stream, relay, latency, idle)}

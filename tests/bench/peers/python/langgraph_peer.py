"""The scenarios on LangGraph, with no checkpointer. A node is an agent; a state update is mail."""

import asyncio
import itertools
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from types import SimpleNamespace
from typing import Annotated, TypedDict

from langgraph.channels import Topic
from langgraph.graph import END, START, StateGraph
from protocol import Payload, Tally, payload_of, print_report, read_arguments

UNLIMITED = {"recursion_limit": sys.maxsize}


class Token(TypedDict):
    value: int


class Mail(TypedDict):
    # A topic holds what was written in the step before.
    payloads: Annotated[Sequence[Payload], Topic(Payload)]


class Greeting(TypedDict):
    text: str


def ring(scenario: SimpleNamespace) -> None:
    laps = Tally()

    def pass_on(state: Token) -> Token:
        return {"value": state["value"] + 1}

    def after_lap(state: Token) -> str:
        laps.add(state["value"])
        return names[0] if laps.received < scenario.count else END

    names = [f"m{index}" for index in range(scenario.agents)]
    builder = StateGraph(Token).add_sequence([(name, pass_on) for name in names])
    builder.add_edge(START, names[0]).add_conditional_edges(names[-1], after_lap, [names[0], END])
    graph = builder.compile()
    start = time.monotonic_ns()
    graph.invoke({"value": 0}, UNLIMITED)
    print_report(start, [laps])


def sender(size: int) -> Callable[[Mail], Awaitable[Mail]]:
    values = itertools.count(1)

    async def send(_: Mail) -> Mail:
        return {"payloads": [payload_of(next(values), size)]}

    return send


def receiver(tally: Tally) -> Callable[[Mail], Awaitable[None]]:
    async def receive(state: Mail) -> None:
        for payload in state["payloads"]:
            tally.add(payload)

    return receive


def stream(scenario: SimpleNamespace) -> None:
    """Senders and receivers take alternate steps. The nodes are async, to stay on one thread."""
    tallies = [Tally() for _ in range(scenario.agents)]
    senders = [f"s{index}" for index in range(scenario.senders)]
    builder = StateGraph(Mail)
    for name in senders:
        builder.add_node(name, sender(scenario.bytes)).add_edge(START, name)
    for index, tally in enumerate(tallies):
        builder.add_node(f"r{index}", receiver(tally))
        for name in senders:
            builder.add_edge(name, f"r{index}")

    async def after_round(_: Mail) -> list[str]:
        return senders if tallies[0].received < scenario.senders * scenario.count else [END]

    graph = builder.add_conditional_edges("r0", after_round, [*senders, END]).compile()
    start = time.monotonic_ns()
    asyncio.run(graph.ainvoke({"payloads": []}, UNLIMITED))
    print_report(start, tallies)


def hello(_: SimpleNamespace) -> None:
    builder = StateGraph(Greeting).add_node("upper", lambda state: {"text": state["text"].upper()})
    graph = builder.add_edge(START, "upper").compile()
    print(graph.invoke({"text": "hello mosesaic"})["text"])


def main() -> None:
    shape, scenario = read_arguments()
    {"ring": ring, "stream": stream, "hello": hello}[shape](scenario)


main()

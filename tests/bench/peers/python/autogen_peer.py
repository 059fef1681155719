"""The scenarios on AutoGen core. Publishing is its one-way send; send_message awaits a reply."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

from autogen_core import (
    AgentId,
    MessageContext,
    RoutedAgent,
    SingleThreadedAgentRuntime,
    TopicId,
    TypeSubscription,
    message_handler,
)
from protocol import VALUE_BYTES, Tally, payload_of, print_report, read_arguments

VALUES = TopicId("values", "default")


@dataclass
class Number:
    content: int


@dataclass
class Text:
    content: str


class Member(RoutedAgent):
    """The one with the key 0 counts the laps."""

    def __init__(self, scenario: SimpleNamespace, laps: Tally) -> None:
        super().__init__("A member of the ring")
        self.scenario = scenario
        self.laps = laps if self.id.key == "0" else None
        self.following = TopicId("ring", str((int(self.id.key) + 1) % scenario.agents))

    @message_handler
    async def pass_on(self, message: Number, ctx: MessageContext) -> None:
        if self.laps:
            self.laps.add(message.content)
            if self.laps.received == self.scenario.count:
                return
        await self.publish_message(Number(message.content + 1), self.following)


class Sender(RoutedAgent):
    def __init__(self, scenario: SimpleNamespace) -> None:
        super().__init__("Publishes the values")
        self.scenario = scenario

    @message_handler
    async def go(self, message: Text, ctx: MessageContext) -> None:
        kind = Number if self.scenario.bytes == VALUE_BYTES else Text
        for value in range(1, self.scenario.count + 1):
            await self.publish_message(kind(payload_of(value, self.scenario.bytes)), VALUES)
            if value % self.scenario.window == 0:
                await asyncio.sleep(0)


class Receiver(RoutedAgent):
    def __init__(self, tally: Tally) -> None:
        super().__init__("Adds up the values")
        self.tally = tally

    @message_handler
    async def add(self, message: Number | Text, ctx: MessageContext) -> None:
        self.tally.add(message.content)


class Upper(RoutedAgent):
    @message_handler
    async def answer(self, message: Text, ctx: MessageContext) -> Text:
        return Text(message.content.upper())


async def ring(runtime: SingleThreadedAgentRuntime, scenario: SimpleNamespace) -> None:
    laps = Tally()
    await Member.register(runtime, "member", lambda: Member(scenario, laps))
    await runtime.add_subscription(TypeSubscription("ring", "member"))
    for index in range(scenario.agents):
        await runtime.get("member", key=str(index), lazy=False)
    start = time.monotonic_ns()
    await runtime.publish_message(Number(1), TopicId("ring", "1"))
    await runtime.stop_when_idle()
    print_report(start, [laps])


async def stream(runtime: SingleThreadedAgentRuntime, scenario: SimpleNamespace) -> None:
    tallies = [Tally() for _ in range(scenario.agents)]
    receivers = {f"r{index}": partial(Receiver, tally) for index, tally in enumerate(tallies)}
    senders = {f"s{index}": partial(Sender, scenario) for index in range(scenario.senders)}
    for topic, factories in ((VALUES.type, receivers), ("go", senders)):
        for name, factory in factories.items():
            await factory.func.register(runtime, name, factory)
            await runtime.add_subscription(TypeSubscription(topic, name))
            await runtime.get(name, lazy=False)
    start = time.monotonic_ns()
    await runtime.publish_message(Text("go"), TopicId("go", "default"))
    await runtime.stop_when_idle()
    print_report(start, tallies)


async def hello(runtime: SingleThreadedAgentRuntime, _: SimpleNamespace) -> None:
    await Upper.register(runtime, "upper", lambda: Upper("Answers in capitals"))
    answer = await runtime.send_message(Text("hello mosesaic"), AgentId("upper", "default"))
    print(answer.content)
    await runtime.stop()


async def main() -> None:
    shape, scenario = read_arguments()
    runtime = SingleThreadedAgentRuntime()
    runtime.start()
    await {"ring": ring, "stream": stream, "hello": hello}[shape](runtime, scenario)


asyncio.run(main())

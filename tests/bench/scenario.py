"""What a system is asked to do, and what it must answer.

Shape    Work
ring     A token makes `count` laps of `agents` agents, each of which adds one to it
stream   Each of `senders` sends 1 to `count` to each of `agents` receivers
relay    A stream through one more agent, which adds one to each value
latency  1 to `count` are sent at `rate`; with a sender, they are urgent and it floods the receiver
idle     `agents` agents start and wait; the program prints "ready"
hello    The program prints HELLO MOSESAIC and exits
"""

from dataclasses import asdict, dataclass

# As in native/work.hpp.
MULTIPLIER = 48271
MODULUS = 2147483647


@dataclass(frozen=True)
class Scenario:
    shape: str
    threads: int = 1
    count: int = 1
    agents: int = 1
    senders: int = 0
    topics: int = 0  # how many topics a sender goes round; with none, it sends directly
    window: int = 256  # how many values a sender sends before it heeds back-pressure
    steps: int = 0  # how much computing a receiver does for each value, or each one of a flood
    bytes: int = 8  # the size of a payload, which begins with its value
    rate: int = 0  # messages a second
    is_isolated: bool = False  # whether the agent after the first runs in a child process

    def numbers(self) -> dict[str, int]:
        return {name: value for name, value in asdict(self).items() if type(value) is int}

    def arguments(self) -> list[str]:
        return [self.shape, *(f"{name}={value}" for name, value in self.numbers().items())]

    def messages(self) -> int:
        """How many are delivered, leaving out a relay's and a flood."""
        if self.shape == "latency":
            return self.count
        return self.count * self.agents * max(self.senders, 1)

    def expected(self) -> dict[str, int]:
        total = self.count * (self.count + 1) // 2
        if self.shape == "ring":
            return {"received": self.count, "sum": total * self.agents}
        if self.shape == "relay":
            total += self.count
        if self.shape == "stream" and self.steps > 0:
            factor = pow(MULTIPLIER, self.steps, MODULUS)
            total = sum(value * factor % MODULUS for value in range(1, self.count + 1))
        return {"received": self.messages(), "sum": total * self.messages() // self.count}

from dataclasses import dataclass

import plugbay


@dataclass
class State:
    count: int = 0


class Stamp(plugbay.Agent):
    """Adds its language and its count to each message."""

    name = "stamp-python"
    version = "1.0.0"
    state: State

    async def on_message(self, ctx: plugbay.Context, msg: plugbay.Message) -> str:
        self.state.count += 1
        return f"{msg.text} python:{self.state.count}"

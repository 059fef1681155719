import asyncio
import json
from dataclasses import dataclass

import plugbay


@dataclass
class Settings:
    greeting: str = "hello"


@dataclass
class State:
    count: int = 0


class Conformer(plugbay.Agent):
    """Conforms."""

    version = "1.0.0"
    outputs = ("out",)
    config: Settings
    state: State

    def count(self):
        self.state.count += 1
        return str(self.state.count)

    async def ask(self, ctx, request, **options):
        try:
            reply = await ctx.ask(*request.split(" ", 1), **options)
        except plugbay.Error as error:
            return f"error {error.status.value}"
        self.count()
        return f"answer {reply.text}"

    async def on_message(self, ctx, msg):
        verb, _, rest = msg.text.partition(" ")
        match verb:
            case "count":
                return self.count()
            case "greet":
                return f"{self.config.greeting} from {ctx.name}"
            case "inspect":
                return f"{msg.sender} {msg.name} {msg.priority.value} {msg.trace}"
            case "json":
                return json.loads(rest)
            case "send":
                ctx.send(*rest.split(" ", 1), priority=plugbay.Priority.HIGH, type="note")
                return "sent"
            case "ask":
                return await self.ask(ctx, rest)
            case "hurry":
                return await self.ask(ctx, rest, timeout=0.05)
            case "sleep":
                await asyncio.sleep(int(rest) / 1000)
                self.count()
                return "slept"
            case "after" | "every":
                getattr(ctx, verb)(0.005, rest)
            case "cancel":
                ctx.cancel_timer(rest)
            case "subscribe" | "unsubscribe" | "log":
                getattr(ctx, verb)(rest)
            case "find":
                return ",".join(ctx.find(rest))
            case "spawn":
                return ctx.spawn({"plugin": "upper", "name": rest})
            case "roll":
                return f"{ctx.now()} {ctx.random()}"
            case "stream":
                ctx.reply_part(msg, "a")
                ctx.reply_part(msg, "b")
                return "c"
            case "fail":
                raise plugbay.Error("failed on purpose")
            case "panic":
                raise SystemExit("panicked on purpose")
            case "finish":
                ctx.finish()
            case _:
                return f"heard {msg.text}"
        return "done"

    async def on_timer(self, ctx, tick):
        return f"tick {tick.name}"

    async def on_stop(self, ctx):
        if ctx.is_final_stop:
            ctx.emit("out", f"total {self.state.count}")

"""What is particular to Python scripts. test_conformance.py has the rest."""

import json
import socket
import subprocess
import sys
import textwrap

import pytest
from harness import PATIENCE, eventually
from system import is_alive

pytestmark = pytest.mark.linux

# Runs each message as the body of an async function, with self, ctx and msg in reach.
EVALUATOR = """
import asyncio, os, sys, textwrap, time
import plugbay

class It(plugbay.Agent):
    state = {"count": 0}

    async def on_message(self, ctx, msg):
        scope = dict(globals())
        exec("async def typed(self, ctx, msg):\\n" + textwrap.indent(msg.text, " "), scope)
        return await scope["typed"](self, ctx, msg)
"""
COUNTER = """
import plugbay
from dataclasses import dataclass, field

@dataclass
class State:
    count: int = 0

class Counter(plugbay.Agent):
    state: State

    async def on_message(self, ctx, msg):
        self.state.count += 1
        return f"v1 {self.state.count}"
"""


def put(site, name, source):
    path = site.folder / "plugins" / f"{name}.py"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(source if isinstance(source, bytes) else textwrap.dedent(source).encode())
    return path


def evaluator(site, **keys):
    put(site, "it", EVALUATOR)
    it = {"plugin": "it", "outputs": {"out": "print"}, **keys}
    site.start({"agents": {"it": it, "upper": {"plugin": "upper"}, "print": {"plugin": "print"}}})


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        yield listener


def fetch(server):
    return (
        f"reader, writer = await asyncio.open_connection(*{server.getsockname()})\n"
        "line = await asyncio.wait_for(reader.readline(), 3600)\n"
        "self.state['count'] += 1\n"
        "return (await ctx.ask('upper', line.strip().decode())).text"
    )


def test_a_dropped_script_runs_and_is_reloaded_on_save_with_its_state(site):
    (site.folder / "plugins").mkdir()
    site.start("autoload: true", "--watch")
    put(site, "_words", "WORD = 'v2'")
    put(site, "counter", COUNTER)
    eventually(lambda: "counter" in site.ps())
    assert site.ask("counter", "") == "v1 1"
    first = site.ps("counter")["pid"]
    put(site, "counter", COUNTER.replace("+= 1", "+="))
    eventually(lambda: "counter.py:13: invalid syntax" in site.errors())
    assert site.ask("counter", "") == "v1 2"
    changed = COUNTER.replace('f"v1', 'f"{_words.WORD} {self.state.seen}')
    added = "count: int = 0\n    seen: list = field(default_factory=list)"
    put(site, "counter", "import _words" + changed.replace("count: int = 0", added))
    site.until("counter", reloads=1)
    assert site.ask("counter", "") == "v2 [] 3"
    eventually(lambda: not is_alive(first))


def test_a_script_may_have_a_bom_and_crlf(site):
    source = COUNTER.replace("+= 1", "+= 1 / 0").replace("\n", "\r\n")
    put(site, "counter", source.encode("utf-8-sig"))
    site.start({"agents": {"counter": {"plugin": "counter"}}})
    assert "counter.py:13: ZeroDivisionError: division by zero" in site.refusal(
        "ask", "counter", ""
    )


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import plugbay\nimport absent", "it.py:2: ModuleNotFoundError: No module named 'absent'"),
        ("import plugbay\nraise SystemExit(3)", "it.py:2: SystemExit: 3"),
        ("import plugbay, os\nos.abort()", "SIGABRT"),
        ("import plugbay", "it needs one plugbay.Agent class, or else @plugbay.tool"),
        ("open('ran', 'w')", "it does not import plugbay"),
        (COUNTER.replace("async def", "def"), "it.py:12: on_message should be an `async def`"),
        (COUNTER.replace("on_message", "on_mesage"), "Counter needs on_message"),
        ("import plugbay\n@plugbay.tool\ndef f(a): ...", "it.py:2: the tool f: a needs a type"),
        ("import plugbay\n@plugbay.tool\ndef f(a: complex): ...", "a: JSON cannot hold a complex"),
    ],
)
def test_a_mistake_in_a_script_is_named_with_its_line(site, source, reason):
    put(site, "it", source)
    site.write({"agents": {"it": {"plugin": "it"}}})
    assert reason in site.command("check", code=2).stderr
    assert not (site.folder / "ran").exists()


def test_state_that_would_be_lost_and_running_inside_the_host_are_refused(site):
    undeclared = "def __init__(self): self.state = State()"
    put(site, "it", COUNTER.replace("state: State", undeclared))
    assert "declare `state`" in site.run({"agents": {"it": {"plugin": "it"}}}, code=1).stderr
    inside = {"agents": {"it": {"plugin": "it", "isolation": "none"}}}
    assert "leave out `isolation: none`" in site.run(inside, code=2).stderr


def test_it_runs_in_the_environment_of_its_project(site):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", ".venv"], cwd=site.folder, check=True
    )
    [packages] = site.folder.glob(".venv/lib/*/site-packages")
    (packages / "installed.py").write_text("WORD = 'found'")
    site.env.pop("VIRTUAL_ENV", None)
    site.env.pop("PLUGBAY_PYTHON", None)
    evaluator(site)
    assert site.ask("it", "import installed; return installed.WORD") == "found"
    site.env["PLUGBAY_PYTHON"] = "no-such-python"
    assert "there is no no-such-python on the PATH" in site.command("check", code=2).stderr


def test_asyncio_works_as_anywhere(site):
    evaluator(site)
    for code, result in {
        "both = await asyncio.gather(*(ctx.ask('upper', word) for word in 'ab'))\n"
        "return [reply.text for reply in both]": '["A","B"]',
        "return await asyncio.to_thread(lambda: time.sleep(0.01) or 'thread')": "thread",
        "return await (await asyncio.create_subprocess_exec('sh', '-c', 'exit 7')).wait()": "7",
        "for _ in range(5000): await asyncio.sleep(0)\nreturn 'spun'": "spun",
        "return [piece.text async for piece in ctx.stream('upper', 'x')]": '["X"]',
        "try: await asyncio.wait_for(asyncio.sleep(3600), 0.01)\n"
        "except asyncio.TimeoutError: return 'late'": "late",
    }.items():
        assert site.ask("it", code) == result
    later = """async def later():
        await asyncio.sleep(0.05)
        ctx.emit('out', (await ctx.ask('upper', 'later')).text)
        raise ValueError('unheard')\nasyncio.create_task(later())\nreturn ''"""
    site.ask("it", later, "--timeout", "10s")
    eventually(lambda: site.output() == "LATER\n" and "ValueError: unheard" in site.errors())


def test_a_paused_agent_runs_no_code_and_a_trace_survives_real_io(site, server):
    evaluator(site)
    waiting = site.spawn("ask", "it", fetch(server))
    with server.accept()[0] as connection:
        site.command("pause", "it")
        connection.sendall(b"word\n")
        assert site.ask("upper", "meanwhile") == "MEANWHILE"
        assert site.ps("upper")["handled"] == 1
        site.command("resume", "it")
        assert waiting.communicate()[0] == "WORD\n"
    assert (
        len({m["trace_id"] for m in site.lines("log") if m["payload"].lower() != "meanwhile"}) == 1
    )


@pytest.mark.parametrize("work", ["asyncio.to_thread(str)", "asyncio.open_connection(*{})"])
def test_even_what_ends_within_one_turn_is_not_awaited_again_after_a_crash(site, server, work):
    evaluator(site)
    code = (
        f"job = asyncio.ensure_future({work.format(server.getsockname())})\n"
        "for _ in range(50): await asyncio.sleep(0); __import__('time').sleep(0.001)\n"
        "await job\n"
        "self.state['count'] = __import__('os').getpid()\n"
        "return 'done'"
    )
    site.ask("it", code)
    before = site.ask("it", "return self.state")
    site.host.kill()
    site.host.wait()
    site.start()
    assert site.ask("it", "return self.state") == before


def test_finished_io_is_not_done_again_after_a_crash(site, server):
    evaluator(site)
    site.command("send", "it", fetch(server))
    with server.accept()[0] as connection:
        connection.sendall(b"once\n")
    site.until("print", handled=1)
    assert site.ask("it", "return self.state") == '{"count":1}'
    site.host.kill()
    site.host.wait()
    site.start()
    assert site.ask("it", "return self.state") == '{"count":1}'
    site.stop()
    server.setblocking(False)
    with pytest.raises(BlockingIOError):
        server.accept()


def test_a_timeout_cancels_the_handler(site):
    evaluator(site)
    code = "try: await asyncio.Event().wait()\nfinally: self.state['count'] = 'closed'"
    site.refusal("ask", "it", code, "--timeout", "200ms")
    assert site.ask("it", "return self.state['count']") == "closed"


@pytest.mark.parametrize(
    ("code", "reason"),
    [("os.abort()", "SIGABRT"), ("x = b'x' * 2**28; time.sleep(60)", "memory limit of 128")],
)
def test_the_death_of_the_interpreter_costs_one_message(site, code, reason):
    evaluator(site, limits={"memory": "128MiB"})
    site.ask("it", "self.state['count'] += 1; return ''")
    assert reason in site.refusal("ask", "it", code)
    assert site.ask("it", "return self.state['count']") == "1"


def test_an_interpreter_that_holds_its_lock_still_ends_with_the_host(site):
    evaluator(site)
    child = site.ps("it")["pid"]
    site.command("send", "it", "ctx.log('busy'); sum(range(10**15))")
    eventually(lambda: "busy" in site.errors())
    site.host.kill()
    eventually(lambda: not is_alive(child))


def test_another_state_version_needs_migrate(site):
    put(site, "counter", COUNTER)
    site.start({"agents": {"counter": {"plugin": "counter"}}})
    site.ask("counter", "")
    put(site, "counter", COUNTER + "    state_version = 2\n")
    assert "reads state version 2, not 1" in site.refusal("reload", "counter")
    migrate = "    def migrate(self, version): self.state.count = 100 + version\n"
    put(site, "counter", COUNTER + "    state_version = 2\n" + migrate)
    site.command("reload", "counter")
    assert site.ask("counter", "") == "v1 102"


TOOLS = '''
from __future__ import annotations
import datetime, enum, plugbay
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

class Colour(enum.Enum):
    RED = "red"

@dataclass
class Point:
    x: float
    tags: set[str] | None = None

class Circle(TypedDict):
    radius: int

@plugbay.tool
async def draw(
    shape: Point | Circle,
    ctx: plugbay.Context,
    colour: Colour = Colour.RED,
    mode: Literal["a", "b"] = "a",
    size: Annotated[tuple[int, int], "Wide, high"] = (1, 1),
    on: dict[str, list[datetime.date]] | None = None,
) -> str:
    """Draws.

    Args:
        shape: What to
            draw
        mode (str): How
    """
    return repr((ctx.name, shape, colour, size, on))

@plugbay.tool(name="where", effects=True)
def locate(times: Annotated[int, {"minimum": 1}]) -> Point:
    """Finds.

    :param times: How often
    """
    return Point(times, {"b", "a"})
'''


def test_tools_take_their_schema_and_arguments_from_types(site):
    file = put(site, "kit", TOOLS)
    metadata = json.loads(site.command("plugins", "--json", file).stdout)[0]["metadata"]
    draw, where = metadata["tools"]
    assert metadata["effects"] and (draw["description"], where["description"]) == (
        "Draws.",
        "Finds.",
    )
    fields = draw["schema"]["properties"] | where["schema"]["properties"]
    described = {
        name: field["description"] for name, field in fields.items() if "description" in field
    }
    assert described == {
        "shape": "What to draw",
        "mode": "How",
        "size": "Wide, high",
        "times": "How often",
    }

    site.start({"tools": {"kit": {"plugin": "kit"}}})
    given = {"shape": {"x": 1, "tags": ["t"]}, "colour": "red", "on": {"k": ["2024-02-29"]}}
    assert site.ask("kit/draw", json.dumps(given)) == (
        "('kit', Point(x=1.0, tags={'t'}), <Colour.RED: 'red'>, (1, 1),"
        " {'k': [datetime.date(2024, 2, 29)]})"
    )
    assert "{'radius': 2}" in site.ask("kit/draw", '{"shape": {"radius": 2.0}, "size": [3, 4]}')
    assert site.ask("kit/where", '{"times": 2}') == '{"x":2,"tags":["a","b"]}'
    for tool, wrong in (
        ("where", {"times": 0}),
        ("draw", given | {"mode": "c"}),
        ("draw", {"shape": {}}),
    ):
        assert "bad arguments" in site.refusal("call", f"kit/{tool}", json.dumps(wrong))

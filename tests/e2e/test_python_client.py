"""A Python program that starts a host or attaches to one."""

import asyncio
import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import FIXTURES, eventually
from system import PROGRAM, ROOT, is_alive

sys.path.insert(0, str(ROOT / "sdk/python"))
import plugbay  # noqa: E402

pytestmark = pytest.mark.linux

MANIFEST = {
    "agents": {
        "it": {"plugin": str(FIXTURES / "conformer.so"), "outputs": {"out": "topic:news"}},
        "echo": {"plugin": "echo"},
    }
}


@pytest.fixture
def host(site):
    site.write(MANIFEST)
    with plugbay.start(site.folder / "plugbay.yaml", program=PROGRAM) as started:
        yield started


def test_it_asks_with_each_kind_of_payload_and_hears_typed_errors(host):
    assert host.ask("echo", "é").text == "é"
    assert host.ask("echo", b"\0\xff" * 2**20).data == b"\0\xff" * 2**20
    reply = host.ask("echo", {"a": [1, None]})
    assert (reply.json(), reply.content, reply.sender) == (
        {"a": [1, None]},
        plugbay.Content.JSON,
        "echo",
    )
    reply = host.ask("it", "inspect", type="probe", priority=plugbay.Priority.HIGH)
    assert reply.text == f"external probe 1 {reply.trace}"
    assert [piece.text for piece in host.stream("it", "stream")] == ["a", "b", "c"]
    for to, text, status in (("nobody", "", "NOT_FOUND"), ("it", "sleep 3600000", "TIMED_OUT")):
        with pytest.raises(plugbay.Error) as failure:
            host.ask(to, text, timeout=0.05)
        assert failure.value.status.name == status
    with ThreadPoolExecutor(8) as threads:
        counts = threads.map(lambda _: int(host.ask("it", "count").text), range(100))
    assert sorted(counts) == list(range(1, 101))


def test_a_slow_subscriber_misses_nothing_up_to_the_hosts_last_word(site, host):
    news = host.subscribe("news")
    host.send("topic:news", plugbay.Event("dawn"), metadata={"k": 1})
    first = next(news)
    assert (first.name, first.content, first.metadata) == ("dawn", plugbay.Content.EVENT, {"k": 1})
    (site.folder / "lines").write_text("count\n" * 20_000)
    with open(site.folder / "lines") as lines:
        feeder = site.spawn("send", "it", "-", stdin=lines)
    eventually(lambda: site.ps("external.subscriber-1")["queued"] >= 1024)
    site.command("apply")
    assert [int(each.text) for each in itertools.islice(news, 20_000)] == list(range(1, 20_001))
    assert feeder.wait() == 0
    host.stop()
    assert [each.text for each in news] == ["total 20000"]
    assert site.lines("dead-letters") == []


def test_a_subscriber_that_leaves_holds_nobody_back(site, host):
    with pytest.raises(plugbay.Error, match="is not a topic"):
        host.subscribe("topic:news")
    for _ in range(3):
        with host.subscribe("news") as news:
            host.send("it", "count")
            next(news)
        eventually(lambda: len(host.status()) == 2)
    site.command("send", "it", "-", input="count\n" * 5000)
    assert host.ask("it", "count").text == "5004"


def test_it_attaches_and_cancels_from_asyncio(site):
    async def program():
        async with await plugbay.attach_async(site.folder / "plugbay.yaml") as host:
            replies = await asyncio.gather(*(host.ask("echo", str(n)) for n in range(600)))
            assert [reply.text for reply in replies] == [str(n) for n in range(600)]
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(host.ask("it", "sleep 3600000"), 0.2)
            assert (await host.ask("it", "count")).text == "1"

    with pytest.raises(plugbay.Error, match="no host is running"):
        asyncio.run(program())
    site.start(MANIFEST)
    asyncio.run(program())
    with pytest.raises(plugbay.Error, match="exited with code 1"):
        plugbay.start(site.folder / "plugbay.yaml", program=PROGRAM)
    site.stop()


def test_a_host_ends_with_the_program_that_forgot_it(site):
    site.write(MANIFEST)
    program = f"import plugbay; print(plugbay.start(program='{PROGRAM}')._inner._process.pid)"
    environment = site.env | {"PYTHONPATH": str(ROOT / "sdk/python")}
    process = subprocess.check_output(
        [sys.executable, "-c", program], cwd=site.folder, env=environment
    )
    eventually(lambda: not is_alive(int(process)))


@pytest.mark.toolchain
@pytest.mark.heavy
def test_pip_installs_it_beside_pydantic_whose_models_tools_take(site):
    subprocess.run([sys.executable, "-m", "venv", site.folder / "env"], check=True)
    pip = [site.folder / "env/bin/pip", "install", "--quiet"]
    subprocess.run([*pip, ROOT / "sdk/python", "pydantic==2.*"], check=True)
    site.write({"tools": {"weigh": {"plugin": "./weigh.py"}}})
    (site.folder / "weigh.py").write_text("""import plugbay, pydantic
class Item(pydantic.BaseModel):
    grams: pydantic.PositiveInt
class Box(pydantic.BaseModel):
    items: list[Item]
@plugbay.tool
def weigh(box: Box) -> Item:
    return Item(grams=sum(item.grams for item in box.items))
""")
    program = f"""import plugbay
with plugbay.start(program='{PROGRAM}') as host:
    print(host.ask('weigh', dict(box=dict(items=[dict(grams=2)] * 3))).text)
    host.ask('weigh', dict(box=dict(items=[dict(grams=0)])))"""
    command = [site.folder / "env/bin/python", "-c", program]
    done = subprocess.run(command, cwd=site.folder, capture_output=True, text=True)
    assert done.stdout == '{"grams":6}\n' and "bad arguments" in done.stderr

"""Reasoners and memory, against a model on loopback that costs next to nothing."""

import contextlib
import gzip
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from endurance import DICTIONARY
from harness import Site, eventually
from rows import Sample
from systems import PEERS, VENV_PYTHON
from team import call, reasoner
from trials import Plan

STEP_CPU = {width: f"react: CPU time of a step, {width} at once" for width in (1, 25)}
STEP_TIME = "react: time of a step alone, with the server's"
PEAK = "conversations: peak memory"
SEARCH = "search: slowest"
TOOL_CALLS = 4
STEPS = TOOL_CALLS + 1
ANSWER = "1 2 3 4"
ITEMS = 100_000


@contextlib.contextmanager
def stage(delay: float) -> Iterator[tuple[Site, str]]:
    command = [
        sys.executable,
        Path(__file__).parent / "model_server.py",
        str(delay),
        str(TOOL_CALLS),
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE) as server,
    ):
        site = Site(Path(folder))
        try:
            yield site, f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            site.close()
            server.kill()


def model_at(url: str) -> dict[str, Any]:
    return {"plugin": "openai", "config": {"base_url": url, "model": "m"}}


def start_reasoner(site: Site, url: str, **keys: int) -> None:
    agent = {**reasoner("calculator"), "outputs": {"out": "print"}, **keys}
    services = {"model": model_at(url), "calculator": {"plugin": "calculator"}}
    manifest = {"agents": {"a": agent, "print": {"plugin": "print"}}, "services": services}
    site.start(manifest, "--threads", "2")


def converse(site: Site, count: int) -> tuple[float, float]:
    """The host's CPU time, and the time."""

    def clocks() -> tuple[float, float]:
        fields = Path(f"/proc/{site.host.pid}/stat").read_text().rpartition(") ")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), time.perf_counter()

    expected = site.output() + f"{ANSWER}\n" * count
    before = clocks()
    site.command("send", "a", "-", input="count\n" * count)
    eventually(lambda: len(site.output()) >= len(expected))
    after = clocks()
    assert site.output() == expected
    return after[0] - before[0], after[1] - before[1]


def plugbay_steps(site: Site, url: str, width: int) -> tuple[int, float, float]:
    start_reasoner(site, url, max_concurrent_tasks=width)
    converse(site, 100)
    return 2000, *converse(site, 2000)


def langgraph_steps(_: Site, url: str, width: int) -> tuple[int, float, float]:
    peer = [VENV_PYTHON, "-W", "ignore", PEERS / "python/langgraph_react.py"]
    cpu, wall = map(float, subprocess.check_output([*peer, url, "50", str(width), ANSWER]).split())
    return 50, cpu, wall


def react(_: str, plan: Plan) -> Iterator[Sample]:
    runs = {"plugbay": plugbay_steps, "langgraph": langgraph_steps}
    for system in [name for name in runs if name in plan.systems] * plan.rounds:
        for width, name in STEP_CPU.items():
            with stage(0) as (site, url):
                questions, cpu, wall = runs[system](site, url, width)
            yield Sample(name, 2, system, cpu / questions / STEPS * 1e6, "µs")
            if width == 1:
                yield Sample(STEP_TIME, 2, system, wall / questions / STEPS * 1e6, "µs")


def conversations(_: str, plan: Plan) -> Iterator[Sample]:
    for _round in range(plan.rounds if "plugbay" in plan.systems else 0):
        with stage(0.2) as (site, url):
            start_reasoner(site, url)
            seconds = converse(site, 1000)[1]
            status = Path(f"/proc/{site.host.pid}/status").read_text()
            counts = json.load(urllib.request.urlopen(url, b"{}"))
        assert counts["calls"] == 1000 * STEPS
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        yield Sample(PEAK, 2, "plugbay", peak, "MiB")
        yield Sample("conversations: time for all", 2, "plugbay", seconds, "s")
        yield Sample(
            "conversations: most calls at once", 2, "plugbay", counts["most at once"], "calls"
        )


def search(_: str, plan: Plan) -> Iterator[Sample]:
    if "plugbay" not in plan.systems:
        return
    words = gzip.decompress(Path(DICTIONARY).read_bytes()).decode("latin-1").split()
    generator = random.Random(1)
    queries = [" ".join(words[(at := generator.randrange(10**6)) : at + 8]) for _ in range(100)]
    queries += ["the", "of the and a to in", "what is it?", " ".join(words[:100])]
    with stage(0) as (site, url):
        (site.folder / "words.txt").write_text(" ".join(words)[: ITEMS * 280])
        memory = {"plugin": "memory", "uses": "model", "config": {"passage_size": "280B"}}
        site.start(
            {"services": {"memory": memory, "model": model_at(url)}, "budget": {"calls": 10**4}}
        )
        began = time.perf_counter()
        assert call(site, "memory/ingest", path=".")["passages"] >= ITEMS
        yield Sample("search: ingesting", 2, "plugbay", time.perf_counter() - began, "s")
        slowest = 0.0
        for mode in ("text", "semantic", "hybrid"):
            times = []
            for query in queries:
                before = site.ps("memory")["worked_ns"]
                assert call(site, "memory/search", query=query, mode=mode)["items"]
                times.append((site.ps("memory")["worked_ns"] - before) / 1e6)
            yield Sample(f"search: {mode}, median", 2, "plugbay", statistics.median(times), "ms")
            slowest = max(slowest, *times)
        yield Sample(SEARCH, 2, "plugbay", slowest, "ms")

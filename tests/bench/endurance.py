"""Reloads, kills and long runs of Plugbay alone.

Each workload checks its result, and yields (measure, value, unit).
"""

import gzip
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Site, ledger
from kills import kill_repeatedly, pipeline, results, undisturbed
from rows import Sample
from soak import reload_under_load, start_load
from system import PROGRAM, ROOT, compile_plugin

DICTIONARY = "/usr/share/dictd/gcide.dict.dz"


def percentiles(name, values, unit):
    yield f"{name}, median", statistics.median(values), unit
    yield f"{name}, p99", statistics.quantiles(values, n=100, method="inclusive")[98], unit


def soak(site):
    result = reload_under_load(site, reloads=1000, rate=120_000)
    assert result["counted"] == result["last"] == result["sent"], result
    assert (result["disorder"], result["reloads"], result["refused"]) == (0, 900, 100), result
    yield "load", result["rate"], "messages/s"
    yield "counted exactly and in order", result["sent"], "messages"
    yield "growth in descriptors", result["descriptor_growth"], "descriptors"
    yield "growth in memory", result["memory_growth_kib"], "KiB"
    yield from percentiles("mail held", result["holds_ms"], "ms")


def swap(site):
    for rate in (0, 10_000):
        result = reload_under_load(site, reloads=500, rate=rate)
        assert result["counted"] == result["sent"], result
        yield from percentiles(f"mail held at {rate}/s", result["holds_ms"], "ms")


def time_until_answer(site, agent, expected):
    began = time.monotonic()
    while not site.ask(agent, "x").startswith(expected):
        assert time.monotonic() - began < 60
    return time.monotonic() - began


def watch(site):
    start_load(site, 10_000, "--watch")
    delays = []
    for number in range(200):
        site.put("ledger", ledger(f"v{number + 1}"))
        delays.append(1000 * time_until_answer(site, "counter", f"v{number + 1} "))
    yield from percentiles("file to new code answering", delays, "ms")


def edit(site):
    site.command("new", "greeter")
    project = Site(site.folder / "greeter")
    source = project.folder / "greeter.cpp"
    original = source.read_text()
    project.start(command="dev")
    try:
        delays = []
        for number in range(10):
            source.write_text(original.replace('"hello "', f'"edit{number} "'))
            delays.append(time_until_answer(project, "greeter", f"edit{number} "))
    finally:
        project.close()
    yield "save to new code answering, median", statistics.median(delays), "s"
    yield "save to new code answering, worst", max(delays), "s"


def pinned(site):
    source = site.folder / "pinned.cpp"
    source.write_text(
        "#include <plugbay/plugin.hpp>\n"
        "struct Pinned { void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {\n"
        '  thread_local std::string text = "x"; ctx.reply(msg, text); } };\n'
        'PLUGBAY_AGENT(Pinned, "pinned", "1")\n'
    )
    compile_plugin(source, site.folder / "pinned.so")
    site.start({"agents": {"a": {"plugin": "./pinned.so"}}})
    before = resident(site.host.pid, "VmRSS")
    for _ in range(100):
        site.ask("a", "")
        site.command("reload", "a")
    yield (
        "memory for each build that stays mapped",
        (resident(site.host.pid, "VmRSS") - before) / 100,
        "KiB",
    )


def resident(pid, field):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in lines if line.startswith(field)), 0)


def word_count(site):
    source = os.environ.get("PLUGBAY_TEXT")
    if source is None:
        source = site.folder / "text"
        source.write_bytes(gzip.decompress(Path(DICTIONARY).read_bytes()) * 13)
    pipeline = (
        f"tr -s '[:space:]' '\\n' < '{source}' | grep -av '^$' | sort | uniq -c | sed 's/^ *//'"
    )
    env = {**os.environ, "LC_ALL": "C"}
    expected = subprocess.check_output(pipeline, shell=True, env=env)

    site.write((ROOT / "configs/word-count.yaml").read_text())
    began = time.monotonic()
    with open(source) as text:
        site.start(None, "--stdin", "split", stdin=text, stdout=subprocess.PIPE, text=False)
    site.command("pause", "count")
    time.sleep(5)
    site.command("resume", "count")
    output, peak = bytearray(), 0
    while piece := site.host.stdout.read(65536):
        peak = max(peak, resident(site.host.pid, "VmHWM"))
        output += piece
        time.sleep(0.01)
    site.wait()
    assert output == expected
    yield "input", os.path.getsize(source) / 1e6, "MB"
    yield "different words", expected.count(b"\n"), "words"
    yield "peak memory", peak / 1024, "MiB"
    yield "time", time.monotonic() - began, "s"


def kills(site):
    expected = undisturbed(site, pipeline(300_000))
    with_work = kill_repeatedly(site, kills=200, seed=7, longest=0.06)
    assert results(site.command("run", "--until-idle").stderr) == expected
    assert site.lines("dead-letters") == []
    yield "kills, with the undisturbed result", 200, "kills"
    yield "of them, resumed with mail to handle", with_work, "kills"


def timed(site, *args):
    """Seconds and peak MiB of a command that may use 256 MiB for its data."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    began = time.monotonic()
    timer = ["/usr/bin/time", "-f", "%M", PROGRAM, *args]
    done = subprocess.run(
        timer,
        cwd=site.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=limit,
        check=True,
    )
    return time.monotonic() - began, int(done.stderr.split()[-1]) / 1024, done.stderr


def recovery(site):
    for count in (80_000, 800_000):
        site.write(pipeline(count, keep="4GiB"))
        site.start(None, "--fresh")
        while site.ps("three")["handled"] < count + 21:
            time.sleep(0.5)
        site.host.kill()
        site.host.wait()
        size = sum(path.stat().st_size for path in site.folder.rglob("*.segment")) / 1e6
        for name, args in {"log": ["log"], "resume": ["run", "--until-idle"]}.items():
            seconds, peak, said = timed(site, *args)
            yield f"{name} of {size:,.0f} MB, time", seconds, "s"
            yield f"{name} of {size:,.0f} MB, peak memory", peak, "MiB"
        assert results(said)["three"].startswith(f"{count + 21} ")
        shutil.rmtree(site.folder / ".plugbay")


WORKLOADS = {
    work.__name__.replace("_", "-"): work
    for work in (soak, swap, watch, edit, pinned, word_count, kills, recovery)
}


def measure(name: str) -> Iterator[Sample]:
    threads = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        try:
            for what, value, unit in WORKLOADS[name](site):
                yield Sample(f"{name}: {what}", threads, "plugbay", value, unit)
        finally:
            site.close()

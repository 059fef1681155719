"""What was measured, and on what."""

import os
import platform
import subprocess
import tomllib
from functools import cache
from pathlib import Path

from nodes import SERVER
from system import PROGRAM, ROOT
from systems import MCP_PYTHON, PEERS, PLUGBAYS, VENV_PYTHON


def said_by(*command: str | Path) -> str:
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def debian_package(name: str) -> str:
    return f"{name} {said_by('dpkg-query', '-W', '-f', '${Version}', name)}"


def crate(name: str) -> str:
    packages = tomllib.loads((PEERS / "rust/Cargo.lock").read_text())["package"]
    number = next(package["version"] for package in packages if package["name"] == name)
    return f"{name} {number}, {said_by('rustc', '--version').partition(' (')[0]}"


def python_package(name: str, python: Path = VENV_PYTHON) -> str:
    script = f"import importlib.metadata as found; print(found.version({name!r}))"
    return f"{name} {said_by(python, '-c', script)}, {said_by(python, '--version')}"


@cache
def version(system: str) -> str:
    compiler = f"g++ {said_by('g++', '-dumpfullversion')}"
    if system in PLUGBAYS:
        commit = said_by("git", "-C", ROOT, "describe", "--always", "--dirty")
        return f"{said_by(PROGRAM, '--version')} at {commit}, {compiler}"
    return {
        "caf": lambda: f"{debian_package('libcaf-dev')}, {compiler}",
        "erlang": lambda: debian_package("erlang-base"),
        "tokio": lambda: crate("tokio"),
        "mofa": lambda: crate("mofa-runtime"),
        "autogen": lambda: python_package("autogen-core"),
        "langgraph": lambda: python_package("langgraph"),
        "mcp-python": lambda: python_package("mcp", MCP_PYTHON),
        "jetstream": lambda: f"{said_by(SERVER, '--version')}, {debian_package('libnats-dev')}",
        "socketpair": lambda: compiler,
    }[system]()


@cache
def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    cores = f"{len(os.sched_getaffinity(0))} cores of {next(models, platform.machine())}"
    distribution = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{cores}, {memory:.0f} GiB, {distribution}, Linux {platform.release()}"

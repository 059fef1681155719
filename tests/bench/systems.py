"""The systems that are compared, and the command with which each runs a scenario."""

import json
from pathlib import Path

import manifests
from scenario import Scenario
from system import BUILD, PROGRAM, ROOT

BUILT = BUILD / "bench"
PEERS = ROOT / "tests/bench/peers"
VENV_PYTHON = BUILT / "venv/bin/python"
MCP_PYTHON = ROOT / "build-interop/venv/bin/python"

PLUGBAYS = ("plugbay", "plugbay-memory")
NATIVE_PEERS = ("caf", "erlang", "tokio")
PYTHON_PEERS = ("autogen", "langgraph")
SYSTEMS = (*PLUGBAYS, *NATIVE_PEERS, "mofa", *PYTHON_PEERS, "socketpair", "mcp-python", "jetstream")
UNBOUNDED_MAILBOXES = ("caf", "erlang")

Command = list[str | Path]


def thread_counts(system: str) -> tuple[int, ...]:
    return (1,) if system in (*PYTHON_PEERS, "socketpair") else (1, 2)


def command(system: str, scenario: Scenario, folder: Path) -> Command:
    """The run may keep files in the folder, which is its own."""
    if system in PLUGBAYS:
        return plugbay_command(system, scenario, folder)
    if (system, scenario.shape) == ("caf", "hello"):
        return [BUILT / "bin/caf_hello"]
    erlang = ["erl", "-noshell", "+S", str(scenario.threads), "-pa", BUILT / "erlang"]
    programs: dict[str, Command] = {
        "caf": [BUILT / "bin/caf_peer"],
        "erlang": [*erlang, "-run", "scenario", "main"],
        "tokio": [BUILT / "cargo/release/tokio-peer"],
        "mofa": [BUILT / "cargo/mofa/mofa-peer"],
        "autogen": [VENV_PYTHON, PEERS / "python/autogen_peer.py"],
        "langgraph": [VENV_PYTHON, PEERS / "python/langgraph_peer.py"],
        "socketpair": [BUILT / "bin/socketpair_peer"],
    }
    return [*programs[system], *scenario.arguments()]


def plugbay_command(system: str, scenario: Scenario, folder: Path) -> Command:
    run: Command = [PROGRAM, "run", "--state-dir", folder / "state"]
    if scenario.shape == "hello":
        return [*run, ROOT / "configs/hello.yaml", "--until-idle"]
    path = folder / "plugbay.yaml"
    path.write_text(manifest(system, scenario))
    return [*run, path, "--threads", str(scenario.threads)]


def manifest(system: str, scenario: Scenario) -> str:
    settings = {"journal": {"store": "memory"}} if system == "plugbay-memory" else {}
    wiring = manifests.SHAPES[scenario.shape](scenario)
    return json.dumps({"plugin_dirs": [str(BUILT / "plugins")], **settings, **wiring}, indent=1)

"""What the conformance suite leaves out of the Rust SDK: panics, wakers, templates and docs."""

import json
import os
import shutil
import subprocess

import pytest
from harness import Site, eventually
from languages import CARGO_TARGET, SOURCES, conformance_plugin
from system import ROOT
from test_docs import blocks

pytestmark = [pytest.mark.toolchain, pytest.mark.heavy, pytest.mark.linux]

SDK = ROOT / "sdk/rust"
SHARED_TARGET = {"CARGO_TARGET_DIR": str(CARGO_TARGET)}
BUILT = CARGO_TARGET / "debug"
SECRET = "hunter2-hunter2"


def cargo(folder, *args, code=0):
    done = subprocess.run(
        ["cargo", *args], cwd=folder, env=os.environ | SHARED_TARGET, capture_output=True, text=True
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done


def use_locked_versions(project):
    shutil.copy(SOURCES / "rust/Cargo.lock", project)


def manifest(**keys):
    probe = {"plugin": str(conformance_plugin("rust", "probe")), "outputs": {"out": "print"}}
    return {
        "agents": {
            "it": {**probe, "config": {"token": SECRET}, **keys},
            "conformer": {"plugin": str(conformance_plugin("rust", "conformer"))},
            "upper": {"plugin": "upper"},
            "print": {"plugin": "print"},
        }
    }


def test_the_crate_passes_its_own_tests_and_matches_the_c_header():
    assert "those_of_the_header ... ok" in cargo(SDK, "test", "--locked").stdout


def test_a_build_that_aborts_on_panic_is_refused():
    done = cargo(SDK, "rustc", "--locked", "--lib", "--", "-Cpanic=abort", code=101)
    assert 'needs panic = "unwind"' in done.stderr


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_a_panic_names_its_place_and_leaks_no_secret(site, isolation):
    site.start(manifest(isolation=isolation))
    for text in ("panic", "panic later"):
        said = site.refusal("ask", "it", text)
        assert "panicked at probe/src/lib.rs:" in said and "the token is" in said
        assert SECRET not in said
    assert "panicked at probe/src/lib.rs:" in site.refusal("ask", "it", "panic with a bomb")
    assert "within State::with" in site.refusal("ask", "it", "nest")
    assert "invalid digit" in site.refusal("ask", "it", "x")
    site.ask("it", "panic in a thread")
    assert "the token is" in site.errors()
    assert site.ask("it", "7") == "7"
    assert site.ps("it")["restarts"] == 0
    site.stop()
    assert SECRET not in site.errors() and "RUST_BACKTRACE" not in site.errors()


def test_a_task_that_panics_as_it_is_dropped_costs_nothing_more(site):
    site.start(manifest())
    assert "timed out" in site.refusal("ask", "it", "hold a bomb", "--timeout", "300ms")
    eventually(lambda: "the bomb went off" in site.errors())
    assert site.ask("it", "7") == "7"


@pytest.mark.parametrize("place", ["export", "init", "start", "stop", "drop"])
def test_a_panic_outside_a_task_stops_at_the_boundary(site, place):
    site.env["PROBE_TRAP"] = place
    site.write(manifest(restart={"max": 0}))
    host = site.spawn("run", "--until-idle")
    said = host.communicate()[1]
    assert host.returncode in (0, 1, 2), said
    assert "panicked at probe/src/lib.rs:" in said
    assert (f"tripped in {place}" in said) == (place != "drop")


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_a_task_that_a_thread_or_another_task_wakes_goes_on_in_its_own_trace(site, isolation):
    site.start(manifest(isolation=isolation, max_concurrent_tasks=2))
    assert site.ask("it", "thread") == "THREAD"
    waiting = site.spawn("ask", "it", "wait")
    site.until("it", healthy=False)
    site.ask("it", "release")
    assert waiting.communicate()[0] == "RELEASE\n"
    log = site.lines("log")
    mail = {each["payload"]: each["trace_id"] for each in log if each["from_agent"] == "external"}
    asked = [each["trace_id"] for each in log if each["to_agent"] == "upper"]
    assert asked == [mail["thread"], mail["wait"]]


def test_tasks_that_yield_read_streams_and_wake_each_other_replay(site):
    site.start(manifest(max_concurrent_tasks=2))
    assert site.ask("it", "pieces") == "[a][b][c]"
    for text in ("yield", "wait", "release"):
        site.command("send", "it", text)
    site.until("it", handled=4)
    site.stop()
    assert "RELEASE" in site.output()
    site.command("replay", "it")


def test_events_metadata_hooks_and_stats_reach_the_host(site):
    site.start(manifest())
    site.ask("tag:odd", "event")
    eventually(lambda: site.output() == 'true {"k":1} "prober"\n')
    site.command("pause", "it")
    site.command("resume", "it")
    site.until("it", stats={"hooks": ["start", "pause", "resume"]})


def test_a_handle_and_a_message_outlast_their_instance(site):
    site.start(manifest())
    site.ask("it", "linger")
    site.stop()
    assert 'lingered until Closed Ok("linger")' in site.errors()


def test_a_destructor_left_on_a_hosts_thread_outlasts_its_build(site):
    site.start(manifest())
    for _ in range(4):
        assert site.ask("it", "current").startswith("ThreadId")
        site.command("reload", "it")
    site.stop()


def test_the_example_stamps_and_reloads(site):
    cargo(ROOT / "plugins/examples/languages/rust", "build", "--locked")
    site.start({"agents": {"stamp": {"plugin": str(BUILT / "libstamp_rust.so")}}})
    for count in range(1, 4):
        assert site.ask("stamp", "hi") == f"hi rust:{count}"
        site.command("reload", "stamp")


@pytest.mark.parametrize("kind", ["agent", "tool"])
def test_a_new_project_passes_its_test_and_reloads_on_save(site, kind):
    name = f"my-{kind}"
    site.command("new", name, "--lang", "rust", *(["--tool"] if kind == "tool" else []))
    project = Site(site.folder / name)
    project.env |= SHARED_TARGET
    use_locked_versions(project.folder)
    source = project.folder / "src/lib.rs"
    text, later = ('{"name": "world"}', 1) if kind == "tool" else ("world", 2)
    try:
        project.start(command="dev")
        assert project.ask(name, text) == "hello world (1)"
        assert "warning" not in project.errors()
        source.write_text(source.read_text().replace("hello", "howdy"))
        project.until(name, reloads=1)
        assert project.ask(name, text) == f"howdy world ({later})"
        assert project.command("test", "test.yaml").stdout.endswith("1 passed, 0 failed\n")
        project.stop()
    finally:
        project.close()


def build_the_docs_code(folder):
    names = ["counter", "relay", "stepper", "split"]
    package = f"""
        package = {{name = "docs", edition = "2024"}}
        [dependencies]
        plugbay.path = '{SDK}'
        schemars = "1"
        serde = {{version = "1", features = ["derive"]}}
    """
    (folder / "examples").mkdir(parents=True)
    for name, code in zip(names, blocks("docs/rust.md", "rust"), strict=True):
        (folder / f"examples/{name}.rs").write_text("#![forbid(unsafe_code, warnings)]\n" + code)
        package += f'[[example]]\nname = "{name}"\ncrate-type = ["cdylib"]\n'
    (folder / "Cargo.toml").write_text(package)
    use_locked_versions(folder)
    cargo(folder, "build", "--examples")
    return {name: (BUILT / f"examples/lib{name}.so").read_bytes() for name in names}


def test_the_docs_code_works_and_state_migrates_only_forwards(site):
    built = build_the_docs_code(site.folder / "docs")
    for name in ("counter", "relay", "split"):
        site.put(name, built[name])
    agents = {name: {"plugin": name} for name in ("counter", "relay", "split", "upper")}
    agents["counter"]["config"] = {"step": 2.0}
    site.start({"agents": agents})
    assert site.ask("relay", "hi") == "1. HI"
    assert json.loads(site.command("call", "split", '{"text": "a b"}').stdout) == ["a", "b"]
    assert site.ask("counter", "") == "1"
    site.put("counter", built["stepper"])
    site.command("reload", "counter")
    assert site.ask("counter", "") == "[1,3]"
    assert "reads state version 1, not 2" in site.refusal("rollback", "counter")

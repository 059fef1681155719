"""What the Go SDK does beyond the conformance suite."""

import json
import shutil
import socket
import subprocess

import pytest
from harness import FIXTURES, PATIENCE, Site, eventually
from languages import SOURCES, conformance_plugin
from system import BUILD, PROGRAM, ROOT
from test_docs import blocks

pytestmark = [pytest.mark.toolchain, pytest.mark.heavy, pytest.mark.linux]

EXAMPLE = (ROOT / "plugins/examples/languages/go/main.go").read_text()
BUILD_COMMAND = ["go", "build", "-buildmode=c-shared", "-o"]


def build(site, source, name="it"):
    module = site.folder / "module"
    module.mkdir(exist_ok=True)
    sdk = f'require plugbay v0.0.0\nreplace plugbay => "{ROOT}/sdk/go"\n'
    (module / "go.mod").write_text(f"module it\ngo 1.19\n{sdk}")
    (module / "main.go").write_text(source)
    subprocess.run([*BUILD_COMMAND, site.folder / f"plugins/{name}.so"], cwd=module, check=True)


def exerciser(**keys):
    plugin = str(conformance_plugin("go", "exerciser"))
    return {
        "agents": {
            "it": {"plugin": plugin, "outputs": {"out": "print"}, "uses": ["upper"], **keys},
            "streamer": {"plugin": str(FIXTURES / "conformer.so")},
            **{name: {"plugin": name} for name in ("upper", "echo", "print")},
        }
    }


def place_of(text):
    lines = (SOURCES / "go/exerciser/main.go").read_text().splitlines()
    return f"(at main.go:{next(n for n, line in enumerate(lines, 1) if text in line)})"


@pytest.mark.parametrize("isolation", ["process", "none"])
def test_a_runtime_error_or_goexit_fails_only_its_task_and_names_the_place(site, isolation):
    site.start(exerciser(isolation=isolation))
    assert f"nil pointer dereference {place_of('(nil).notes')}" in site.refusal("ask", "it", "nil")
    assert f"runtime.Goexit {place_of('Goexit')}" in site.refusal("ask", "it", "goexit")
    assert site.ask("it", "both x") == "xX"
    assert {"restarts": 0, "dead_letters": 2}.items() <= site.ps("it").items()
    site.stop()


def test_goexit_in_a_hook_fails_the_hook(site):
    said = site.run(exerciser(config={"exits": True}), code=1).stderr
    assert "runtime.Goexit (at main.go:" in said


def test_an_errors_status_reaches_the_caller(site):
    site.start(exerciser(max_concurrent_tasks=2))
    assert site.ask("it", "classify it") == "true true it: invalid: on purpose"


@pytest.mark.parametrize("isolation", ["process", "none"])
def test_an_interrupt_cancels_an_http_request(site, isolation):
    site.start(exerciser(isolation=isolation))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        asking = site.spawn("ask", "it", f"get http://127.0.0.1:{server.getsockname()[1]}/")
        with server.accept()[0] as connection, connection.makefile("rb") as request:
            connection.settimeout(PATIENCE)
            assert request.readline().startswith(b"GET / ")
            site.command("interrupt", "it")
            request.read()  # until the plugin hangs up
    assert asking.wait() == 1
    assert site.ask("it", "tasks") == "1"
    assert {"restarts": 0, "dead_letters": 1}.items() <= site.ps("it").items()


def test_a_dropped_handler_runs_only_its_deferred_calls_and_leaves_no_goroutine(site):
    site.start(exerciser(max_concurrent_tasks=3))
    site.command("pause", "echo")
    site.command("send", "it", "park echo")
    site.until("echo", queued=1)
    assert site.ask("it", "tasks") == "2"
    site.command("interrupt", "it")
    eventually(lambda: site.ask("it", "tasks") == "1")
    deferred = "deferred context canceled cancelled"
    assert site.ask("it", "notes") == deferred
    site.command("send", "it", "park echo")
    assert site.ask("it", "tasks") == "2"
    site.ask("it", "abort")
    eventually(lambda: f"stop: [{deferred} {deferred}]" in site.errors())


def test_a_context_on_another_goroutine_works_or_fails_clearly(site):
    site.start(exerciser())
    assert site.ask("it", "group") == "map[<nil> and wrong state:8]"
    assert len({each["trace_id"] for each in site.lines("log")}) == 1
    site.ask("it", "stale")
    assert site.ask("it", "stale") == "context canceled, wrong state"
    site.stop()
    assert site.output() == "from the group\n" * 8


def test_its_own_goroutine_sends_and_is_told_to_end(site):
    site.start(exerciser())
    site.ask("it", "work")
    eventually(lambda: site.output() == "from the worker\n")
    assert len({each["trace_id"] for each in site.lines("log")}) == 1
    site.stop()
    assert "nobody" in site.errors() and "worker ended" in site.errors()


def test_streams_events_and_children(site):
    site.start(exerciser(subscribe=["news"]))
    assert site.ask("it", "read streamer") == "[a b c]"
    site.ask("it", "signal")
    eventually(lambda: site.output() == 'true topic:news {"k":1}\n')
    assert site.ask("it", "adopt") == "it.aide upper helper"
    eventually(lambda: "it.aide" not in site.ps())


def test_hooks_are_called_and_only_a_final_stop_may_wait(site):
    site.start(exerciser(config={"farewell": "upper"}))
    site.command("pause", "it")
    site.command("resume", "it")
    assert site.ask("it", "notes") == "paused, resumed"
    site.until("it", healthy=True, stats={"notes": 2}, role="athlete")
    site.ask("it", "sicken")
    site.until("it", healthy=False)
    site.command("reload", "it")
    site.stop()
    assert site.output() == "BYE\n"
    for first in ("true", "false"):
        assert f"start: wrong state, first {first}" in site.errors()


def test_its_metadata_is_declared(site):
    listed = site.command("plugins", "--json", conformance_plugin("go", "exerciser")).stdout
    metadata = json.loads(listed)[0]["metadata"]
    assert metadata["ports"] == {"inputs": [], "outputs": ["out"]}
    assert metadata["capabilities"]["tags"] == ["fit"]
    assert metadata["effects"] and metadata["repeatable"]


def test_the_example_runs_in_a_child_and_takes_other_state_only_by_migrating(site):
    build(site, EXAMPLE)
    site.start({"agents": {"it": {"plugin": "it"}}})
    assert site.ps("it")["pid"] not in (None, site.host.pid)
    assert site.ask("it", "x") == "x go:1"
    second = EXAMPLE.replace("Version: ", "StateVersion: 2, Version: ")
    build(site, second)
    assert "it reads state version 2, not 1" in site.refusal("reload", "it")
    migrate = "Migrate(state []byte, v uint32) error { s.n = 10*int(v) + len(state); return nil }"
    build(site, f"{second}\nfunc (s *stamp) {migrate}\n")
    site.command("reload", "it")
    assert site.ask("it", "x") == "x go:12"


def test_inside_the_host_it_serves_but_is_not_reloaded(site):
    build(site, EXAMPLE)
    site.start({"agents": {"it": {"plugin": "it", "isolation": "none", "replicas": 2}}})
    assert site.ps("it.1")["pid"] in (None, site.host.pid)
    assert site.ask("it.1", "x") == "x go:1"
    build(site, EXAMPLE.replace("go:%d", "new:%d"))
    assert "leave out `isolation: none`" in site.refusal("reload", "it")
    assert [site.ask(name, "x") for name in ("it.1", "it.2")] == ["x go:2", "x go:1"]
    site.stop()


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("func init()", "func unused()", "no init function calls plugbay.Register"),
        (") Restore(", ") Load(", "does not implement plugbay.Saver, which needs Restore("),
    ],
)
def test_a_mistake_in_the_definition_fails_the_start(site, old, new, reason):
    build(site, EXAMPLE.replace(old, new))
    assert reason in site.run({"agents": {"it": {"plugin": "it"}}}, code=1).stderr


def test_the_docs_code_runs(site):
    for name, source in zip(("relay", "split"), blocks("docs/go.md", "go"), strict=True):
        build(site, source, name)
    agents = {
        "relay": {"plugin": "relay", "config": {"to": "upper"}},
        "hasty": {"plugin": "relay", "config": {"to": "upper", "timeout": "10ms"}},
        "upper": {"plugin": "upper"},
    }
    site.start({"agents": agents, "tools": {"split": {"plugin": "split"}}})
    assert site.ask("relay", "hi") == "1: HI"
    site.command("pause", "upper")
    assert site.ask("hasty", "hi") == "no answer"
    assert site.command("call", "split", '{"text": "a b c", "limit": 2}').stdout == '["a","b c"]\n'


def test_new_projects_build_against_an_installed_sdk_and_its_own_header(site):
    prefix = site.folder / "my programs"
    sdk = shutil.copytree(ROOT / "sdk", prefix / "share/plugbay/sdk", symlinks=True)
    (prefix / "bin").mkdir()
    program = shutil.copy(PROGRAM, prefix / "bin")
    (prefix / "lib").symlink_to(BUILD / "lib")
    installed = set(sdk.rglob("*"))

    def run(folder, *command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=site.folder / folder, **options)
        return done.returncode, done.stdout

    for name, *kind in (["my-agent"], ["my-tool", "--tool"]):
        assert run(".", program, "new", name, "--lang", "go", *kind)[0] == 0
        assert run(name, *BUILD_COMMAND, f"plugins/{name}.so") == (0, "")
        assert run(name, "gofmt", "-l", ".") == run(name, "go", "vet") == (0, "")
        assert run(name, program, "test", "test.yaml")[1].endswith("1 passed, 0 failed\n")
    assert set(sdk.rglob("*")) == installed
    (sdk / "include/plugbay/abi.h").write_text("#error a newer header\n")
    assert "a newer header" in run("my-tool", *BUILD_COMMAND, "other.so")[1]


def test_dev_rebuilds_on_save_and_keeps_the_count(site):
    site.command("new", "greeter", "--lang", "go")
    project = Site(site.folder / "greeter")
    source = project.folder / "main.go"
    try:
        project.start(command="dev")
        assert project.ask("greeter", "world") == "hello world (1)"
        source.write_text(source.read_text().replace('"hello "', '"howdy "'))
        project.until("greeter", reloads=1)
        assert project.ask("greeter", "world") == "howdy world (2)"
        project.stop()
    finally:
        project.close()

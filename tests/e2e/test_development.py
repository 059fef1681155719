"""new, dev and plugins --verify."""

import subprocess

import pytest
from harness import FIXTURES, Site, eventually, ledger
from system import LIBRARY, SEGFAULT


@pytest.mark.heavy
@pytest.mark.parametrize(
    "kind", [[], ["--tool"], ["--lang", "c"], ["--lang", "C", "--tool"]], ids=str
)
@pytest.mark.linux
def test_a_new_project_builds_and_passes_its_own_test(site, kind):
    site.command("new", "my-plugin", *kind)
    project = site.folder / "my-plugin"
    for command in ("cmake -B build -G Ninja", "cmake --build build", "ctest --test-dir build"):
        done = subprocess.run(command.split(), cwd=project, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "0 tests failed out of 2" in done.stdout
    assert "ok, 1 agent" in site.command("check", project / "plugbay.yaml").stdout


def test_new_overwrites_nothing_and_refuses_names_that_would_not_build(site):
    site.command("new", "once")
    assert "exists already" in site.refusal("new", "once")
    for name in ("two words", "9lives", "test"):
        site.command("new", name, code=2)


@pytest.mark.heavy
@pytest.mark.linux
def test_dev_reloads_on_save_and_serves_on_through_a_compiler_error(site):
    site.command("new", "greeter")
    project = Site(site.folder / "greeter")
    source = project.folder / "greeter.cpp"
    original = source.read_text()
    try:
        project.start(command="dev")
        assert project.ask("greeter", "you") == "hello you (1)"
        source.write_text(original.replace('"hello "', "no_such_name"))
        eventually(lambda: "the build failed" in project.errors())
        assert "greeter.cpp:10" in project.errors()
        assert project.ask("greeter", "you") == "hello you (2)"
        source.write_text(original.replace('"hello "', '"howdy "'))
        project.until("greeter", reloads=1)
        assert project.ask("greeter", "you") == "howdy you (3)"
        project.terminate()
        project.wait()
    finally:
        project.close()


@pytest.mark.parametrize(
    ("trait", "finding"),
    [
        ("forgets", 'FAIL  state: it saved "1 0 0 0"'),
        ("leaves-a-thread", "FAIL  threads: 2 threads left running"),
        ("throws-in-start", "FAIL  lifecycle: start failed"),
        ("crashes-in-restore", SEGFAULT),
    ],
)
@pytest.mark.heavy
def test_verify_finds_what_makes_a_plugin_unsafe_to_reload(site, trait, finding):
    said = site.command(
        "plugins", "--verify", site.put("x", ledger(trait)), "--message", "x", code=1
    ).stdout
    assert finding in said and "not safe to reload" in said


def test_verify_passes_a_sound_plugin(site):
    said = site.command(
        "plugins", "--verify", FIXTURES / f"looper{LIBRARY}", "--message", "a", "--message", "b"
    ).stdout
    assert [line.split()[0] for line in said.splitlines()[1:]] == ["ok"] * 4 + ["safe"]

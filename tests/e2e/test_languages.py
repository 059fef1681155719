"""All the languages together, and the way into each scripting language."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PATIENCE, Site, eventually
from languages import CARGO_TARGET
from system import BUILD, ROOT
from test_docs import BLOCK, COMMAND

STAMPS = {
    "c": "c/stamp_c.c",
    "cpp": "cpp/stamp_cpp.cpp",
    "rust": "rust/src/lib.rs",
    "go": "go/main.go",
    "lua": "lua/stamp_lua.lua",
    "python": "python/stamp_python.py",
}


@pytest.mark.toolchain
@pytest.mark.heavy
@pytest.mark.linux
def test_one_trace_crosses_six_languages_and_each_is_rebuilt_while_messages_flow(site):
    example = Path("plugins/examples/languages")
    leftovers = shutil.ignore_patterns("build", "target", ".plugbay")
    shutil.copytree(ROOT / example, site.folder / example, ignore=leftovers)
    (site.folder / "sdk").symlink_to(ROOT / "sdk")
    project = Site(site.folder / example)
    project.env["CARGO_TARGET_DIR"] = str(CARGO_TARGET)
    sent = 0

    def feed_until_seen(word):
        nonlocal sent
        project.command("send", "c", "-", input="".join(f"m{sent + n}\n" for n in range(1, 51)))
        sent += 50
        return word in project.output()[-500:]

    try:
        project.start(command="dev")
        eventually(lambda: feed_until_seen("python:"))
        for language, source in STAMPS.items():
            file = project.folder / source
            file.write_text(file.read_text().replace(f" {language}:", f" {language}="))
            eventually(lambda changed=f" {language}=": feed_until_seen(changed))
        project.until("print", handled=sent)
        assert all(project.ps(name)["reloads"] == 1 for name in STAMPS)
        project.stop()
        stamped = [[f"m{n}", *(f"{it}:{n}" for it in STAMPS)] for n in range(1, sent + 1)]
        assert [line.split() for line in project.output().replace("=", ":").splitlines()] == stamped
        last = project.lines("log")[-1]
        trace = project.lines("log", "--trace", last["trace_id"])
        assert [message["from_agent"] for message in trace] == ["external", *STAMPS]
    finally:
        project.close()


@pytest.mark.parametrize("kind", [[], ["--tool"]], ids=["agent", "tool"])
@pytest.mark.parametrize("language", ["lua", pytest.param("python", marks=pytest.mark.linux)])
def test_a_new_script_project_passes_its_test_and_reloads_on_save(site, language, kind):
    site.command("new", "my-plugin", "--lang", language, *kind)
    project = Site(site.folder / "my-plugin")
    [script] = project.folder.glob("plugins/my-plugin.*")
    asked = '{"name": "you"}' if kind else "you"
    try:
        assert project.command("test", "test.yaml").stdout.endswith("1 passed, 0 failed\n")
        project.start(command="dev")
        assert project.ask("my-plugin", asked) == "hello you (1)"
        script.write_text(script.read_text().replace("hello", "howdy"))
        project.until("my-plugin", reloads=1)
        assert project.ask("my-plugin", asked) == f"howdy you ({1 if kind else 2})"
    finally:
        project.close()


@pytest.mark.linux
@pytest.mark.parametrize("language", ["lua", "python"])
def test_the_scripting_pages_work_as_written(site, language):
    site.env["PATH"] = f"{BUILD}/bin:{site.env['PATH']}"
    (site.folder / "plugins").mkdir()
    page = re.sub(r"With no host running, save", "Save", (ROOT / f"docs/{language}.md").read_text())
    for file, written_in, code in BLOCK.findall(page):
        if file:
            (site.folder / file).write_text(code)
        if written_in != "console":
            continue
        drives = "drive.py" in code
        site.stop() if drives else site.start(command="dev")
        options = {"cwd": site.folder, "text": True, "shell": True, "timeout": PATIENCE}
        environment = site.env | {"PYTHONPATH": str(ROOT / "sdk/python")}
        for command, expected in COMMAND.findall(code):
            typed = command.replace("python3", sys.executable)
            assert subprocess.check_output(typed, env=environment, **options) == expected

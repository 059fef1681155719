"""Finding and opening libraries, good and bad."""

import json
import shutil
import subprocess

import pytest
from harness import BUNDLED, FIXTURES
from system import LIBRARY, ROOT, WINDOWS, compile_plugin

BROKEN = {
    "wrong_abi": "ABI version 99",
    "short_descriptor": "descriptor of 16 bytes",
    "null_descriptor": "no descriptor",
    "no_deliver": "lacks init, destroy or deliver",
    "bad_metadata": '"role" must be a string',
    "missing_symbol": "needs defined_nowhere" if WINDOWS else "undefined symbol: defined_nowhere",
    "foreign": "not a Plugbay plugin",
    "absent": "does not exist",
}


def only(plugin):
    return {"agents": {"a": {"plugin": str(plugin)}}}


@pytest.mark.parametrize("defect", BROKEN)
def test_a_broken_library_gives_its_reason(site, defect):
    library = FIXTURES / f"{defect}{LIBRARY}"
    assert f"{library.name} " in (said := site.run(only(library), code=2).stderr)
    assert BROKEN[defect] in said
    assert BROKEN[defect] in site.command("plugins", library, code=1).stdout


def test_a_library_that_fails_to_load_fails_the_run(site):
    assert "failed to load: no device" in site.run(only("load_fails"), code=1).stderr


def test_cut_and_alien_files_give_reasons(site):
    whole = (BUNDLED / f"echo{LIBRARY}").read_bytes()
    machine = whole.index(b"PE\0\0") + 4 if WINDOWS else 18
    sizes = [1, 63, 64, *range(1000, len(whole), len(whole) // 20), len(whole) - 1]
    files = {f"cut{size}": (whole[:size], "cut short") for size in sizes}
    files |= {
        "empty": (b"", "is empty"),
        "script": (b"#!/bin/sh\n", "not a shared library"),
        "other-system": (b"\x7fELF", "Linux") if WINDOWS else (b"MZ" + bytes(100), "Windows"),
        "other-cpu": (
            whole[:machine] + b"\x16\x00" + whole[machine + 2 :],
            "another kind of processor",
        ),
        "zero-filled": (whole[:4096] + bytes(len(whole) - 4096), "half written"),
    }
    for name, (content, _) in files.items():
        (site.folder / f"{name}{LIBRARY}").write_bytes(content)
    listed = json.loads(site.command("plugins", ".", "--json", code=1).stdout)
    assert len(listed) == len(files)
    for entry in listed:
        assert files[entry["file"][2 : -len(LIBRARY)]][1] in entry["error"]


def test_plugins_are_found_relative_to_the_manifest_before_the_bundled_ones(site):
    (site.folder / "app/plugins").mkdir(parents=True)
    shutil.copy(BUNDLED / f"upper{LIBRARY}", site.folder / f"app/plugins/libecho{LIBRARY}")
    (site.folder / "app/m.yaml").write_text(
        "agents: {a: {plugin: echo, outputs: {out: p}}, p: {plugin: print}}\n"
        "send: {to: a, payload: x}"
    )
    assert site.command("run", "app/m.yaml", "--until-idle").stdout == "X\n"
    assert (site.folder / "app/.plugbay/m/.gitignore").read_text() == "*\n"


def test_autoload_runs_each_library_under_its_files_name(site):
    (site.folder / "plugins").mkdir()
    shutil.copy(BUNDLED / f"upper{LIBRARY}", site.folder / f"plugins/libshout{LIBRARY}")
    site.start("autoload: true")
    assert site.ask("shout", "x") == "X"


def test_overwriting_a_running_library_does_no_harm(site):
    library = shutil.copy(BUNDLED / f"upper{LIBRARY}", site.folder)
    site.start(only(library))
    with open(library, "r+b") as file:
        file.truncate(10)
    assert site.ask("a", "x") == "X"


NAMER = """
#include <plugbay/plugin.hpp>
const char* helper();
inline const char* own_name() { static const char* const name = NAME; return name; }
struct Namer {
  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    static std::string answer = std::string(own_name()) + helper();
    ctx.reply(msg, answer);
  }
};
PLUGBAY_AGENT(Namer, NAME, "1")
"""


@pytest.mark.linux
def test_libraries_keep_their_own_statics_and_find_their_neighbours(site):
    (site.folder / "namer.cpp").write_text(NAMER)
    (site.folder / "helper.cpp").write_text('const char* helper() { return "!"; }')
    compile_plugin(site.folder / "helper.cpp", site.folder / "libhelp.so", "-Wl,-soname,libhelp.so")
    for name in "ab":
        flags = [f'-DNAME="{name}"', f"-L{site.folder}", "-lhelp", "-Wl,-rpath,$ORIGIN"]
        compile_plugin(site.folder / "namer.cpp", site.folder / f"{name}{LIBRARY}", *flags)
    site.start({"agents": {name: {"plugin": f"./{name}{LIBRARY}"} for name in "ab"}})
    assert [site.ask(name, "") for name in "ab"] == ["a!", "b!"]


@pytest.mark.linux
def test_the_abi_header_is_strict_c11_and_plugins_need_only_the_sdk():
    strict = ["gcc", "-std=c11", "-pedantic-errors", "-Wall", "-Werror", "-fsyntax-only"]
    subprocess.run([*strict, ROOT / "sdk/include/plugbay/abi.h"], check=True)
    symbols = subprocess.check_output(["nm", "-D", BUNDLED / f"calculator{LIBRARY}"], text=True)
    assert [line.split()[-1] for line in symbols.splitlines() if "plugbay" in line] == [
        "plugbay_entry"
    ]

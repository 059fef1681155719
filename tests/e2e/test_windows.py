"""What only the Windows build has to get right."""

import re
import subprocess

import pytest
from harness import BUNDLED, eventually, ledger
from system import BUILD, PROGRAM, compile_plugin, open_for_writing, probe

pytestmark = pytest.mark.windows

COUNTER = """
#include <plugbay/plugin.hpp>
#include <sstream>
struct Counter {
  long long count = 0;
  long long disorder = 0;
  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    if (msg.text() != "report") {
      disorder += msg.text() != std::to_string(++count);
      return;
    }
    ctx.reply(msg, VERSION " " + std::to_string(count) + " " + std::to_string(disorder));
  }
  std::string save() const { return std::to_string(count) + " " + std::to_string(disorder); }
  void restore(std::string_view state) {
    std::istringstream(std::string(state)) >> count >> disorder;
  }
};
PLUGBAY_AGENT(Counter, "counter", VERSION)
"""


def test_a_counter_is_relinked_in_place_under_load_and_loses_nothing(site):
    def link(version):
        compile_plugin(source, site.folder / "counter.dll", f'-DVERSION="{version}"')

    source = site.folder / "counter.cpp"
    source.write_text(COUNTER)
    link("v1")
    metronome = {"plugin": "metronome", "outputs": {"out": "counter"}}
    site.start({"agents": {"source": metronome, "counter": {"plugin": "./counter.dll"}}}, "--watch")
    site.ask("source", "rate 5000")
    for version in ("v2", "v3"):
        link(version)
        site.until("counter", version=version)
    sent = int(site.ask("source", "rate 0"))
    assert sent > 0
    assert site.ask("counter", "report") == f"v3 {sent} 0"
    site.stop()


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_a_running_dll_is_not_locked_and_is_not_loaded_while_it_is_written(site, isolation):
    path = site.put("ledger", ledger("v1"))
    site.start({"agents": {"a": {"plugin": "ledger", "isolation": isolation}}})
    assert site.ask("a", "x") == "v1 1"
    with open_for_writing(path):
        site.put("ledger", ledger("v2"))
        assert "still being written" in site.refusal("reload", "a")
    site.command("reload", "a")
    assert site.ask("a", "x") == "v2 2"


SLOTS = """
#include <windows.h>
#include <plugbay/plugin.hpp>
struct Slots {
  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    const DWORD first_free = TlsAlloc();
    TlsFree(first_free);
    ctx.reply(msg, std::to_string(first_free));
  }
};
PLUGBAY_AGENT(Slots, "slots", "1")
"""


def test_reloads_leave_behind_no_module_and_no_slot_of_thread_local_storage(site):
    def reload_and_measure(times):
        for _ in range(times):
            site.command("reload", "a")
            assert "thrown" in site.refusal("ask", "a", "x")
        modules = probe("modules", site.ps("a")["pid"]).stdout.split()
        return sum(name.startswith("ledger-") for name in modules), int(site.ask("slots", ""))

    (site.folder / "slots.cpp").write_text(SLOTS)
    compile_plugin(site.folder / "slots.cpp", site.folder / "slots.dll")
    site.put("ledger", ledger("throws-in-message"))
    site.start({"agents": {"a": {"plugin": "ledger"}, "slots": {"plugin": "./slots.dll"}}})
    modules, slot = reload_and_measure(3)
    later_modules, later_slot = reload_and_measure(10)
    assert 1 <= later_modules <= modules and later_slot <= slot + 2


def test_a_dll_finds_the_dll_beside_it(site):
    (site.folder / "helper.cpp").write_text('const char* helper() { return "helped"; }')
    (site.folder / "a.cpp").write_text(
        "const char* helper();\n" + SLOTS.replace("std::to_string(first_free)", "helper()")
    )
    compile_plugin(site.folder / "helper.cpp", site.folder / "helper.dll")
    compile_plugin(site.folder / "a.cpp", site.folder / "a.dll", site.folder / "helper.dll")
    site.start({"agents": {"a": {"plugin": "./a.dll"}}})
    assert site.ask("a", "") == "helped"
    site.stop()
    (site.folder / "helper.dll").unlink()
    assert "it needs helper.dll" in site.command("run", code=2).stderr


def test_only_its_owner_may_open_the_control_pipe(site):
    site.start({"agents": {"echo": {"plugin": "echo"}}})
    name = (site.folder / ".plugbay/plugbay/control.socket").read_text()
    rules = eventually(lambda: probe("access", rf"\\.\pipe\plugbay-{name}").stdout)
    (owner,) = re.findall(r"O:([\w-]+?)D:", rules)
    assert re.findall(r";;;([\w-]+)\)", rules) == [owner]


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_names_and_arguments_keep_their_letters(site, isolation):
    site.put("größe 日本", (BUNDLED / "echo.dll").read_bytes())
    site.start({"agents": {"a": {"plugin": "plugins\\größe 日本.dll", "isolation": isolation}}})
    text = 'ünï "日本" 🙂 \\ * %PATH%'
    assert site.ask("a", text) == text


def test_a_manifest_may_lie_deeper_than_260_characters(site):
    deep = site.folder.joinpath(*["a folder with a long name 🙂"] * 12)
    (deep / "plugins").mkdir(parents=True)
    (deep / "plugins/loud.dll").write_bytes((BUNDLED / "upper.dll").read_bytes())
    (deep / "m.yaml").write_text(
        "agents: {a: {plugin: loud, isolation: process}, b: {plugin: loud}}"
    )
    site.start(None, "-f", deep / "m.yaml", "--state-dir", ".plugbay/plugbay")
    assert site.ask("a", "/x") == site.ask("b", "/x") == "/X"
    site.stop()
    site.command("run", deep / "m.yaml", "--until-idle")


def test_the_program_and_its_plugins_need_only_the_systems_dlls():
    for file in [PROGRAM, *(BUILD / "lib/plugbay").rglob("*.dll")]:
        headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", file], text=True)
        needed = set(re.findall(r"DLL Name: (\w+)", headers.replace(".DLL", "")))
        assert needed and {name.lower() for name in needed} <= {
            *("kernel32", "msvcrt", "ntdll", "advapi32", "ws2_32", "mswsock")
        }, file

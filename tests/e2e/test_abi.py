"""The promise of docs/compatibility.md, held against the frozen header of version 1."""

import hashlib
import json
import re
import subprocess
import time

import pytest
from harness import eventually
from system import BUILD, ROOT, compile_plugin
from test_docs import blocks

pytestmark = pytest.mark.linux

FOLDER = ROOT / "tests/abi"
FROZEN = FOLDER / "v1/abi.h"
VETERAN = FOLDER / "v1/veteran.c"
TODAY = ROOT / "sdk/include/plugbay/abi.h"
END_OF_DESCRIPTOR = "} plugbay_plugin;"

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(plugin LANGUAGES CXX)
add_subdirectory("$ENV{PLUGBAY}/sdk" sdk)
plugbay_add_plugin(plugin plugin.cpp)
"""

COMPILERS = {"c": ["gcc", "-std=c11"], "c++": ["g++", "-std=c++11"]}
PREAMBLE = """
#include <assert.h>
#include <stddef.h>
#include "today.h"
#define MEMBER(type, name) __typeof__(&((type*)0)->name)
#ifdef __cplusplus
#include <type_traits>
#define EXTERN extern "C"
#define SAME(a, b) std::is_same<a, b>::value
#else
#define EXTERN extern
#define SAME(a, b) __builtin_types_compatible_p(a, b)
#endif
"""


def frozen_code() -> str:
    return re.sub(r"/\*.*?\*/", "", FROZEN.read_text(), flags=re.DOTALL)


def frozen_structs() -> dict[str, str]:
    return dict(re.findall(r"typedef struct (\w+) \{(.*?)\}", frozen_code(), re.DOTALL))


def members(body: str) -> list[str]:
    declarations = body.split(";")[:-1]
    return [re.search(r"(?<=\(\*)\w+|\w+$", each)[0] for each in declarations]


def layout_checks() -> str:
    """Source that compiles only if today.h keeps all that the frozen header declares."""
    code = frozen_code()
    lines = [PREAMBLE, re.sub(r"\b(plugbay|PLUGBAY)_", r"v1_\1_", code)]
    # To declare any of these again is an error if its type has changed.
    lines += re.findall(r"^typedef \w+ \w+;", code, re.MULTILINE)
    lines += [f"EXTERN {each}" for each in re.findall(r"^PLUGBAY_EXPORT .*;", code, re.MULTILINE)]
    constants = ["PLUGBAY_ABI_VERSION", *re.findall(r"(PLUGBAY_\w+) =", code)]
    facts = [f"(int){name} == (int)v1_{name}" for name in constants]
    for struct, body in frozen_structs().items():
        # The frozen members, spelled with today's types, so that function types can be compared.
        lines.append(f"typedef struct {{{body}}} as_{struct};")
        names = members(body)
        facts.append(f"sizeof({struct}) {'>=' if names[0] == 'size' else '=='} sizeof(v1_{struct})")
        facts.append(f"__alignof__({struct}) == __alignof__(v1_{struct})")
        for name in names:
            facts.append(f"offsetof({struct}, {name}) == offsetof(v1_{struct}, {name})")
            facts.append(f"SAME(MEMBER({struct}, {name}), MEMBER(as_{struct}, {name}))")
    return "\n".join(lines + [f'static_assert({fact}, "{fact}");' for fact in facts])


def layout_errors(folder, language: str, header: str) -> str:
    (folder / "today.h").write_text(header)
    command = [*COMPILERS[language], "-pedantic-errors", "-fsyntax-only", "-x", language, "-"]
    options = {"input": layout_checks(), "cwd": folder, "text": True, "capture_output": True}
    done = subprocess.run(command, **options)
    assert (done.returncode == 0) == (done.stderr == "")
    return done.stderr


def changed(old: str, new: str) -> str:
    assert old in TODAY.read_text()
    return TODAY.read_text().replace(old, new, 1)


def grown() -> str:
    return changed(END_OF_DESCRIPTOR, "void (*added)(void);" + END_OF_DESCRIPTOR)


def build_veteran(site, *flags: str) -> None:
    command = ["gcc", "-std=c11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", *flags]
    subprocess.run([*command, VETERAN, "-o", site.put("veteran", b"")], check=True)


def test_the_frozen_header_is_as_it_was_released():
    released = "3057291e6a948e25fd6f9503171b5ffc1ad17c8e6806a13a2028e0a186e19d0d"
    assert hashlib.sha256(FROZEN.read_bytes()).hexdigest() == released


@pytest.mark.parametrize("language", COMPILERS)
def test_todays_header_keeps_the_frozen_layout_and_may_grow(tmp_path, language):
    assert layout_errors(tmp_path, language, TODAY.read_text()) == ""
    assert layout_errors(tmp_path, language, grown()) == ""


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize(
    ("old", "new", "blamed"),
    [
        ("PLUGBAY_FULL = 301", "PLUGBAY_FULL = 308", "PLUGBAY_FULL"),
        ("  int32_t kind;", "  int32_t kind; int64_t inserted;", "plugbay_message, origin"),
        ("  int32_t kind;", "  uint32_t kind;", "plugbay_message, kind"),
        ("int32_t what, int64_t delay", "int32_t what, int32_t delay", "plugbay_host, wait"),
        ("} plugbay_output;", "int added; } plugbay_output;", "sizeof(plugbay_output)"),
        ("typedef uint64_t plugbay_instance", "typedef int64_t plugbay_instance", "_instance"),
        ("plugbay_entry(void)", "plugbay_entry(int)", "plugbay_entry"),
    ],
)
def test_the_layout_check_notices_a_break(tmp_path, language, old, new, blamed):
    assert blamed in layout_errors(tmp_path, language, changed(old, new))


def test_the_frozen_plugin_calls_every_host_function():
    functions = members(frozen_structs()["plugbay_host"])[2:]
    assert set(re.findall(r"host->(\w+)\(", VETERAN.read_text())) == set(functions)


@pytest.mark.parametrize("isolation", ["none", "process"])
@pytest.mark.parametrize("growth", [0, 32], ids=["as released", "as if from a later header"])
def test_the_frozen_plugin_runs_and_reloads(site, isolation, growth):
    build_veteran(site, f"-DGROWTH={growth}")
    agent = {"plugin": "veteran", "isolation": isolation}
    site.start({"agents": {"old": agent, "peer": agent}})
    for command, expected in [
        ("count", "1"),
        ("later on", "later on"),
        ("timer bell", "bell"),
        ("stream peer", "ab"),
        ("cancel peer", "305"),
        ("interrupted", "0 "),
        ("lacks no.such.extension", "0 "),
        ("log still here", "0 "),
        ("subscribe news", "0 "),
        ("find topic:news", "0 old\n"),
        ("unsubscribe news", "0 "),
        ("find topic:news", "0 "),
    ]:
        assert site.ask("old", command) == expected, command
    eventually(lambda: "still here" in site.errors())
    assert json.loads(site.ask("old", "describe peer")[2:])["version"] == "1.0.0"
    assert re.fullmatch("300 .*nobody.*", site.ask("old", "describe nobody"))
    assert time.time_ns() - 10**9 < int(site.ask("old", "now")) < time.time_ns() + 10**9
    assert site.ask("old", "random") != site.ask("old", "random")

    child = site.ask("old", 'spawn {"plugin": "upper", "name": "child"}')[2:]
    assert site.ask(child, "hello") == "HELLO"
    assert site.ask("old", f"dismiss {child}") == "0 "
    eventually(lambda: child not in site.ps())

    build_veteran(site, '-DVERSION="2.0.0"')
    site.command("reload", "old")
    assert (site.ps("old")["version"], site.ask("old", "count")) == ("2.0.0", "2")
    assert [site.ask(name, "exit") for name in ("old", "peer")] == ["0 ", "0 "]
    site.wait()


@pytest.mark.heavy
def test_a_host_whose_descriptor_has_grown_accepts_the_frozen_plugin(site):
    (site.folder / "plugbay").mkdir()
    (site.folder / "plugbay/abi.h").write_text(grown())
    build_veteran(site)
    includes = ["-I.", f"-I{ROOT}/host", f"-I{ROOT}/sdk/include"]
    sources = [FOLDER / "describe.cpp", ROOT / "host/loader/description.cpp"]
    archives = [BUILD / "host/libplugbay_runtime.a", BUILD / "sdk/libplugbay_json.a"]
    libraries = [site.folder / "plugins/veteran.so", *archives, "-lfmt"]
    command = ["g++", "-std=c++20", *includes, *sources, *libraries]
    subprocess.run(command, cwd=site.folder, check=True)
    assert subprocess.check_output([site.folder / "a.out"], text=True) == "veteran\n"


@pytest.mark.toolchain
@pytest.mark.heavy
def test_a_clang_and_libcxx_build_trades_places_with_a_gcc_build(site):
    source = site.folder / "plugin.cpp"
    source.write_text((FOLDER / "traveller.cpp").read_text())
    compile_plugin(source, site.folder / "gcc.so")
    (site.folder / "CMakeLists.txt").write_text(CMAKE_PROJECT)
    by_cmake = "CXX=clang++-19 CXXFLAGS=-stdlib=libc++ cmake -B build && cmake --build build"
    options = {"cwd": site.folder, "env": {**site.env, "PLUGBAY": str(ROOT)}, "shell": True}
    for script in (blocks("docs/compatibility.md", "sh")[0], by_cmake):
        subprocess.run(script, check=True, **options)

    visited = ""
    builds = {"plugin.so": "libc++", "gcc.so": "libstdc++", "build/plugins/plugin.so": "libc++"}
    for file, library in builds.items():
        site.put("traveller", (site.folder / file).read_bytes())
        if visited:
            site.command("reload", "traveller")
        else:
            site.start({"agents": {name: {"plugin": name} for name in ("traveller", "upper")}})
        visited += library + " "
        assert site.ask("traveller", "go") == visited.upper()
        assert library in site.refusal("ask", "traveller", "fail")
    site.stop()

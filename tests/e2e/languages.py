"""Gives the file of a conformance plugin in each language, building it if need be."""

import functools
import os
import subprocess

import pytest
from harness import FIXTURES
from system import BUILD, LIBRARY, ROOT

SOURCES = ROOT / "tests/conformance"
COMPILED = [pytest.mark.toolchain, pytest.mark.heavy, pytest.mark.linux]
LANGUAGES = [
    "cpp",
    "lua",
    pytest.param("python", marks=pytest.mark.linux),
    pytest.param("rust", marks=COMPILED),
    pytest.param("go", marks=COMPILED),
]
CARGO_TARGET = BUILD / "cargo"


def build_rust(name):
    command = ["cargo", "build", "--quiet", "--locked", "--target-dir", CARGO_TARGET, "-p", name]
    subprocess.run(command, cwd=SOURCES / "rust", check=True)
    return CARGO_TARGET / "debug" / f"lib{name}{LIBRARY}"


def build_go(name):
    library = BUILD / "go" / os.environ.get("PYTEST_XDIST_WORKER", "main") / f"{name}{LIBRARY}"
    command = ["go", "build", "-buildmode=c-shared", "-o", library, f"./{name}"]
    subprocess.run(command, cwd=SOURCES / "go", check=True)
    return library


@functools.cache
def conformance_plugin(language, name):
    return {
        "cpp": lambda: FIXTURES / f"{name}{LIBRARY}",
        "lua": lambda: SOURCES / "lua" / f"{name}.lua",
        "python": lambda: SOURCES / "python" / f"{name}.py",
        "rust": lambda: build_rust(name),
        "go": lambda: build_go(name),
    }[language]()

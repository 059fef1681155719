"""Gives the file of a conformance plugin in each language, building it if need be."""

import functools
import os
import subprocess

import pytest
from harness import BUILD, FIXTURES, ROOT

SOURCES = ROOT / "tests/conformance"
LANGUAGES = [
    "cpp",
    "lua",
    "python",
    pytest.param("rust", marks=[pytest.mark.toolchain, pytest.mark.heavy]),
    pytest.param("go", marks=[pytest.mark.toolchain, pytest.mark.heavy]),
]
CARGO_TARGET = BUILD / "cargo"


def build_rust(name):
    command = ["cargo", "build", "--quiet", "--locked", "--target-dir", CARGO_TARGET, "-p", name]
    subprocess.run(command, cwd=SOURCES / "rust", check=True)
    return CARGO_TARGET / "debug" / f"lib{name}.so"


def build_go(name):
    library = BUILD / "go" / os.environ.get("PYTEST_XDIST_WORKER", "main") / f"{name}.so"
    command = ["go", "build", "-buildmode=c-shared", "-o", library, f"./{name}"]
    subprocess.run(command, cwd=SOURCES / "go", check=True)
    return library


@functools.cache
def conformance_plugin(language, name):
    return {
        "cpp": lambda: FIXTURES / f"{name}.so",
        "lua": lambda: SOURCES / "lua" / f"{name}.lua",
        "python": lambda: SOURCES / "python" / f"{name}.py",
        "rust": lambda: build_rust(name),
        "go": lambda: build_go(name),
    }[language]()

"""What differs between testing a Linux build, and a Windows build under Wine."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PLUGBAY_BUILD", ROOT / "build"))
WINDOWS = (BUILD / "bin/plugbay.exe").exists()

PROGRAM = BUILD / "bin" / ("plugbay.exe" if WINDOWS else "plugbay")
LAUNCH = ["wine", PROGRAM] if WINDOWS else [PROGRAM]
# A sanitized program takes ten times as long to start, so a plain one may do the routine asking.
CLIENT = [os.environ["PLUGBAY_CLIENT"]] if "PLUGBAY_CLIENT" in os.environ else LAUNCH
LIBRARY = ".dll" if WINDOWS else ".so"
SEGFAULT = "an access violation" if WINDOWS else "SIGSEGV"
ABORT = "a call of abort" if WINDOWS else "SIGABRT"
OVERFLOW = "a stack overflow" if WINDOWS else "SIGSEGV"
# Wine keeps the low byte of a process's own exit code and none of a killer's, and turns SIGINT
# into Ctrl-C.
SEGFAULT_CODE = 5 if WINDOWS else -signal.SIGSEGV
KILLED_CODE = 0 if WINDOWS else -signal.SIGKILL
STOP_SIGNAL = signal.SIGINT if WINDOWS else signal.SIGTERM

PROBE = BUILD / "probe/probe.exe"


def probe(*args):
    return subprocess.run(["wine", PROBE, *map(str, args)], capture_output=True, text=True)


@contextlib.contextmanager
def open_for_writing(path):
    """As a linker does. On Windows that fails if anyone has the file loaded or locked."""
    if not WINDOWS:
        with open(path, "ab"):
            yield
        return
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["wine", PROBE, "hold", path], text=True, **pipes) as holder:
        assert holder.stdout.readline() == "held\n"
        yield


def compile_plugin(source, output, *flags):
    """With the one line that the docs give, and so with the compiler's default flags."""
    compiler = ["x86_64-w64-mingw32-g++-posix", "-static"] if WINDOWS else ["g++", "-fPIC"]
    command = [*compiler, "-std=c++20", "-shared", "-I", ROOT / "sdk/include"]
    subprocess.run([*command, source, "-o", output, *flags], check=True)


def kill(pid):
    """Takes an id as the program reports it. Under Wine, that is not the id that Linux knows."""
    if WINDOWS:
        assert probe("kill", pid).returncode == 0
    else:
        os.kill(pid, signal.SIGKILL)


def is_alive(pid):
    if WINDOWS:
        return probe("alive", pid).returncode == 0
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False

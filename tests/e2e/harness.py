"""Drives the real program, in a folder of its own for each test."""

import json
import os
import subprocess
import time

from system import BUILD, CLIENT, LAUNCH, LIBRARY, PROBE, STOP_SIGNAL, WINDOWS

FIXTURES = BUILD / "fixtures"
BUNDLED = BUILD / "lib" / "plugbay"
PATIENCE = 120  # seconds; only a failing test waits this long


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def ledger(trait):
    """The bytes of a build of the ledger fixture that has the given trait."""
    marker = b"TRAIT:v1".ljust(48, b"\0")
    built = (FIXTURES / f"ledger{LIBRARY}").read_bytes()
    assert built.count(marker) == 1
    return built.replace(marker, f"TRAIT:{trait}".encode().ljust(48, b"\0"))


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.env = {**os.environ, "WINEPATH": str(PROBE.parent)}
        # Crashes are the point of some tests, and must look the same under a sanitizer.
        for sanitizer in ("ASAN_OPTIONS", "TSAN_OPTIONS"):
            self.env[sanitizer] = self.env.get(sanitizer, "") + ":handle_segv=0"
        self.processes = []
        self.host = None
        self.client = CLIENT

    def command_line(self, args):
        is_client = args[:1] in (("ps",), ("ask",), ("send",), ("stop",))
        return [*(self.client if is_client else LAUNCH), *args]

    def write(self, manifest):
        if isinstance(manifest, dict):
            manifest = json.dumps({"plugin_dirs": ["plugins", str(FIXTURES)], **manifest}, indent=1)
        data = manifest if isinstance(manifest, bytes) else manifest.encode()
        (self.folder / "plugbay.yaml").write_bytes(data)

    def put(self, name, content):
        """Writes a library into the plugin folder, in place."""
        (self.folder / "plugins").mkdir(exist_ok=True)
        path = self.folder / "plugins" / f"{name}{LIBRARY}"
        path.write_bytes(content)
        return path

    def command(self, *args, code=0, **options):
        """Runs a command to its end, and checks its exit code."""
        options = {"text": True, "input": "", **options}
        done = subprocess.run(
            self.command_line(args),
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            timeout=PATIENCE,
            **options,
        )
        assert done.returncode == code, done.stderr
        return done

    def spawn(self, *args, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"text": True, **pipes, **options}
        process = subprocess.Popen(
            self.command_line(args), cwd=self.folder, env=self.env, **options
        )
        self.processes.append(process)
        return process

    def run(self, manifest, *args, code=0, **options):
        self.write(manifest)
        return self.command("run", "--until-idle", *args, code=code, **options)

    def launch(self, *args, command="run", **options):
        with open(self.folder / "out", "w") as out, open(self.folder / "err", "w") as err:
            self.host = self.spawn(command, *args, **{"stdout": out, "stderr": err, **options})

    def start(self, manifest=None, *args, **options):
        if manifest is not None:
            self.write(manifest)
        self.launch(*args, **options)

        def answers():
            assert self.host.poll() is None, self.errors()
            return self.spawn("ps").wait() == 0

        eventually(answers)

    def wait(self, code=0):
        assert self.host.wait(PATIENCE) == code, self.errors()

    def host_pid(self):
        return (
            int((self.folder / ".plugbay/plugbay/host.lock").read_text())
            if WINDOWS
            else self.host.pid
        )

    def terminate(self):
        self.host.send_signal(STOP_SIGNAL)

    def stop(self):
        self.command("stop")
        self.wait()

    def output(self):
        return (self.folder / "out").read_text()

    def errors(self):
        return (self.folder / "err").read_text()

    def ask(self, to, text, *args):
        return self.command("ask", to, text, *args).stdout.removesuffix("\n")

    def refusal(self, *args):
        return self.command(*args, code=1).stderr

    def ps(self, name=None):
        agents = {agent["name"]: agent for agent in json.loads(self.command("ps", "--json").stdout)}
        return agents[name] if name else agents

    def until(self, name, **expected):
        eventually(lambda: expected.items() <= self.ps(name).items())

    def lines(self, command, *args):
        text = self.command(command, "--json", *args).stdout
        return [json.loads(line) for line in text.split("\n") if line]

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
            for pipe in (process.stdout, process.stderr):
                if pipe:
                    pipe.close()
        if (self.folder / "err").exists():
            assert "Sanitizer" not in self.errors(), self.errors()
            assert "runtime error:" not in self.errors(), self.errors()

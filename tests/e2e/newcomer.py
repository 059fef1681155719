"""Someone who has an installation and no checkout."""

import contextlib
import functools
import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from system import BUILD, ROOT

BUILD_PATIENCE = 1200  # seconds
HIDE = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
HIDING = ["unshare", "--mount", "sh", "-c", HIDE, "hide", BUILD, ROOT]


@functools.cache
def can_hide_checkout() -> bool:
    """It takes root, and a container that lets root mount."""
    return os.geteuid() == 0 and subprocess.run([*HIDING, "true"]).returncode == 0


class Newcomer:
    """Under root, that is the user nobody, for whom the checkout and the build are empty."""

    def __init__(self, home: Path):
        self.home = home
        self.env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "TERM": "xterm"}
        self.disguise = [*HIDING] if can_hide_checkout() else []
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(home, nobody.pw_uid, nobody.pw_gid)
            ids = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
            self.disguise += ["setpriv", *ids]

    def use(self, prefix: Path) -> None:
        self.env["PREFIX"] = str(prefix)
        self.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"

    def start(self, script: str, **options) -> subprocess.Popen:
        command = [*self.disguise, "bash", "-euo", "pipefail", "-c", script]
        return subprocess.Popen(command, cwd=self.home, env=self.env, text=True, **options)

    def run(self, script: str, code: int = 0) -> str:
        """Returns both of its output streams."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        process = self.start(script, stderr=subprocess.STDOUT, **pipes)
        try:
            output = process.communicate(timeout=BUILD_PATIENCE)[0]
        finally:
            process.kill()
        assert process.returncode == code, output
        return output

    def write(self, name: str, text: str) -> None:
        (self.home / name).write_text(text)
        (self.home / name).chmod(0o644)

    def publish_repository(self) -> None:
        """Commits the checkout's files, as they are now, to a repository at $URL."""
        repository = self.home / "plugbay.git"
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", repository], check=True)
        author = ["-c", "user.name=Test", "-c", "user.email=test@plugbay.invalid"]
        git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}", *author]
        subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
        subprocess.run([*git, "commit", "-qm", "All"], cwd=ROOT, check=True)
        subprocess.run(["chown", "-R", f"--reference={self.home}", repository], check=True)
        self.env["URL"] = repository.as_uri()

    def runs_hello(self) -> None:
        self.run('cp "$PREFIX/share/doc/plugbay/configs/hello.yaml" .')
        assert self.run("plugbay run hello.yaml --until-idle") == "HELLO MOSESAIC\n"

    def builds_a_new_plugin(self, options: str = "") -> None:
        self.run(f"plugbay new greeter {options} && test -f greeter/.gitignore")
        self.run("cmake -S greeter -B greeter/build -G Ninja && cmake --build greeter/build")
        assert "0 tests failed out of 2" in self.run("ctest --test-dir greeter/build")


@contextlib.contextmanager
def public_folder() -> Iterator[Path]:
    """pytest's own folders are closed to other users."""
    folder = Path(tempfile.mkdtemp(prefix="plugbay-"))
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)

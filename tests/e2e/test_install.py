"""The packages, unpacked and used as docs/install.md says. Nothing is installed on the system."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import BUNDLED, PATIENCE, eventually
from newcomer import Newcomer, can_hide_checkout, public_folder
from system import BUILD, ROOT
from test_docs import blocks

pytestmark = [pytest.mark.toolchain, pytest.mark.heavy, pytest.mark.linux]

FIND_PACKAGE, FETCH_CONTENT = blocks("docs/install.md", "cmake")
CONFIGURE = "cmake -S . -B build -G Ninja"
WITHOUT_LIBRARIES = "".join(
    f" -DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Boost", "fmt", "yaml-cpp")
)
SHELLS = {
    "bash": ("bash --norc -i", ". /usr/share/bash-completion/bash_completion"),
    "zsh": ("zsh -fi", 'fpath+="$PREFIX/share/zsh/site-functions"; autoload compinit; compinit -u'),
    "fish": ("fish -i", ""),
}


@pytest.fixture(scope="module")
def packages():
    with public_folder() as folder:
        # A strict umask must not reach the packages.
        cpack = ["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder]
        subprocess.run(cpack, check=True, umask=0o077)
        [deb], [tarball] = folder.glob("*.deb"), folder.glob("*.tar.gz")
        subprocess.run(["dpkg-deb", "--extract", deb, folder / "root"], check=True)
        spaced = folder / "my programs"
        spaced.mkdir()
        subprocess.run(["tar", "-xpf", tarball, "-C", spaced, "--strip-components=1"], check=True)
        yield SimpleNamespace(deb_file=deb, deb=folder / "root/usr", tarball=spaced)


@pytest.fixture
def user(packages):
    with public_folder() as home:
        user = Newcomer(home)
        user.use(packages.tarball)
        user.write("numbers.c", (ROOT / "plugins/examples/line-numbers/line_numbers.c").read_text())
        user.write("main.cpp", blocks("docs/embedding.md", "cpp")[0])
        yield user


def files_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def wait_for_host(user: Newcomer, host: subprocess.Popen, options: str) -> None:
    def answers():
        assert host.poll() is None
        return "running" in user.run(f"plugbay ps {options} 2>/dev/null || true")

    eventually(answers)


def test_the_user_is_ordinary_and_sees_no_checkout(user):
    if not can_hide_checkout():
        pytest.skip("hiding the checkout takes root, with leave to mount")
    assert user.run("id -un") == "nobody\n"
    user.run(f"test ! -e '{ROOT}/sdk' && test ! -e '{BUILD}/bin'")


def test_the_packages_are_whole_clean_and_stripped(packages):
    files = files_in(packages.deb)
    assert files == files_in(packages.tarball)
    assert files_in(packages.deb / "lib/plugbay") == files_in(BUNDLED)
    assert files_in(packages.deb / "share/plugbay/sdk/templates") == files_in(
        ROOT / "sdk/templates"
    )
    assert not [file for file in files if {"target", "__pycache__"} & set(file.parts)]
    for prefix in (packages.deb, packages.tarball):
        for path in prefix.rglob("*"):
            is_open = path.is_dir() or path.parent == prefix / "bin"
            assert path.stat().st_mode & 0o7777 == (0o755 if is_open else 0o644), path
        for binary in [prefix / "bin/plugbay", *prefix.rglob("*.so")]:
            assert ", stripped" in subprocess.check_output(["file", binary], text=True)
    assert (packages.deb / "bin/plugbay").stat().st_size < 3 << 20
    depends = subprocess.check_output(["dpkg-deb", "-f", packages.deb_file, "Depends"], text=True)
    assert all(name in depends for name in ("libc6", "libstdc++6", "libfmt", "libyaml-cpp"))
    assert "-dev" not in depends


@pytest.mark.parametrize(("package", "kind"), [("tarball", "--tool"), ("deb", "")])
def test_a_package_runs_hello_and_builds_a_new_plugin(user, packages, package, kind):
    user.use(getattr(packages, package))
    user.runs_hello()
    user.builds_a_new_plugin(kind)


def test_a_c_plugin_needs_no_cxx_compiler_and_no_library(user):
    user.env["CXX"] = "false"
    user.builds_a_new_plugin("--lang c")
    user.write("CMakeLists.txt", FIND_PACKAGE)
    user.run(f"{CONFIGURE} {WITHOUT_LIBRARIES} && cmake --build build")
    user.run("plugbay plugins --verify build/plugins/numbers.so")


def test_a_project_that_adds_the_sdks_folder_builds(user):
    added = 'add_subdirectory("$ENV{PREFIX}/share/plugbay/sdk" plugbay-sdk)'
    user.write("CMakeLists.txt", re.sub("find_package.*", added, FIND_PACKAGE))
    user.run(f"{CONFIGURE} && cmake --build build && plugbay plugins build/plugins/numbers.so")


def test_missing_libraries_are_named_and_stop_only_those_who_need_them(user):
    user.run("plugbay new plain && cd plain && " + CONFIGURE + WITHOUT_LIBRARIES)
    embedder = blocks("docs/embedding.md", "cmake")[0]
    user.write("CMakeLists.txt", embedder)
    assert "libyaml-cpp-dev" in user.run(CONFIGURE + WITHOUT_LIBRARIES, code=1)
    user.write("CMakeLists.txt", embedder.replace(" COMPONENTS runtime", ""))
    assert "Left out: Plugbay::runtime needs" in user.run(CONFIGURE, code=1)


def test_find_package_builds_the_embedding_example_which_finds_bundled_plugins(user):
    user.write("CMakeLists.txt", blocks("docs/embedding.md", "cmake")[0])
    example = (user.home / "main.cpp").read_text()
    user.write("main.cpp", example.replace(".timeout(5s)", '.timeout(5s).plugin("up", "upper")'))
    user.run(f"{CONFIGURE} && cmake --build build")
    assert user.run("build/my_program") == "hello!\n"


def test_pkg_config_builds_plugins_and_the_embedding_example(user, packages):
    user.env["PKG_CONFIG_PATH"] = f"{packages.deb}/lib/pkgconfig"
    user.write("stepper.cpp", blocks("docs/sdk.md", "cpp")[0])
    user.run(blocks("docs/install.md", "sh")[1] + blocks("docs/embedding.md", "sh")[0])
    user.run("plugbay plugins ./numbers.so && plugbay plugins ./stepper.so")
    assert user.run("./my_program") == "hello!\n"


def test_fetch_content_builds_a_plugin_without_the_host(user):
    user.publish_repository()
    user.env["CXX"] = "false"
    user.write("CMakeLists.txt", FETCH_CONTENT)
    user.run(f"{CONFIGURE} {WITHOUT_LIBRARIES} && cmake --build build")
    assert [path.name for path in user.home.glob("build/**/*.o")] == ["numbers.c.o"]
    user.run("plugbay plugins --verify build/plugins/numbers.so")


def test_the_man_page_has_every_command_and_option(user):
    user.env["MANWIDTH"] = "200"
    assert user.run("man --warnings plugbay >/dev/null") == ""
    page = user.run("man plugbay")
    commands = re.findall(r"^  ([a-z][a-z-]*) ", user.run("plugbay --help"), re.MULTILINE)
    assert "dead-letters" in commands
    for command in commands:
        assert f"\n   plugbay {command}" in page
    helps = user.run("; ".join(f"plugbay {command} --help" for command in commands))
    assert set(re.findall(r"--[a-z-]+", helps)) <= set(re.findall(r"--[a-z-]+", page))


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes(user, shell):
    expected = {
        "dead\t": "dead-letters",
        "run --until\t": "run --until-idle",
        "graph --format m\t": "graph --format mermaid",
        "graph --format=d\t": "graph --format=dot",
        "check my\t": "check my.yaml",
        "ps --file=my\t": "ps --file=my.yaml",
        "ps --state-dir m\t": "ps --state-dir m-folder/",
        "ask -f my.yaml sh\t": "ask -f my.yaml shouter",
        "log --file=my.yaml --agent sh\t": "log --file=my.yaml --agent shouter",
        "ask sh\t": "ask sh",
    }
    user.write("my.yaml", "agents: {shouter: {plugin: upper}}")
    user.run("rm main.cpp && mkdir m-folder && mkdir -p .local/share/fish/generated_completions")
    user.env["XDG_DATA_DIRS"] = user.env["PREFIX"] + "/share"
    command, setup = SHELLS[shell]
    # Ctrl-A goes to the start of the line, to make it one that writes itself down.
    keys = "".join(f"plugbay {typed} >>lines\x01echo \n" for typed in expected)
    keyboard, terminal = pty.openpty()
    host = user.start("exec plugbay run my.yaml")
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    session = user.start(f"exec setsid --ctty {command}", **streams)
    try:
        wait_for_host(user, host, "-f my.yaml")
        os.write(keyboard, f"{setup}\n{keys}exit\n".encode())

        def has_ended():
            while select.select([keyboard], [], [], 0)[0]:
                os.read(keyboard, 65536)
            return session.poll() is not None

        eventually(has_ended)
    finally:
        for process in (session, host):
            process.kill()
            process.wait()
        os.close(keyboard)
        os.close(terminal)
    lines = (user.home / "lines").read_text().splitlines()
    # zsh takes back a folder's slash when a space follows.
    assert [line.rstrip("/") for line in lines] == [
        "plugbay " + line.rstrip("/") for line in expected.values()
    ]


def test_the_units_commands_start_reload_and_stop_a_host(user, packages):
    unit = (packages.deb / "lib/systemd/system/plugbay@.service").read_text()
    unit = unit.replace("%i", "team").replace("%S", "state").replace("/etc/plugbay/", "")
    settings = dict(re.findall(r"^(\w+)=(.*)", unit, re.MULTILINE))
    state = f"--state-dir state/{settings['StateDirectory']}"
    user.write("team.yaml", "agents: {a: {plugin: echo}}")
    host = user.start("exec " + settings["ExecStart"])
    try:
        wait_for_host(user, host, state)
        user.write("team.yaml", "agents: {a: {plugin: echo}, b: {plugin: upper}}")
        user.run(settings["ExecReload"])
        assert user.run(f"plugbay ask b hello {state}") == "HELLO\n"
        host.terminate()
        assert host.wait(PATIENCE) == 0
    finally:
        host.kill()
    assert not (user.home / ".plugbay").exists()

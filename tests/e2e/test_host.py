"""The life of a host: its control channel, its input, its signals and its end."""

import os
import resource
import signal
import stat
import subprocess
import sys
import time

import pytest
from harness import PATIENCE, Site, eventually
from system import STOP_SIGNAL

ECHO = {"agents": {"echo": {"plugin": "echo"}}}
PRINT = {"agents": {"print": {"plugin": "print"}}}


def handler(**config):
    return {"agents": {"a": {"plugin": "handler", "config": config}, "echo": {"plugin": "echo"}}}


@pytest.mark.linux
def test_commands_work_from_a_deep_folder(tmp_path):
    deep = tmp_path.joinpath(*["a folder with a long name, and ünïcode"] * 12)
    deep.mkdir(parents=True)
    site = Site(deep)
    try:
        site.start(ECHO)
        assert site.ask("echo", "x") == "x"
        site.stop()
    finally:
        site.close()


@pytest.mark.linux
def test_state_is_private(site):
    site.start(ECHO)
    state = site.folder / ".plugbay/plugbay"
    for path in [state, *state.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
@pytest.mark.linux
def test_another_user_is_refused_even_if_the_permissions_are_opened(site):
    site.start(ECHO)
    state = site.folder / ".plugbay/plugbay"
    state.chmod(0o777)
    (state / "control.socket").chmod(0o777)
    client = "import os, socket; os.setuid(65534); s = socket.socket(socket.AF_UNIX);"
    client += "s.connect('control.socket'); print(s.makefile('rb').read())"
    heard = subprocess.check_output([sys.executable, "-c", client], cwd=state, text=True)
    assert "belongs to another user" in heard


def test_a_state_dir_that_holds_other_files_is_left_as_it_is(site):
    site.folder.chmod(0o755)
    site.run(ECHO, "--state-dir", ".")
    assert stat.S_IMODE(site.folder.stat().st_mode) == 0o755
    assert "*\n" not in (site.folder / ".gitignore").read_text().splitlines(True)


def test_a_second_host_is_refused_and_a_killed_one_leaves_no_lock(site):
    site.start(ECHO)
    assert f"process {site.host_pid()}" in site.refusal("run")
    assert site.ask("echo", "x") == "x"
    site.host.kill()
    site.host.wait()
    assert "no host is running" in site.refusal("ps")
    site.start()
    site.command("stop")
    site.command("run", "--until-idle")


@pytest.mark.parametrize("number", sorted({signal.SIGINT, STOP_SIGNAL}))
def test_the_first_signal_drains(site, number):
    site.start(handler())
    site.command("send", "a", "-", input="work 20\n" * 20)
    site.host.send_signal(number)
    site.wait()
    assert sum(m["type"] == "result" for m in site.lines("log")) == 20


def test_whoever_misses_the_deadline_is_named(site):
    site.start(handler(), "--drain", "100ms")
    site.command("send", "a", "-", input="hang\nbehind it\n")
    assert site.ask("echo", "x") == "x"
    site.terminate()
    site.wait(1)
    assert '"a" missed the deadline to drain, with 2 messages' in site.errors()
    assert '"echo"' not in site.errors()


def test_the_second_signal_exits(site):
    site.start(handler(), "--drain", "1h")
    site.command("send", "a", "hang")
    site.terminate()
    eventually(lambda: "a second signal" in site.errors())
    site.terminate()
    site.wait(1)


def test_each_pending_request_ends_once_at_a_signal(site):
    site.start(handler(), "--drain", "200ms")
    callers = [site.spawn("ask", "a", "ignore") for _ in range(100)]
    site.until("a", open_requests=100)
    site.terminate()
    site.wait(1)
    for caller in callers:
        assert caller.communicate(timeout=PATIENCE) == ("", 'plugbay: "a" has stopped\n')
    log = site.lines("log")
    ends = sorted(m["parent_message_id"] for m in log if m["type"] == "error")
    assert ends == sorted(m["id"] for m in log if m["type"] == "task")
    site.command("run", "--until-idle")
    assert site.lines("log") == []


def test_a_caller_that_leaves_cancels_its_request(site):
    site.start(handler())
    caller = site.spawn("ask", "a", "spin")
    site.until("a", active=1)
    caller.kill()
    site.until("a", active=0, open_requests=0)


@pytest.mark.parametrize("hook", ["init", "start"])
def test_a_start_that_fails_or_hangs_is_named(site, hook):
    assert f'"a" failed to {hook}: told to fail' in site.run(handler(fail_in=hook), code=1).stderr
    hung = site.run(handler(hang_in=hook), "--timeout", "500ms", code=1)
    assert f'"a" did not return from {hook}' in hung.stderr


def test_a_failing_stop_or_pause_is_no_success(site):
    assert "in stop: told to fail" in site.run(handler(fail_in="stop"), code=1).stderr
    site.start(handler(fail_in="pause"))
    assert "told to fail" in site.refusal("pause", "a")
    assert site.ps("a")["state"] == "error"


def test_a_run_past_its_timeout_fails(site):
    loop = {"a": {"plugin": "echo", "outputs": {"out": "b"}}}
    loop["b"] = {"plugin": "echo", "outputs": {"out": "a"}}
    manifest = {"agents": loop, "send": [{"to": "a", "payload": "x"}]}
    assert "timed out" in site.run(manifest, "--timeout", "200ms", code=1).stderr


def test_a_flood_of_log_lines_blocks_nothing(site):
    manifest = {**handler(lines_at_start=100_000), "send": {"to": "a", "payload": "chatter 100000"}}
    assert site.run(manifest).stderr.count("a: line ") == 200_000


def test_stdin_is_read_as_people_save_it(site):
    site.write(PRINT)
    run = site.command(
        "run", "--stdin", "print", input=b"\xef\xbb\xbfa\r\n\r\nb\xff\nc", text=False
    )
    assert run.stdout == b"a\n\nb\xff\nc\n"
    assert "did you mean" in site.command("run", "--stdin", "prnt", code=2).stderr


def test_a_line_past_the_limit_is_named(site):
    site.write(PRINT)
    run = site.command("run", "--stdin", "print", input="a\n" + "x" * (17 << 20), code=1)
    assert (run.stdout, "line 2" in run.stderr) == ("a\n", True)


def test_a_pipeline_ends_when_its_reader_does(site):
    site.write(PRINT)
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        run = site.spawn("run", "--stdin", "print", stdin=endless.stdout)
        assert run.stdout.readline() == "y\n"
        run.stdout.close()
        assert run.wait(PATIENCE) == 1
        endless.kill()


def test_send_counts_the_lines_that_a_mailbox_refuses(site):
    mailbox = {"capacity": 8, "overflow": "reject"}
    site.start({"agents": {"echo": {"plugin": "echo", "mailbox": mailbox}}})
    site.command("pause", "echo")
    refused = site.command("send", "echo", "-", input="x\n" * 20, code=1)
    assert "8 lines were accepted and 12 refused" in refused.stderr
    assert {"queued": 8, "refused": 12}.items() <= site.ps("echo").items()


@pytest.mark.heavy
@pytest.mark.linux
def test_an_idle_host_does_not_wake(site):
    site.start(ECHO)
    site.ask("echo", "x")

    def switches():
        command = f"grep -h ctxt_switches /proc/{site.host.pid}/task/*/status"
        return subprocess.run(command, shell=True, capture_output=True).stdout

    def stays_still():
        before = switches()
        time.sleep(0.3)
        return switches() == before

    eventually(stays_still)


@pytest.mark.linux
def test_a_journal_that_cannot_grow_stops_the_host_with_the_reason(site):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600 << 10, 600 << 10))

    site.write(ECHO)
    lines = ("x" * 1000 + "\n") * 20_000
    run = site.command("run", "--stdin", "echo", input=lines, code=1, preexec_fn=limit_files)
    assert "the journal failed: cannot write" in run.stderr

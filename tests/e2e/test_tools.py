"""The bundled tools, but for the calculator."""

import datetime
import json

import pytest
from harness import PATIENCE, eventually
from provider import Provider, Raw
from system import is_alive
from team import call, mistakes, next_approval, refused


def serve(site, plugin, approval="none", **config):
    entry = {"plugin": plugin, "config": config} | ({"approval": approval} if approval else {})
    site.start({"tools": {"t": entry}})


@pytest.mark.linux
def test_the_clock_tells_the_time_here_and_in_utc(site):
    site.env["TZ"] = "Asia/Kolkata"
    serve(site, "clock")
    now = call(site, "t")
    local = datetime.datetime.fromisoformat(now["local"])
    assert now["local"].endswith("+05:30") and local.strftime("%A") == now["weekday"]
    assert (
        local.timestamp() == datetime.datetime.fromisoformat(now["utc"]).timestamp() == now["unix"]
    )


def test_files_are_read_and_listed_freely_and_written_with_approval(site):
    (site.folder / "root").mkdir()
    serve(site, "files", approval=None, root="root")
    assert '"content" is missing' in refused(site, "t/write", path="a")
    for append in (False, True):
        arguments = {"path": "ü/a.txt", "content": "é\n", "append": append}
        caller = site.spawn("call", "t/write", json.dumps(arguments))
        waiting = next_approval(site)
        assert call(site, "t/list") == ["ü/"] * append
        site.command("approve", waiting["id"])
        assert caller.communicate(timeout=PATIENCE)[0] == "wrote 3 bytes to ü/a.txt\n"
    assert call(site, "t/read", path="ü/../ü/a.txt") == "é\né\n"
    assert call(site, "t/list", path="ü") == ["a.txt"]


def test_no_path_leaves_the_root(site):
    root = site.folder / "root"
    for folder in (root, site.folder / "root2"):
        folder.mkdir()
        (folder / "a").write_text("text")
    (root / ".env").write_text("KEY")
    (root / "binary").write_bytes(b"\xff")
    serve(site, "files", root="root")
    for path in ("../root2/a", str(site.folder / "root2/a"), "x/../../root2/a"):
        assert "outside the root" in refused(site, "t/read", path=path)
        assert "outside the root" in refused(site, "t/write", path=path, content="")
    reasons = {".env": "hidden", "binary": "not text", "b": "does not exist", "a\0b": "zero byte"}
    for path, reason in reasons.items():
        assert reason in refused(site, "t/read", path=path)
    assert call(site, "t/list") == ["a", "binary"]


@pytest.mark.linux
def test_no_link_leaves_the_root(site):
    root, outside = site.folder / "root", site.folder / "outside"
    root.mkdir()
    outside.mkdir()
    (outside / "a").write_text("secret")
    (root / "a").write_text("own")
    links = {"file": outside / "a", "folder": outside, "broken": outside / "new", "own": "a"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    serve(site, "files", root="root")
    assert call(site, "t/read", path="own") == "own"
    for path in ("file", "folder/a", "folder/new", "broken", "broken/x", "none/../folder/a"):
        refused(site, "t/read", path=path)
        refused(site, "t/write", path=path, content="x", append=True)
    assert "outside" in refused(site, "t/list", path="folder")
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"a": "secret"}


@pytest.mark.linux
def test_fetch_reaches_only_allowed_hosts_also_by_redirects(site, provider):
    other = Provider()
    pages = {
        "/page": Raw([b"caf\xe9"], headers={"Content-Type": "text/html; charset=ISO-8859-1"}),
        "/near": Raw([], 302, {"Location": "page"}),
        "/far": Raw([], 302, {"Location": other.url}),
        "/file": Raw([], 302, {"Location": f"file://{site.folder}/plugbay.yaml"}),
        "/loop": Raw([], 302, {"Location": "/loop"}),
        "/large": Raw(["x" * 2000]),
        "/binary": Raw([b"\x89PNG"]),
        "/gone": Raw(["no such page"], 404),
    }
    provider.answer = lambda request: pages[request["path"]]
    allowed = provider.url.removeprefix("http://")
    serve(site, "fetch", approval=None, hosts=[allowed], max_size="1kB")
    try:
        assert call(site, "t", url=provider.url + "/near") == "café"
        for url in (other.url, other.url.replace("//", f"//{allowed}@"), provider.url + "/far"):
            assert "not among the allowed hosts" in refused(site, "t", url=url)
        reasons = {"file": "not a URL", "loop": "10 times", "large": "max_size", "gone": "404"}
        for path, reason in (reasons | {"binary": "not text"}).items():
            assert reason in refused(site, "t", url=f"{provider.url}/{path}")
        assert other.requests == []
    finally:
        other.close()


@pytest.mark.linux
def test_exec_needs_approval_and_passes_words_as_they_are(site):
    serve(site, "exec", approval=None, command=["printf", "[%s]"])
    caller = site.spawn("call", "t", json.dumps({"arguments": ["a b", "$(touch x); *", ""]}))
    site.command("approve", next_approval(site)["id"])
    assert caller.communicate(timeout=PATIENCE)[0] == "[a b][$(touch x); *][]\n"


@pytest.mark.linux
def test_exec_keeps_secrets_and_options_out_and_reports_failures(site):
    site.env["API_KEY"] = "hunter2"
    serve(site, "exec", command="sh", environment={"OWN": "1"}, max_output="100kB", timeout="2s")
    assert call(site, "t", input='echo "$OWN$API_KEY"') == "1\n"
    assert "allows no options" in refused(site, "t", arguments=["-c", "true"])
    noisy = "head -c 1000000 /dev/zero | tr '\\0' x >&2; echo why >&2; exit 3"
    said = refused(site, "t", input=noisy)
    assert "exited with code 3" in said and said.endswith("xwhy\n")
    assert "max_output" in refused(site, "t", input="yes")
    assert "past its timeout" in refused(site, "t", input="sleep 1000")


@pytest.mark.linux
@pytest.mark.parametrize("ending", ["exit", "interrupt", "kill"])
def test_exec_leaves_no_process_behind(site, ending):
    serve(site, "exec", command="sh")
    scripts = {"exit": "sleep 1000 & echo $! >pid", "kill": "echo $$ >pid; exec sleep 1000"}
    script = scripts.get(ending, "sleep 1000 & echo $! >pid; wait")
    site.command("send", "t", json.dumps({"input": script}))
    file = site.folder / "pid"
    pid = int(eventually(lambda: file.exists() and file.read_text()))
    site.host.kill() if ending == "kill" else ending == "exit" or site.command("interrupt", "t")
    eventually(lambda: not is_alive(pid))


@pytest.mark.linux
def test_check_finds_what_the_tools_cannot_work_with(site):
    configs = {"exec": {"command": "ls -l"}, "files": {"root": "no"}, "fetch": {"hosts": "*"}}
    said = mistakes(site, {"tools": {it: {"plugin": it, "config": configs[it]} for it in configs}})
    assert "list its words" in said and "there is no folder" in said and "write a host" in said

"""Changing the wiring, by `apply` and by watching files."""

import copy
import re
import time

import pytest
from harness import BUNDLED, eventually, ledger
from system import LIBRARY, SEGFAULT

BASE = {
    "agents": {
        "a": {"plugin": "ledger", "outputs": {"out": "print"}},
        "b": {"plugin": "ledger", "replicas": 2},
        "h": {"plugin": "handler", "config": {"label": "one"}},
        "print": {"plugin": "print"},
    }
}


def edited(**agents):
    manifest = copy.deepcopy(BASE)
    for name, keys in agents.items():
        if keys is None:
            del manifest["agents"][name]
        else:
            manifest["agents"].setdefault(name, {}).update(keys)
    return manifest


def marks(done):
    return [line.split(":")[0] for line in done.stdout.splitlines()]


def test_apply_touches_only_what_changed(site):
    site.start(BASE)
    assert site.command("apply").stdout == ""
    site.ask("a", "x")
    upper = {"plugin": "upper", "outputs": {"out": "print"}}
    site.write(
        edited(
            a={"outputs": {"out": "up"}},
            b={"replicas": 3},
            h={"config": {"label": "two"}},
            up=upper,
        )
    )
    before = site.ps()
    plan = site.command("apply", "--dry-run")
    assert marks(plan) == ["~ a", "+ b.3", "~ h", "+ up"]
    assert "two" not in plan.stdout
    assert site.ps() == before

    assert site.command("apply").stdout == plan.stdout
    assert site.ask("a", "emit hello") == "v1 2"
    eventually(lambda: site.output() == "HELLO\n")
    assert site.ask("h", "config") == '{"label":"two"}'
    assert [name for name, agent in site.ps().items() if agent["reloads"]] == ["h"]


def test_state_survives_a_move_into_a_child_process_and_back(site):
    site.start(BASE)
    for count, isolation in enumerate(["process", "none", "process"], 1):
        site.write(edited(a={"isolation": isolation}))
        site.command("apply")
        assert site.ask("a", "x") == f"v1 {count}"
        assert (site.ps("a")["pid"] == site.host_pid()) == (isolation == "none")


@pytest.mark.parametrize(
    ("change", "code", "reason"),
    [
        ({"a": {"outputs": {"out": "nobody"}}}, 2, "plugbay.yaml:"),
        ({"new": {"plugin": "handler", "config": {"fail_in": "start"}}}, 1, "failed to start"),
        ({"h": {"config": {"fail_in": "start"}}}, 1, "failed to start"),
        ({"new": {"plugin": "bad"}}, 1, SEGFAULT),
    ],
)
def test_a_manifest_that_cannot_be_applied_changes_nothing(site, change, code, reason):
    site.put("bad", ledger("crashes-in-init"))
    site.start(BASE)
    site.write(edited(b=None, extra={"plugin": "echo"}, print={"tags": ["t"]}, **change))
    assert reason in site.command("apply", code=code).stderr
    assert {name: agent["state"] for name, agent in site.ps().items()} == dict.fromkeys(
        ["a", "b.1", "b.2", "h", "print"], "running"
    )
    assert site.ask("h", "config") == '{"label":"one"}'
    assert "not found" in site.refusal("send", "tag:t", "x")


def test_mail_for_a_removed_agent_is_drained_or_dead_lettered(site):
    site.start(BASE)
    site.command("send", "h", "-", input="work 10\n" * 30)
    site.command("pause", "a")
    site.command("send", "a", "held")
    site.write(edited(a=None, h=None))
    assert marks(site.command("apply")) == ["- a", "- h"]
    assert sum(m["from_agent"] == "h" for m in site.lines("log")) == 30
    assert [letter["payload"] for letter in site.lines("dead-letters")] == ["held"]
    assert "not found" in site.refusal("send", "a", "x")
    site.write(BASE)
    site.command("apply")
    site.command("dead-letters", "--retry")
    assert site.ask("a", "x") == "v1 2"


def save(path, content, way, number):
    side = path.parent.parent / f"side-{way}-{number}"
    if way == "in place":
        return path.write_bytes(content)
    if way == "unlink first":
        path.unlink()
        return path.write_bytes(content)
    side.write_bytes(content)
    if way == "symlink":
        link = side.with_suffix(".link")
        link.symlink_to(side)
        side = link
    side.replace(path)


WAYS = ["rename", "in place", "unlink first", "symlink", "in place"]


def test_each_way_of_delivering_a_library_applies(site):
    path = site.put("ledger", ledger("v0"))
    site.start("autoload: true", "--watch")
    for number, way in enumerate(WAYS, 1):
        for time_saved in range(3):
            save(path, ledger(f"v{number}.{time_saved}"), way, time_saved)
        site.until("ledger", version=f"v{number}.2")
        assert site.ask("ledger", "x") == f"v{number}.2 {number}"


def test_each_way_of_saving_a_manifest_applies(site):
    (site.folder / "app").mkdir()
    path = site.folder / "app/m.yaml"
    path.write_text("agents: {a: {plugin: echo}}")
    site.write("")
    site.start(None, "--watch", "-f", path, "--state-dir", ".plugbay/plugbay")
    for number, way in enumerate(WAYS):
        for time_saved in range(3):
            save(
                path,
                f"agents: {{a: {{plugin: echo, role: r{number}{time_saved}}}}}".encode(),
                way,
                time_saved,
            )
        site.until("a", role=f"r{number}2")
    path.write_text("agents: {a: {plugin: eco}}")
    eventually(lambda: "apply changed nothing" in site.errors())
    assert site.ask("a", "x") == "x"


@pytest.mark.linux
def test_a_file_is_not_loaded_while_it_is_being_written(site):
    path = site.put("ledger", ledger("v1"))
    site.start("autoload: true", "--watch")
    with open(path, "wb", buffering=0) as file:
        file.write(ledger("v2")[:9000])
        time.sleep(0.6)  # gives the watcher every chance to go wrong
        file.write(ledger("v2")[9000:])
    site.until("ledger", version="v2")
    assert "refused" not in site.errors()


def test_a_dropped_library_starts_and_a_removed_one_drains_and_stops(site):
    site.start("autoload: true", "--watch")
    site.put("bad", ledger("crashes-in-load"))
    site.put("worse", ledger("crashes-in-init"))
    eventually(
        lambda: re.search(r"bad\..* crashed while loading", site.errors())
        and '"worse" crashed' in site.errors()
    )
    site.put("shout", (BUNDLED / f"upper{LIBRARY}").read_bytes())
    path = site.put("ledger", ledger("v1"))
    eventually(lambda: site.ps().keys() == {"shout", "ledger"})
    assert site.ask("shout", "x") == "X"
    site.command("send", "ledger", "-", input="x\n" * 100)
    path.unlink()
    eventually(lambda: site.ps().keys() == {"shout"})
    assert "final count 100" in site.errors()


def test_a_dropped_library_that_fails_to_start_waits_for_a_better_build(site):
    site.put("ledger", ledger("throws-in-start"))
    site.start("autoload: true", "--watch")
    eventually(lambda: "given up" in site.errors())
    site.put("ledger", ledger("v2"))
    site.until("ledger", state="running", version="v2")
    assert site.ask("ledger", "x") == "v2 1"
    site.stop()


def test_without_watch_only_commands_change_a_host(site):
    site.put("ledger", ledger("v1"))
    site.start("autoload: true")
    site.put("ledger", ledger("v2"))
    site.put("shout", (BUNDLED / f"upper{LIBRARY}").read_bytes())
    assert marks(site.command("apply")) == ["+ shout"]
    assert site.ask("ledger", "x") == "v1 1"

"""schedule and follow."""

import json

import pytest
from harness import eventually
from team import mistakes


def source(plugin, persist=False, **config):
    entry = {"plugin": plugin, "config": config, "outputs": {"out": "print"}, "persist": persist}
    return {"agents": {"source": entry, "print": {"plugin": "print"}}}


@pytest.mark.parametrize(
    ("config", "time", "count"),
    [
        ({"every": "10min"}, "65min", 6),
        ({"cron": "*/20 * * * *"}, "2h", 6),
        ({"cron": "5,35 9-11 * * *"}, "1d", 6),
        ({"cron": "0 0 * * FRI-sun", "utc": True}, "7d", 3),
        ({"cron": "@hourly"}, "3h", 3),
    ],
)
@pytest.mark.serial
def test_a_schedule_emits_as_often_as_it_says(site, config, time, count):
    site.env["TZ"] = "UTC"
    site.write(source("schedule", payload={"k": 1}, **config))
    tick = {"to": "print", "payload": {"k": 1}}
    steps = [{"advance": time}, *[{"expect": tick}] * count, {"expect_no": tick}]
    (site.folder / "t.yaml").write_text(json.dumps({"tests": [{"steps": steps}]}))
    site.command("test", "t.yaml")


def test_check_names_what_is_wrong_with_a_schedule(site):
    reasons = {
        "* * * *": "five fields",
        "0 24 * * *": '"24" is no hour',
        "0 0 30 2 *": "no such day",
    }
    for cron, reason in (reasons | {"*/0 * * * *": "is no step", "": "either every"}).items():
        assert reason in mistakes(site, source("schedule", cron=cron))


def test_a_source_cannot_have_replicas(site):
    entry = {"plugin": "follow", "config": {"path": "a"}, "replicas": 2}
    assert "cannot have replicas" in mistakes(site, {"agents": {"a": entry}})


def append(path, text):
    with open(path, "ab") as file:
        file.write(text.encode())


def test_follow_emits_whole_new_lines_through_truncation_and_rotation(site):
    def expect(*lines):
        expected.extend(lines)
        eventually(lambda: site.output().splitlines() == expected)

    expected = []
    log = site.folder / "app.log"
    log.write_text("old\nhal")
    site.start(source("follow", path="app.log"))
    append(log, "f\r\n\nnext\nun")
    expect("half", "next")
    append(log, "ended")
    log.rename(site.folder / "app.log.1")
    append(log, "\ufeffrotated\n")
    expect("unended", "rotated")
    site.command("reload", "source")
    log.write_text("truncated, and longer than before\n")
    expect("truncated, and longer than before")
    assert len({m["trace_id"] for m in site.lines("log", "--agent", "print")}) == 5


def test_follow_loses_and_repeats_no_line_across_kills_and_stops(site):
    log = site.folder / "app.log"
    site.write(source("follow", persist=True, path="app.log", contains="n", **{"from": "start"}))
    for round in range(4):
        append(log, "".join(f"n{round}-{i}\nleft out\n" for i in range(3000)))
        site.start()
        site.host.kill()
        site.host.wait()
    site.command("run", "--until-idle")
    emitted = [m["payload"] for m in site.lines("log", "--agent", "print")]
    assert emitted == log.read_text().split()[::3]
    append(log, "new\n")
    assert site.command("run", "--until-idle").stdout == "new\n"

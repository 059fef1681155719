"""A child process that goes on to its next mail before the host has heard of the last."""

import pytest
from system import KILLED_CODE


def feed(site, plugin, mail, **keys):
    """All is queued first, so that the child is shown as much as it will take."""
    site.start({"agents": {"a": {"plugin": plugin, "isolation": "process", **keys}}})
    site.command("pause", "a")
    site.command("send", "a", "-", input="\n".join(mail))
    site.spawn("resume", "a")


def numbers(first, last):
    return [str(number) for number in range(first, last + 1)]


@pytest.mark.parametrize("order", ["segv", "loop"])
def test_the_right_message_is_blamed_and_those_before_it_count_once(site, order):
    mail = [*numbers(1, 150), order, *numbers(151, 430), order, *numbers(431, 500)]
    feed(site, "ledger", mail, limits={"call": "2s"})
    site.until("a", queued=0, state="running", restarts=2)
    after = site.ps("a")
    assert (after["handled"], after["stats"]["count"], after["stats"]["disorder"]) == (500, 500, 0)
    assert [letter["payload"] for letter in site.lines("dead-letters")] == [order, order]


def test_a_thread_of_the_plugin_can_finish_a_task_that_the_host_has_yet_to_reach(site):
    feed(site, "sieve", [*numbers(1, 100), "hand over"] * 5)
    site.until("a", handled=505, queued=0, restarts=0)


def test_what_it_had_begun_when_the_host_died_is_marked_as_redelivered(site):
    (site.folder / "armed").touch()
    feed(site, "sieve", [*numbers(1, 200), "kill the host", *numbers(1, 100)])
    site.wait(KILLED_CODE)
    assert "it is marked" in site.command("run", "--until-idle").stderr


def test_it_is_reloaded_and_replayed_exactly(site):
    feed(site, "ledger", numbers(1, 20_000), mailbox={"capacity": 20_000})
    site.command("reload", "a")
    site.until("a", handled=20_000)
    assert site.ps("a")["stats"] == {"count": 20_000, "last": 20_000, "disorder": 0, "ticks": 0}
    site.stop()
    site.command("replay", "a")

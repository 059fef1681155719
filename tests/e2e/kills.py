"""A stateful pipeline that is killed again and again, for a test and for the benchmark."""

import random
import re
import time


def pipeline(count, keep="256KiB"):
    return {
        "journal": {"keep": keep},
        "agents": {
            "spring": {"plugin": "spring", "config": {"count": count}, "outputs": {"out": "one"}},
            "one": {"plugin": "stage", "outputs": {"out": ["two", "topic:copies"]}},
            "two": {"plugin": "enricher", "outputs": {"out": "three"}, "mailbox": {"capacity": 16}},
            "three": {"plugin": "stage"},
            "copy": {"plugin": "stage", "subscribe": "copies"},
            "oracle": {"plugin": "stage"},
        },
        "send": [{"to": "one", "payload": f"first {i}"} for i in range(20)],
    }


def results(errors):
    found = dict(re.findall(r"(\w+): result (.*)", errors))
    assert found.keys() == {"one", "three", "copy", "oracle"}, errors
    return found


def undisturbed(site, manifest):
    return results(site.run(manifest, "--state-dir", "undisturbed").stderr)


def kill_repeatedly(site, kills, seed, longest):
    """Returns how many of the kills found work left to resume."""
    generator = random.Random(seed)
    with_work = 0
    for _ in range(kills):
        # Waits from the launch end inside recovery. Those from the host's first answer end inside
        # trimming and reloads, however slow the machine is.
        generator.choice([site.launch, site.start])()
        time.sleep(generator.uniform(0, longest))
        if generator.random() < 0.3:
            site.spawn("reload", generator.choice(["one", "two"]))
            time.sleep(generator.uniform(0, longest))
        assert site.host.poll() is None, site.errors()
        site.host.kill()
        site.host.wait()
        with_work += bool(re.search(r"with [1-9]\d* messages? to handle", site.errors()))
    return with_work

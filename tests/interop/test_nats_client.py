"""NATS's own Python client, as the page on nodes shows it, and `scripts/cluster`."""

import re
import shutil
import subprocess
import sys

from harness import eventually
from system import ROOT


def test_the_official_client_asks_an_agent_of_the_local_cluster(site):
    shutil.copy(ROOT / "configs/cluster.yaml", site.folder / "plugbay.yaml")
    with open(site.folder / "out", "w") as out, open(site.folder / "err", "w") as err:
        cluster = subprocess.Popen(
            [ROOT / "scripts/cluster", site.folder / "plugbay.yaml"],
            env={**site.env, "NATS_PORT": "-1"},
            stdout=out,
            stderr=err,
        )
    try:
        eventually(lambda: site.errors().count("joined as") == 2)
        url = re.search(r"nats://\S+", site.errors())[0]
        code = re.search(r"```python\n(.*?)```", (ROOT / "docs/nodes.md").read_text(), re.DOTALL)[1]
        program = code.replace("nats://127.0.0.1:4222", url)
        assert subprocess.check_output([sys.executable, "-c", program]) == b"HELLO\n"
        site.command("send", "upper", "one")
        eventually(lambda: site.output() == "1 ONE\n")
        site.command("move", "numbers", "b")
        site.command("send", "upper", "two")
        eventually(lambda: site.output() == "1 ONE\n2 TWO\n")
    finally:
        cluster.terminate()
        assert cluster.wait() == 0
    assert "no host is running" in site.refusal("ps")

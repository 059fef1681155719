"""The scenarios of MCP's official suite for what we offer. docs/mcp.md lists the rest."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from gateway import Gateway
from harness import PATIENCE

TOOLS = """tools-list tools-call-simple-text tools-call-image tools-call-audio tools-call-error
    tools-call-embedded-resource tools-call-mixed-content tools-call-with-progress
    server-sse-multiple-streams dns-rebinding-protection""".split()
SERVER = {
    "2025-11-25": [*TOOLS, "server-initialize", "ping", "server-session-lifecycle"],
    "2026-07-28": [*TOOLS, "http-header-validation", "http-custom-header-server-validation"],
}
# These also check features that we do not offer.
IN_PART = {
    "caching": {
        "PromptsListCachingHints",
        "ResourcesListCachingHints",
        "ResourcesTemplatesListCachingHints",
    },
    "server-stateless": {"MissingCapabilityHttp400", "ServerRejectsUndeclaredCapability"},
}
CLIENT = {
    "2025-11-25": ["initialize", "tools_call", "sse-retry"],
    "2026-07-28": """tools_call request-metadata sep-2322-client-request-state http-standard-headers
        http-custom-headers http-invalid-tool-headers json-schema-ref-no-deref""".split(),
}


def failures(folder, *arguments):
    """The checks that did not pass, by scenario."""
    done = subprocess.run(
        ["conformance", *arguments, "-o", folder], capture_output=True, text=True, timeout=PATIENCE
    )
    print(done.stdout, done.stderr)
    found = {}
    for file in folder.rglob("checks.json"):
        checks = json.loads(file.read_text())
        scenario = re.fullmatch(r"(?:server-)?(.*)-\d{4}-\d\d-\d\dT.*", file.parent.name)[1]
        found[scenario] = {c["name"] for c in checks if c["status"] in ("FAILURE", "WARNING")}
        if not any(check["status"] == "SUCCESS" for check in checks):
            found[scenario].add("nothing passed")
    return found


@pytest.mark.parametrize("revision", SERVER)
def test_our_server(site, revision):
    manifest = {"tools": {"test": {"plugin": "showcase"}}, "expose": "test"}
    url = Gateway(site, manifest, token="", require_token=False).url + "/mcp"
    found = failures(site.folder / "results", "server", "--url", url, "--requirements", revision)
    assert {name: found[name] for name in IN_PART if name in found} == (
        IN_PART if "2026" in revision else {}
    )
    assert {name: found[name] for name in SERVER[revision] if found[name]} == {}


@pytest.mark.parametrize("revision, scenario", [(r, s) for r in CLIENT for s in CLIENT[r]])
def test_our_client(tmp_path, revision, scenario):
    command = shlex.join([sys.executable, str(Path(__file__).parent / "conformance_client.py")])
    found = failures(
        tmp_path, "client", "--command", command, "--scenario", scenario, "--spec-version", revision
    )
    assert found == {scenario: set()}

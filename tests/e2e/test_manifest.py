"""Manifests as people save and mistype them."""

import json

import pytest
from harness import FIXTURES
from system import LIBRARY

pytestmark = pytest.mark.serial
SHOUT = """\
agents:
  shout:
    plugin: upper
    outputs: {out: screen}
  screen:
    plugin: print
send:
  - {to: shout, payload: héllo}
"""


def changed(old, new):
    assert old in SHOUT
    return SHOUT.replace(old, new)


def with_key(line):
    """SHOUT with one more key for its first agent, on line 4."""
    return changed("    outputs:", f"    {line}\n    outputs:")


SAME_RESULT = {
    "bom and crlf": "\ufeff" + changed("\n", "\r\n"),
    "cr": changed("\n", "\r"),
    "utf-16": SHOUT.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + SHOUT).encode("utf-16-be"),
    "no last newline": SHOUT.rstrip(),
    "blank lines": changed("\n", "  \n\n"),
    "all indented": "  " + changed("\n", "\n  "),
    "document markers": f"# title\n---\n{SHOUT}---\n",
    "document end": f"%YAML 1.2\n---\n{SHOUT}...\n",
    "key case": changed("agents:", "Agents:").replace("plugin:", "PLUGIN:"),
    "value case": with_key("mailbox: {overflow: Drop_Oldest}\n    timeout: 2 Min"),
    "merge": "x-base: &base {plugin: echo, timeout: 9s}\n" + with_key("<<: *base"),
    "merge of several": "x-a: &a {plugin: upper}\nx-b: &b {plugin: echo}\n"
    + changed("plugin: upper", "<<: [*a, *b]"),
    "empty sections": SHOUT + "tools:\nservices: {}\nexpose: []\n",
    "default": changed("héllo", '"${NOT_SET_ANYWHERE:-héllo}"'),
    "one send": changed("  - {to", "  {to"),
}


@pytest.mark.parametrize("form", SAME_RESULT)
def test_each_way_of_saving_gives_the_same_result(site, form):
    assert site.run(SAME_RESULT[form]).stdout == "HéLLO\n"


LAUGHS = "x-0: &n0 [a, a]\n" + "".join(
    f"x-{i}: &n{i} [*n{i - 1}, *n{i - 1}]\n" for i in range(1, 40)
)
MISTAKES = {
    "duplicate": (SHOUT + "agents: {}\n", "9:1", '"agents" is written twice, on line 1 and line 9'),
    "duplicate in case": (SHOUT + "Send: []\n", "9:1", "on line 7 and line 9"),
    "misspelt key": (with_key("subscibe: [a]"), "4:5", 'did you mean "subscribe"?'),
    "unknown target": (changed("out: screen", "out: scren"), "4:20", 'did you mean "screen"?'),
    "unknown port": (changed("out: screen", "put: screen"), "4:15", 'no output port "put"'),
    "unknown role": (changed("to: shout", "to: 'role:none'"), "8:10", "role:none"),
    "unknown plugin": (changed("upper", "uper"), "3:13", 'did you mean "upper"?'),
    "no plugin": (changed("    plugin: print\n", ""), "5:3", '"plugin"'),
    "open quote": (with_key("role: 'x"), "4:11", "quote ' opened here is not closed"),
    "open brace": (changed("screen}", "screen"), "", "not closed"),
    "first line indented": (" autoload: no\n" + SHOUT, "1:1", "indentation"),
    "tab": (changed("    plugin: print", "\tplugin: print"), "6:1", "tab"),
    "no-break space": (changed("  screen:", "\xa0\xa0screen:"), "5:1", "no-break space"),
    "no-break space after a key": (
        changed("plugin: upper", "plugin:\xa0upper"),
        "3:12",
        "no-break",
    ),
    "markdown fence": (f"```yaml\n{SHOUT}```\n", "1:1", "Markdown fence"),
    "latin-1": (SHOUT.encode("latin-1"), "8:27", "UTF-8"),
    "no unit": (with_key("timeout: 30"), "4:5", "write 30s or 30ms"),
    "not a count": (with_key("replicas: 2.5"), "4:5", "whole number"),
    "not a choice": (with_key("mailbox: {overflow: drop}"), "4:15", "block, reject, drop_oldest"),
    "no space": (changed("plugin: print", "plugin:print"), "5:3", "space after"),
    "space in address": (changed("out: screen", "out: [topic: a]"), "4:21", '"topic:a"'),
    "unset": (changed("héllo", '"${NOT_SET_ANYWHERE}"'), "8:26", "NOT_SET_ANYWHERE is not set"),
    "bare variable": (changed("héllo", "${HOME}"), "8:", "in quotes"),
    "backslash": (changed("upper", '"C:\\data"'), "3:", "single quotes"),
    "own alias": ("x-a: &a [*a]\n" + SHOUT, "1:10", "alias *a"),
    "alias bomb": (LAUGHS + SHOUT, "", "past the limit"),
    "deep": ("x-a: " + "[" * 5000 + "]" * 5000 + "\n" + SHOUT, "1:", "limit of 60 levels"),
    "stray comma": ("{agents: {a: {plugin: echo}}},\n", "1:", "comma"),
    "two documents": (SHOUT + "---\nagents: {}\n", "10:1", "second YAML document"),
    "empty": ("# nothing\n", "1:1", "no agents"),
    "circle": (with_key("uses: shout"), "4:11", "shout -> shout"),
    "reserved name": (changed("screen", "broadcast"), "5:3", "reserved"),
    "same name": (SHOUT + "tools: {shout: {plugin: echo}}\n", "9:9", "on line 2"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_place(site, mistake):
    manifest, place, cause = MISTAKES[mistake]
    run = site.run(manifest, code=2)
    assert run.stdout == ""
    lines = run.stderr.splitlines()
    assert any(line.startswith(f"plugbay.yaml:{place}") and cause in line for line in lines), lines
    assert site.command("check", code=2).stderr == run.stderr


def test_check_shows_every_mistake_at_once_and_leaves_no_state(site):
    site.write(with_key("timeout: soon").replace("out: screen", "out: x").replace("print", "pint"))
    assert len(site.command("check", code=2).stderr.splitlines()) == 3
    assert not (site.folder / ".plugbay").exists()


def test_a_missing_or_huge_manifest_is_refused(site):
    assert "no such manifest" in site.command("run", "absent.yaml", code=2).stderr
    assert "folder" in site.command("check", ".", code=2).stderr
    assert "16 MiB" in site.run(SHOUT + "#" * (16 << 20), code=2).stderr


def test_payloads_stay_as_typed(site):
    typed = ["no", "007", "1.10", "null", "~", "0x1F", "2001-01-01"]
    sends = "".join(f"  - {{to: p, payload: {text}}}\n" for text in typed)
    sends += "  - {to: p, payload: '$${HOME}'}\n  - {to: p, payload: {a: [1.10, no, '2']}}\n"
    run = site.run("agents: {p: {plugin: print}}\nsend:\n" + sends)
    assert run.stdout.splitlines() == [*typed, "${HOME}", '{"a":[1.10,"no","2"]}']


def handler_with(config):
    return f"agents:\n  a:\n    plugin: {FIXTURES}/handler{LIBRARY}\n    config:\n{config}"


def test_the_schema_gives_config_its_types(site):
    site.env["LINES_WANTED"] = "2"
    config = "      label: 007\n      flag: Yes\n      ratio: .5\n      Hang_In: no\n"
    config += '      lines_at_start: "${LINES_WANTED}"\n      anything: [no, 007, 7, true, ~]\n'
    site.start(handler_with(config))
    assert json.loads(site.ask("a", "config")) == {
        "label": "007",
        "flag": True,
        "ratio": 0.5,
        "hang_in": "no",
        "lines_at_start": 2,
        "anything": ["no", "007", 7, True, None],
    }


def test_config_is_checked_against_the_schema(site):
    errors = site.run(handler_with("      lable: x\n      ratio: 5s\n"), code=2).stderr.splitlines()
    assert errors == [
        'plugbay.yaml:5:7: config of "a": "lable" is not a known key; did you mean "label"?',
        'plugbay.yaml:6:7: config of "a": "ratio" must be a number',
    ]

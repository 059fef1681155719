"""sdk/manifest.schema.json, held against the program."""

import json
import re
from collections.abc import Iterator

import jsonschema
import pytest
import yaml
from system import ROOT

pytestmark = [pytest.mark.linux, pytest.mark.serial]

SCHEMA = json.loads((ROOT / "sdk/manifest.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
ODD = "zzzzzzzzzzzz"  # too far from any word for the program to suggest one, so it lists them all


def agent(keys: str) -> str:
    return f"agents: {{a: {{plugin: echo, {keys}}}}}\n"


PLAIN = agent("")
RIGHT = [
    "x-base: &base {plugin: echo, tags: one}\nagents: {a: {<<: *base, role: r}, b: *base}",
    "x-all: &all {a: {plugin: echo}}\nagents: {<<: *all, b: {plugin: echo}}",
    "autoload: 'yes'\nagents:\ntools:\njournal:\nsend:\nexpose:",
    agent(
        'replicas: "${N:-2}", persist: "${P:-off}", timeout: "${T:-5}s", isolation: "${I:-none}"'
    ),
    agent("replicas: '3', role: 7, tags: [1, true], subscribe: news, config: , outputs: {out: a}"),
    agent("isolation: process, limits: {memory: 1.5 gib, call: 1h 30min}, restart: {max: 0}"),
    PLAIN + "send: {to: a, payload: {any: [thing]}, event: e, priority: urgent}",
    agent("node: far"),
    agent("node: [near, far], replicas: 2") + "\nnodes: [spare]",
    PLAIN + "dev: {build: make, sources: .c}",
    PLAIN + "dev: {build: [make, -j, 2], sources: [.c, Makefile]}",
]
WRONG = [
    "- a list",
    "agents: [a]",
    "agents: {a: echo}",
    "agents: {a: {role: r}}",
    "agents: {a b: {plugin: echo}}",
    "agents: {broadcast: {plugin: echo}}",
    f"agents: {{{'a' * 101}: {{plugin: echo}}}}",
    *map(agent, ["x-note: 1", "node: a b", "config: [1]", "outputs: a", "tags: [[a]]", "role: "]),
    *map(agent, ["replicas: 0", "replicas: 1.5", "replicas: $N", "persist: 1", "mailbox: 5"]),
    *map(agent, ["timeout: 5", "timeout: 0s", "timeout: -1s", "timeout: 5MiB", "timeout: 1y"]),
    *map(agent, ["mailbox: {bytes: 5}", "mailbox: {bytes: 5s}", "mailbox: {bytes: 5K}"]),
    PLAIN + "send: [{payload: lost}]",
    PLAIN + "send: [{to: a, type: t, event: e}]",
    PLAIN + "send: [{to: {topic: news}}]",
    PLAIN + "dev: {build: [make]}",
    PLAIN + "dev: {build: [], sources: .c}",
    PLAIN + "dev: {build: make all, sources: .c}",
]


class Unmerged(yaml.SafeLoader):
    """Leaves `<<` as a key, as some editors do."""

    def flatten_mapping(self, node):
        for key, _ in node.value:
            key.tag = "tag:yaml.org,2002:str"


def errors(manifest: object) -> list[str]:
    return [error.message for error in VALIDATOR.iter_errors(manifest)]


def forms(schema: dict) -> Iterator[dict]:
    """The schema, and each one that it refers to or offers as an alternative."""
    yield schema
    if "$ref" in schema:
        yield from forms(SCHEMA["definitions"][schema["$ref"].rpartition("/")[2]])
    for alternative in schema.get("anyOf", []):
        yield from forms(alternative)


def keyword(schema: dict, name: str, default=None):
    return next((form[name] for form in forms(schema) if name in form), default)


def places(schema: dict, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], dict]]:
    yield path, schema
    for key, inner in keyword(schema, "properties", {}).items():
        yield from places(inner, (*path, key))
    if inner := keyword(schema, "additionalProperties"):
        yield from places(inner, (*path, "a"))


PLACES = {".".join(path): (path, schema) for path, schema in places(SCHEMA)}


def manifest_with(path: tuple[str, ...], value: object) -> object:
    for key in reversed(path):
        value = {key: value}
    return value


def complaints(site, path: tuple[str, ...], value: object) -> str:
    site.write(json.dumps(manifest_with(path, value)))
    process = site.spawn("check")
    return process.communicate()[1]


def listed(pattern: str, text: str) -> set[str]:
    found = re.search(pattern + " (.*)", text)
    return set(found[1].split(", ")) if found else set()


def published_manifests() -> Iterator[tuple[str, object]]:
    for file in [*ROOT.glob("configs/*.yaml"), *ROOT.glob("sdk/templates/**/plugbay.yaml.in")]:
        yield str(file), yaml.safe_load(re.sub(r"@[A-Z]+@", "word", file.read_text()))
    agent_keys = SCHEMA["definitions"]["agent"]["properties"].keys()
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for code in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL):
            example = yaml.safe_load(code)
            if example.keys() <= agent_keys:
                yield page.name, {"agents": {"a": {"plugin": "echo", **example}}}
            elif "tests" not in example:
                yield page.name, example


def test_it_is_a_schema_that_describes_every_key():
    VALIDATOR.check_schema(SCHEMA)
    for name, (path, schema) in PLACES.items():
        assert not path or path[-1] == "a" or schema["description"], name


def test_every_published_manifest_passes():
    manifests = list(published_manifests())
    assert len(manifests) >= 10
    for origin, manifest in manifests:
        assert errors(manifest) == [], origin


@pytest.mark.parametrize("manifest", RIGHT)
def test_both_accept(site, manifest):
    assert errors(yaml.safe_load(manifest)) == []
    assert errors(yaml.load(manifest, Unmerged)) == []
    site.write(manifest)
    site.command("check")


@pytest.mark.parametrize("manifest", WRONG)
def test_both_refuse(site, manifest):
    assert errors(yaml.safe_load(manifest))
    site.write(manifest)
    site.command("check", code=2)


@pytest.mark.parametrize("place", PLACES)
def test_both_know_the_same_keys_choices_and_kinds(site, place):
    path, schema = PLACES[place]
    keys = listed(f'has no key "{ODD}"; its keys are', complaints(site, path, {ODD: {}}))
    if keyword(schema, "additionalProperties"):
        assert not keys
    else:
        assert keys == set(keyword(schema, "properties", {}))

    said = complaints(site, path, ODD)
    assert listed("is not one of", said) == set(keyword(schema, "enum", []))
    bounds = [
        keyword(schema, name) for name in ("minimum", "maximum") if keyword(schema, "maximum")
    ]
    found = re.search(r"whole number from (\d+) to (\d+)", said)
    assert bounds == [int(bound) for bound in (found.groups() if found else [])]
    for kind, words in {"duration": "a duration", "size": "a size", "flag": "true nor"}.items():
        assert (words in said) == (schema.get("$ref") == f"#/definitions/{kind}")

    if "default" in schema:
        assert f"{path[-1]}: " not in complaints(site, path, schema["default"])
        assert VALIDATOR.evolve(schema=schema).is_valid(schema["default"])

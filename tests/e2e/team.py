"""Entries for the manifests of tests."""

import json

from harness import eventually


def scripted(*replies, **keys):
    return {"plugin": "scripted", "config": {"replies": list(replies)}, **keys}


def says(text, **keys):
    return scripted({"text": text}, **keys)


def reasoner(*uses, **config):
    return {"plugin": "reasoner", "uses": ["model", *uses], "config": config}


def call(site, tool, **arguments):
    text = site.command("call", tool, json.dumps(arguments)).stdout
    return json.loads(text) if text.startswith(("{", "[", "null")) else text.removesuffix("\n")


def refused(site, tool, **arguments):
    return site.refusal("call", tool, json.dumps(arguments))


def steps(site, kind):
    emitted = [m for m in site.lines("log") if m["metadata"].get("port") == "steps"]
    return [step for m in emitted if (step := json.loads(m["payload"]))["step"] == kind]


def next_approval(site):
    return eventually(lambda: site.lines("approvals"))[0]


def mistakes(site, manifest):
    site.write(manifest)
    return site.command("check", code=2).stderr

"""Signing in with a .creds file, whose keys come from NATS's own library."""

import base64
import json
import os

import nkeys
from harness import eventually
from nodes import STORE, on


def new_key(prefix):
    return nkeys.from_seed(nkeys.encode_seed(os.urandom(32), prefix))


def token(issuer, subject, kind, **facts):
    def encoded(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    claims = {
        "iss": issuer.public_key.decode(),
        "sub": subject.public_key.decode(),
        "nats": {"type": kind, "version": 2, **facts},
    }
    parts = ({"typ": "JWT", "alg": "ed25519-nkey"}, claims)
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    return (signed + b"." + encoded(issuer.sign(signed))).decode()


def test_a_creds_file_is_read_anew_and_as_windows_saves_it(site, nodes):
    operator, user = new_key(nkeys.PREFIX_BYTE_OPERATOR), new_key(nkeys.PREFIX_BYTE_USER)
    system, account = (new_key(nkeys.PREFIX_BYTE_ACCOUNT) for _ in range(2))
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = unlimited | dict.fromkeys(["conn", "disk_storage", "streams"], -1)
    accounts = {
        system.public_key.decode(): token(operator, system, "account"),
        account.public_key.decode(): token(operator, account, "account", limits=limits),
    }
    trusted = token(operator, operator, "operator", system_account=system.public_key.decode())
    nodes.server.start(
        f'{STORE}operator: "{trusted}"\nresolver: MEMORY\nresolver_preload: {json.dumps(accounts)}'
    )
    creds = site.folder / "user.creds"
    creds.write_text("not yet")
    nodes.write({"agents": {"echo": on("a", "echo")}}, credentials="user.creds")
    nodes.launch("a")
    eventually(lambda: "user.creds has no NATS USER JWT" in nodes.errors())

    parts = {
        "NATS USER JWT": token(account, user, "user", **unlimited),
        "USER NKEY SEED": user.seed.decode(),
    }
    text = "".join(
        f"-----BEGIN {n}-----\n{part}\n------END {n}------\n" for n, part in parts.items()
    )
    creds.write_text(text, encoding="utf-8-sig", newline="\r\n")
    eventually(lambda: "joined as" in nodes.errors())
    assert user.seed.decode() not in nodes.errors()

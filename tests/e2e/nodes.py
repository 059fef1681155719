"""A real NATS server, and the nodes of one manifest."""

import json
import os
import shutil
import socket
import subprocess

from harness import PATIENCE, eventually
from system import LAUNCH, ROOT

SERVER = shutil.which(
    "nats-server", path=f"{os.environ['PATH']}:/usr/sbin:{ROOT}/build-nats/usr/sbin"
)
STORE = "jetstream {store_dir: store}\n"


def on(node, plugin, **keys):
    return {"plugin": plugin, "node": node, **keys}


class Server:
    def __init__(self, folder, address="127.0.0.1", inside=()):
        self.folder = folder
        self.address = address
        self.inside = inside
        self.port = -1  # any that is free
        self.process = None

    @property
    def url(self):
        return f"nats://{self.address}:{self.port}"

    def start(self, settings=STORE):
        self.folder.mkdir(exist_ok=True)
        (self.folder / "server.conf").write_text(settings)
        options = f"-c server.conf -l log --ports_file_dir . -a {self.address} -p {self.port}"
        self.process = subprocess.Popen([*self.inside, SERVER, *options.split()], cwd=self.folder)
        ports = self.folder / f"nats-server_{self.process.pid}.ports"
        listed = eventually(lambda: ports.exists() and ports.read_text())
        self.port = int(json.loads(listed)["nats"][0].rpartition(":")[2])

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait()


class Nodes:
    def __init__(self, site):
        self.site = site
        self.server = Server(site.folder / "server")
        self.hosts = {}
        self.inside = {}

    def write(self, manifest, **link):
        if not self.server.process:
            self.server.start()
        self.site.env["NATS_URL"] = self.server.url
        if link:
            services = {**manifest.get("services", {}), "nats": {"plugin": "nats", "config": link}}
            manifest = {**manifest, "services": services}
        self.site.write(manifest)

    def launch(self, node, *args, stdin=subprocess.DEVNULL):
        folder = self.site.folder
        command = [*self.inside.get(node, ()), *LAUNCH, "run", "--node", node, *args]
        with open(folder / f"{node}.out", "a") as out, open(folder / f"{node}.err", "a") as err:
            self.hosts[node] = subprocess.Popen(
                command, cwd=folder, env=self.site.env, stdin=stdin, stdout=out, stderr=err
            )
        self.site.processes.append(self.hosts[node])

    def join(self, *nodes):
        before = {node: self.errors(node).count("joined as") for node in nodes}
        for node in nodes:
            self.launch(node)

        def has_joined(node):
            # One whose work is short may have ended already.
            assert self.hosts[node].poll() in (None, 0), self.errors(node)
            return self.errors(node).count("joined as") > before[node]

        eventually(lambda: all(map(has_joined, nodes)))

    def start(self, manifest, nodes="ab", **link):
        self.write(manifest, **link)
        self.join(*nodes)

    def kill(self, node):
        self.hosts[node].kill()
        self.hosts[node].wait()

    def wait(self, *nodes):
        for node in nodes:
            assert self.hosts[node].wait(PATIENCE) == 0, self.errors(node)

    def stop(self, *nodes):
        for node in nodes:
            self.site.command("stop", "--node", node)
        self.wait(*nodes)

    def output(self, node):
        return (self.site.folder / f"{node}.out").read_bytes()

    def errors(self, *nodes):
        files = [self.site.folder / f"{node}.err" for node in nodes or self.hosts]
        return "".join(file.read_text() for file in files if file.exists())

    def ask(self, node, to, text, *args):
        return self.site.ask(to, text, "--node", node, *args)

    def ps(self, node, name=None):
        listed = json.loads(self.site.command("ps", "--json", "--node", node).stdout)
        agents = {agent["name"]: agent for agent in listed}
        return agents[name] if name else agents

    def until(self, node, name, /, **expected):
        def facts():
            agent = self.ps(node, name)
            return {**agent["stats"], **agent}

        eventually(lambda: expected.items() <= facts().items())

    def close(self):
        for node in self.hosts:
            self.kill(node)
        self.server.kill()
        assert "Sanitizer" not in self.errors() and "runtime error:" not in self.errors()


def publish(server, subject, body, **headers):
    """Speaks NATS's protocol with no library, and gives the reply's headers and body."""
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    head = "\r\n".join(["NATS/1.0", *lines, "", ""]).encode()
    with socket.create_connection((server.address, server.port), PATIENCE) as connection:
        connection.sendall(
            b'CONNECT {"verbose": false, "headers": true, "no_responders": true}\r\nSUB back 1\r\n'
            + f"HPUB {subject} back {len(head)} {len(head + body)}\r\n".encode()
            + head
            + body
            + b"\r\n"
        )
        with connection.makefile("rb") as stream:
            words = next(line for line in stream if line.startswith((b"MSG", b"HMSG"))).split()
            head_size = int(words[-2]) if words[0] == b"HMSG" else 0
            status, *fields = stream.read(head_size).decode().split("\r\n")
            found = dict(field.split(": ", 1) for field in fields if field)
            return None if "503" in status else (found, stream.read(int(words[-1]) - head_size))

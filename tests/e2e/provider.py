"""A stand-in for a model provider, on loopback. A test says how it answers each request."""

import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """Each piece is written by itself. A callable among them is called instead."""

    pieces: list
    status: int = 200
    headers: dict = field(default_factory=dict)


def events(*items, end="\n\n"):
    def piece(item):
        if callable(item):
            return item
        return "data: " + (item if isinstance(item, str) else json.dumps(item)) + end

    return Raw([piece(item) for item in items], headers={"Content-Type": "text/event-stream"})


def refusal(status, message="no", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw([json.dumps({"error": {"message": message}})], status, named)


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def call(name, arguments, id="c1", **more):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}, **more}


def completion(content=None, calls=(), finish=None):
    message = {"role": "assistant", "content": content}
    if calls:
        message["tool_calls"] = list(calls)
    choice = {"message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    return {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}


def as_stream(whole):
    (choice,) = whole["choices"]
    words = (choice["message"]["content"] or "").split(" ")
    pieces = [delta(content=" " * (i > 0) + word) for i, word in enumerate(words)]
    calls = [{"index": i, **it} for i, it in enumerate(choice["message"].get("tool_calls", []))]
    last = delta(choice["finish_reason"], tool_calls=calls)
    return events(*pieces, last, {"choices": [], "usage": whole["usage"]}, "[DONE]")


def is_paired(messages):
    """As real providers demand: each tool call is followed by its result, and none is alone."""
    awaited = set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in awaited:
                return False
            awaited.remove(message["tool_call_id"])
        elif awaited:
            return False
        else:
            awaited = {each["id"] for each in message.get("tool_calls", [])}
    return not awaited


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.serve(body)

    def do_GET(self):
        self.serve({"path": self.path})

    def serve(self, body):
        owner = self.server.owner
        owner.requests.append(body)
        owner.heads.append({"path": self.path, **{k.lower(): v for k, v in self.headers.items()}})
        is_chat = self.path.endswith("/chat/completions")
        if is_chat and not is_paired(body["messages"]):
            answer = refusal(400, "a tool call and its result have been parted")
        else:
            answer = owner.answer(body) if callable(owner.answer) else owner.answer.pop(0)
        if isinstance(answer, str):
            answer = completion(answer)
        if isinstance(answer, dict):
            streams = is_chat and body.get("stream")
            answer = as_stream(answer) if streams else Raw([json.dumps(answer)])
        try:
            self.write(answer)
        except OSError:
            owner.hang_ups += 1

    def write(self, answer):
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in answer.pieces:
            if callable(piece):
                piece()
            else:
                self.wfile.write(piece.encode() if isinstance(piece, str) else piece)

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN


class Provider:
    def __init__(self, tls=None):
        self.answer = []  # in turn; or a function of the request's body
        self.requests = []
        self.heads = []
        self.hang_ups = 0
        self.gate = threading.Event()
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.owner = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def model(self, plugin="openai", **config):
        return {"plugin": plugin, "config": {"base_url": self.url + "/v1", "model": "m", **config}}

    def close(self):
        self.gate.set()
        self.server.shutdown()
        self.server.server_close()

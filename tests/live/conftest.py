"""A real Ollama, with real models, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
from harness import Site, eventually  # noqa: E402
from system import ROOT  # noqa: E402

CACHE = ROOT / "build-live"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
CHAT = os.environ.get("PLUGBAY_LIVE_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")
EMBED = "sentence-transformers/all-MiniLM-L6-v2"


def download(repository):
    folder = CACHE / "weights" / repository
    for name in FILES:
        file = folder / name
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            url = f"https://huggingface.co/{repository}/resolve/main/{name}"
            with urllib.request.urlopen(url) as source, open(f"{file}.part", "wb") as part:
                shutil.copyfileobj(source, part)
            os.rename(f"{file}.part", file)
    return folder


def chat_folder():
    folder = download(CHAT)
    shutil.copy(Path(__file__).parent / "Modelfile", folder)
    return folder


def embed_folder():
    """Ollama 0.24 confuses the pooling's config.json with the model's, so they are made one."""
    folder = download(EMBED)
    config = json.loads((folder / "config.json").read_text()) | {"pooling_mode_mean_tokens": True}
    (folder / "config.json").write_text(json.dumps(config))
    pooling = {"path": ".", "type": "sentence_transformers.models.Pooling"}
    (folder / "modules.json").write_text(json.dumps([pooling]))
    (folder / "Modelfile").write_text("FROM .")
    return folder


@pytest.fixture(scope="session")
def server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    # Without the first, it calls its maker.
    env = os.environ | {"OLLAMA_NO_CLOUD": "1", "OLLAMA_HOST": address, "HOME": str(CACHE)}
    with open(CACHE / "ollama.log", "w") as log:
        options = {"env": env, "stdout": log, "stderr": log}
        ollama = subprocess.Popen(["ollama", "serve"], **options)
        try:
            eventually(lambda: subprocess.run(["ollama", "list"], **options).returncode == 0)
            for name, folder in {"chat": chat_folder(), "embed": embed_folder()}.items():
                subprocess.run(["ollama", "create", name], cwd=folder, check=True, **options)
            yield f"http://{address}/v1"
        finally:
            ollama.terminate()
            ollama.wait()


@pytest.fixture
def site(tmp_path, server):
    site = Site(tmp_path)
    site.env |= {"MODEL_URL": server, "MODEL": "chat"}
    yield site
    site.close()

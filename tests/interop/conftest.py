import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
pytest.register_assert_rewrite("harness", "gateway")

from harness import Site  # noqa: E402
from nodes import Nodes  # noqa: E402


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.close()


@pytest.fixture
def nodes(site):
    nodes = Nodes(site)
    yield nodes
    nodes.close()


@pytest.fixture
def anyio_backend():
    return "asyncio"

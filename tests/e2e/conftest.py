import pytest

pytest.register_assert_rewrite("harness", "nodes")

from harness import Site  # noqa: E402
from nodes import Nodes  # noqa: E402
from provider import Provider  # noqa: E402
from system import WINDOWS  # noqa: E402


def pytest_collection_modifyitems(config, items):
    other_system = "linux" if WINDOWS else "windows"
    left_out = [item for item in items if item.get_closest_marker(other_system)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture
def site(tmp_path):
    # Windows has a narrow and a wide form of each call, so every test tries which one is used.
    folder = tmp_path / "my földer 日本" if WINDOWS else tmp_path
    folder.mkdir(exist_ok=True)
    site = Site(folder)
    yield site
    site.close()


@pytest.fixture
def provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def nodes(site):
    nodes = Nodes(site)
    yield nodes
    print(nodes.errors())
    nodes.close()

import pytest

pytest.register_assert_rewrite("harness")

from harness import Site  # noqa: E402


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.close()

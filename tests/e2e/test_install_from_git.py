"""A whole build, which is why it is apart from test_install.py."""

import pytest
from newcomer import Newcomer, public_folder
from test_docs import blocks

pytestmark = [pytest.mark.toolchain, pytest.mark.slow, pytest.mark.linux]


def test_a_build_from_a_git_url_works_once_its_clone_is_gone():
    with public_folder() as home:
        user = Newcomer(home)
        user.publish_repository()
        user.env["CMAKE_BUILD_TYPE"] = "None"  # which halves the time
        user.run(blocks("docs/install.md", "sh")[0] + "rm -rf plugbay plugbay.git")
        user.use(home / ".local")
        user.runs_hello()
        user.builds_a_new_plugin()

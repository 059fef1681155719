"""Where the host starts an interpreter. Beside it lies the package of the host's own version."""

import os
import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit(sys.executable + " is older than Python 3.10, which Plugbay needs")

# Recovery and replay need a set of strings to have the same order in every process.
if "PYTHONHASHSEED" not in os.environ:
    os.environ["PYTHONHASHSEED"] = "0"
    os.execv(sys.executable, [sys.executable, *sys.argv])

sys.path.insert(0, os.path.dirname(__file__))

from plugbay._child.process import serve  # noqa: E402

serve(sys.argv[1], sys.argv[2:])

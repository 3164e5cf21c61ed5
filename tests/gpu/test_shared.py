"""The simulator's tests of memory and look-ups, unchanged, on the real driver."""

from tests.shim.test_lookup import *  # noqa: F403
from tests.shim.test_memory import *  # noqa: F403

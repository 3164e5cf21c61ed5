"""The admission webhook and the scheduler extender."""

import os

# Our arrays are small, and idle BLAS threads spin on every core of the node.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

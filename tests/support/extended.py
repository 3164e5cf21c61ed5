"""Cases that only `make test-all` runs."""

import pytest


def mostly_extended(cases, *always):
    assert set(always) <= set(cases)
    return [case if case in always else pytest.param(case, marks=pytest.mark.extended) for case in cases]

"""These tests need root and share one lab, which is started anew only for a test that needs it untouched."""

import secrets

import pytest

from tests.support import lab
from tests.support.load import tenant_named

# The installed lab that molecule leaves is used first, and the tests that use up a fresh one come last.
FIXTURE_ORDER = {"installed": 0, "untouched": 1, "uninstalled_again": 2, "fresh": 3, "first_install": 3}
# An eviction takes a minute, which other tests fill.
MARK_ORDER = {"begins_overuse": 1, "beside_overuse": 2, "ends_overuse": 3}


def pytest_collection_modifyitems(items):
    def turn(item):
        by_fixture = max((FIXTURE_ORDER[name] for name in item.fixturenames if name in FIXTURE_ORDER), default=4)
        return by_fixture, max((MARK_ORDER.get(mark.name, 0) for mark in item.iter_markers()), default=0)

    items.sort(key=turn)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """What a failed test leaves behind must not fail the next."""
    report = yield
    if report.failed:
        lab.spoil()
    return report


@pytest.fixture
def untouched():
    """For tests that must leave the lab as it is."""
    lab.ensure_untouched()


@pytest.fixture
def uninstalled_again(untouched):
    """For a test that installs, and shows that it has removed every trace. The next test needs no new lab."""


@pytest.fixture
def fresh(untouched):
    """For tests that install, and may leave anything."""
    lab.spoil()


@pytest.fixture
def installed():
    """For tests that leave the lab as a plain `site` run does."""
    lab.ensure_installed()


@pytest.fixture
def tenant(installed):
    tenant = tenant_named(f"tenant-{secrets.token_hex(3)}")
    yield tenant
    tenant.remove()

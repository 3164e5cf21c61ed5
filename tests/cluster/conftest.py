"""These tests need root and share one lab, which is started anew only for a test that needs it untouched."""

import secrets

import pytest

from tests.support import lab


def pytest_collection_modifyitems(items):
    """The installed lab that molecule leaves is used first, and the tests that use up a fresh one come last."""
    order = {"installed": 0, "untouched": 1, "fresh": 2, "first_install": 2}
    items.sort(key=lambda item: max((order[name] for name in item.fixturenames if name in order), default=3))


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
def fresh(untouched):
    """For tests that install, and may leave anything."""
    lab.spoil()


@pytest.fixture
def installed():
    """For tests that leave the lab as a plain `site` run does."""
    lab.ensure_installed()


@pytest.fixture
def tenant(installed):
    name = f"tenant-{secrets.token_hex(3)}"
    lab.kubectl("create", "namespace", name)
    lab.eventually(lambda: lab.get("serviceaccounts", "-n", name)["items"])
    yield lab.Tenant(name)
    lab.kubectl("delete", "deployments,pods", "--all", "-n", name)
    lab.kubectl("delete", "namespace", name, "--wait=false")

"""These tests need root and share one lab, which is started anew only for a test that needs it untouched."""

import secrets

import pytest

from tests.support import lab


def pytest_collection_modifyitems(items):
    """The installed lab that molecule leaves is used first, and the tests that use up a fresh one come last."""
    order = {"installed": 0, "untouched": 1, "fresh": 2}
    items.sort(key=lambda item: max((order[name] for name in item.fixturenames if name in order), default=3))


@pytest.fixture
def untouched():
    """For tests that must leave the lab as it is."""
    if not lab.is_untouched():
        lab.start_fresh()


@pytest.fixture
def fresh(untouched):
    """For tests that install."""


@pytest.fixture(scope="session")
def installed():
    if lab.attempt("true").status:
        lab.start_fresh()
    lab.run("ansible-playbook", "playbooks/site.yml")


@pytest.fixture
def tenant(installed):
    name = f"tenant-{secrets.token_hex(3)}"
    lab.kubectl("create", "namespace", name)
    lab.eventually(lambda: lab.get("serviceaccounts", "-n", name)["items"])
    yield lab.Tenant(name)
    lab.kubectl("delete", "deployments,pods", "--all", "-n", name)
    lab.kubectl("delete", "namespace", name, "--wait=false")

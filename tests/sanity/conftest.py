"""These tests look at the collection as users get it: built, and installed outside the checkout."""

import pytest

from tests.support.programs import ROOT, run


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    run("ansible-galaxy", "collection", "build", "--output-path", folder, cwd=ROOT)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="session")
def collections(tarball, tmp_path_factory):
    folder = tmp_path_factory.mktemp("collections")
    run("ansible-galaxy", "collection", "install", "--offline", tarball, ANSIBLE_COLLECTIONS_PATH=folder, cwd=folder)
    return folder

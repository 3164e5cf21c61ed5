import shutil
import sysconfig
from pathlib import Path

import pytest

from tests.support.programs import run

# ansible-test gives each of these a Python of its own, and fetches that one's pip from Ansible's own server.
NEED_THE_INTERNET = {
    *("ansible-doc", "changelog", "import", "pep8"),
    *("pylint", "runtime-metadata", "validate-modules", "yamllint"),
}


@pytest.fixture
def collection(collections, tmp_path):
    """A copy, since ansible-test writes into it."""
    folder = tmp_path / "ansible_collections/hami/gpu"
    shutil.copytree(collections / "ansible_collections/hami/gpu", folder)
    (folder / "tests/sanity").mkdir(parents=True)
    for path in Path(__file__).parent.glob("ignore-*.txt"):
        shutil.copy(path, folder / "tests/sanity")
    return folder


def sanity(collection):
    # Each Python on PATH would be tried otherwise.
    options = [
        "--local",
        f"--python={sysconfig.get_python_version()}",
        *(f"--skip-test={name}" for name in NEED_THE_INTERNET),
    ]
    return run("ansible-test", "sanity", *options, cwd=collection, HOME=collection.parents[2])


def test_the_checks_that_work_offline_pass(collection):
    assert 'Running sanity test "compile"' in sanity(collection)


def test_they_see_the_collections_files(collection):
    """Run through the checkout's links, they see none and pass."""
    (collection / "plugins/module_utils/planted.py").write_text("def (")
    with pytest.raises(AssertionError, match=r"planted\.py.*SyntaxError"):
        sanity(collection)

import pytest

from simulator.host import kernel_module
from simulator.host.layout import LIBRARIES
from simulator.host.models import CURRENT_DRIVER


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """A built simulator of empty files, whose device nodes are plain files: nothing here runs the driver."""
    libraries = tmp_path / "tree/lib" / CURRENT_DRIVER
    libraries.mkdir(parents=True)
    for path in (*(libraries / name for name in LIBRARIES), tmp_path / "tree/nvidia-smi"):
        path.touch()
    load = kernel_module.load
    monkeypatch.setattr(kernel_module, "load", lambda root: load(root, lambda path, _: path.touch()))
    return tmp_path / "tree"

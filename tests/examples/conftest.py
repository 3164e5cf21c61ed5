import os

import pytest

from tests.support.chart import helm


@pytest.fixture(autouse=True)
def controller(monkeypatch, tmp_path):
    """Helm and kubectl, and no cluster for an example to reach."""
    monkeypatch.setenv("PATH", str(helm(3).parent), prepend=os.pathsep)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))

import pytest

from tests.support.fake_cluster import Clock


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)

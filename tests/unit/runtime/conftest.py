import pytest

from hami.kube import events
from tests.support.scheduler import Site


@pytest.fixture
def site_of(monkeypatch):
    monkeypatch.setattr(events, "_PER_SECOND", float("inf"))
    monkeypatch.setattr(events, "_LULL_SECONDS", 0)
    sites = []

    def start(*objects):
        sites.append(Site(*objects))
        return sites[-1]

    yield start
    for site in sites:
        site.close()

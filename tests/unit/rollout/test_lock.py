import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.lock import EXPIRY_SECONDS, LEASE, Lock
from ansible_collections.hami.gpu.plugins.plugin_utils.lock_keeper import keep
from tests.support.clock import START
from tests.support.fake_cluster import FakeCluster


@pytest.fixture
def locks(clock):
    cluster = FakeCluster()
    first, second = Lock(cluster, "first"), Lock(cluster, "second")
    first.take(print)
    return first, second


def test_a_living_holder_is_named_and_keeps_the_lock(clock, locks):
    first, second = locks
    clock.watchers.append(first.renew)
    with pytest.raises(SiteError, match="is running: first"):
        second.take(print)
    second.release()
    first.confirm()


def test_a_silent_holder_loses_the_lock_after_the_expiry_and_learns_of_it(clock, locks):
    first, second = locks
    second.take(print)
    assert clock.now - START == EXPIRY_SECONDS
    assert not first.renew()
    with pytest.raises(SiteError, match="second holds it now"):
        first.confirm()


def test_one_run_takes_its_own_lock_again_at_once(clock, locks):
    locks[0].take(print)
    assert clock.now == START


def test_of_two_runs_that_find_it_free_one_wins(locks, monkeypatch):
    first, second = locks
    monkeypatch.setattr(first.cluster, "get", lambda path: None)
    with pytest.raises(SiteError, match="has just begun"):
        second.take(print)


def test_the_keeper_renews_while_the_controller_lives_and_then_frees_the_lock(clock, locks):
    first, _ = locks
    keep(first, lambda: clock.now < START + 10)
    assert first.cluster.writes.count(("PATCH", LEASE)) == 4
    assert LEASE not in first.cluster.objects

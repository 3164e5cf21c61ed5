import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.site.nearby import nodes_named
from tests.support.fake_fleet import Fleet


@pytest.mark.parametrize(("size", "wanted", "lists"), [(9, 5, 0), (30, 30, 1), (300, 10, 0), (300, 60, 1)])
def test_nodes_are_listed_only_where_many_of_them_are_wanted(clock, monkeypatch, size, wanted, lists):
    fleet, listed = Fleet(clock, size), []
    names, items = list(fleet.nodes)[: wanted - 1], fleet.items
    monkeypatch.setattr(fleet, "items", lambda path: listed.append(path) or items(path))
    assert (list(nodes_named(fleet, [*names, "gone"])), len(listed)) == (names, lists)

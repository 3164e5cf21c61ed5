from lab import cache


def test_clearing_spares_a_draft_that_is_being_filled(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", tmp_path)
    monkeypatch.setattr(cache, "UNFINISHED", tmp_path / "unfinished")
    (abandoned := cache.UNFINISHED / "containerd-2-0123").mkdir(parents=True)

    def build(draft):
        (draft / "program").touch()
        assert cache.remove_abandoned_drafts() == [abandoned]

    assert (cache.cached("helm", "4567", build) / "program").exists()
    assert not abandoned.exists()

import stat

import pytest

from hami.agent.control.files import CardLimit, Limits, read_limits, write_slice

UUID = "GPU-01234567-89ab-cdef-0123-456789abcdef"
CARD = CardLimit(UUID, 1 << 30, 25)


def test_limits_are_read_as_they_were_written(tmp_path):
    write_slice(tmp_path, [CARD], "FORCE", priority=-1)

    assert read_limits(tmp_path) == Limits((CARD,), "force", -1)


def test_any_user_can_write_the_region_and_nothing_else(tmp_path):
    write_slice(tmp_path, [CARD])

    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes == {"limits": 0o644, "feedback": 0o644, "region": 0o666}


def test_writing_a_slice_again_keeps_the_accounts_in_use(tmp_path):
    write_slice(tmp_path, [CARD])
    (tmp_path / "region").write_text("accounts")

    write_slice(tmp_path, [CARD])

    assert (tmp_path / "region").read_text() == "accounts"


@pytest.mark.parametrize(
    "fields", [("0", 1, 0), (f"{UUID}\ncard", 1, 0), (UUID, 0, 0), (UUID, 2**60, 0), (UUID, 1, -1)]
)
def test_a_bad_card_limit_is_refused(fields):
    with pytest.raises(ValueError, match="card"):
        CardLimit(*fields)


@pytest.mark.parametrize(("cards", "policy"), [([], "default"), ([CARD, CARD], "default"), ([CARD], "always")])
def test_a_bad_slice_leaves_no_file(tmp_path, cards, policy):
    with pytest.raises(ValueError, match=r"cards|policy"):
        write_slice(tmp_path, cards, policy)

    assert not list(tmp_path.iterdir())

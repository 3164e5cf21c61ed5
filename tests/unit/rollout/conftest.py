import pytest

from tests.support.fake_fleet import Fleet


@pytest.fixture
def fleet(clock):
    return Fleet(clock, 3)


@pytest.fixture
def six(clock):
    return Fleet(clock, 6)

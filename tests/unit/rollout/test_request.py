from datetime import UTC, datetime

import pytest

from ansible_collections.hami.gpu.plugins.plugin_utils.errors import SiteError
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.options import read_options
from ansible_collections.hami.gpu.plugins.plugin_utils.rollout.window import read_window
from ansible_collections.hami.gpu.plugins.plugin_utils.settings import read_settings

NOW = datetime(2030, 1, 31, 2, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("90m", 90),
        ("2h30m", 150),
        (" 1h 5min 60s ", 66),
        ("2030-01-31T06:00+01:00", 180),
        ("2030-01-31 06:00:00+0100", 180),
        ("2030-01-31T06:00Z", 240),
        ("2030-01-31 06:00 UTC", 240),
        ("2030-01-31 06:00 Europe/Berlin", 180),
    ],
)
def test_a_window_ends_after_a_duration_or_at_a_time_in_its_zone(text, minutes):
    assert read_window(text, NOW) == NOW + 60 * minutes


@pytest.mark.parametrize(
    "text",
    [
        *("360", "06:00", "06:00 UTC", "2030-01-31", "2030-01-31 06:00", "2030-02-30 06:00 UTC", "soon", "-5m", "1.5h"),
        *("2030-01-31 06:00 Mars/Base", "2030-01-31 06:00 Europe", "2030-01-31 06:00+99:00", "9" * 400 + "h"),
    ],
)
def test_anything_doubtful_is_refused(text):
    with pytest.raises(SiteError, match="cannot be read"):
        read_window(text, NOW)


@pytest.mark.parametrize("text", ["0m", "2030-01-31 02:59 Europe/Berlin"])
def test_a_window_that_is_over_is_refused(text):
    with pytest.raises(SiteError, match="already 2030-01-31 02:00:00 UTC"):
        read_window(text, NOW)


@pytest.mark.parametrize("day", ["2030-03-31", "2030-10-27"])
def test_when_the_clocks_change_the_earlier_reading_counts(day):
    assert read_window(f"{day} 02:30 Europe/Berlin", NOW) == read_window(f"{day} 00:30Z", NOW)


@pytest.mark.parametrize(
    ("variables", "says"),
    [
        ({"batch_size": 0}, "batch_size is 0"),
        ({"max_failures": -1}, "max_failures is -1"),
        ({"change": "tasks"}, "names no file"),
        ({"change": "runtime", "tasks": "driver.yml"}, "hami_rollout_tasks would not run"),
        ({"undo_tasks": "undo.yml"}, "hami_rollout_undo_tasks would not run"),
        ({"change": "npu_operator", "reboot": "always"}, "does not reboot over SSH"),
        ({"change": "npu_operator", "reboot": "never"}, "does not reboot over SSH"),
        ({"reboot": "sometimes"}, "must be one of"),
    ],
)
def test_variables_that_contradict_each_other_are_refused(variables, says):
    with pytest.raises(SiteError, match=says):
        read_options(read_settings({f"hami_rollout_{name}": value for name, value in variables.items()}))

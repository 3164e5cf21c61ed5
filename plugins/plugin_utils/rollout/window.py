"""When the maintenance window ends."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from ..errors import SiteError

_DURATION = re.compile(r"(?:(\d{1,5})\s*h)?\s*(?:(\d{1,6})\s*m(?:in)?)?\s*(?:(\d{1,7})\s*s)?")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?|[A-Za-z][\w/+-]*)")


def read_window(text: str, now: float) -> float | None:
    """Seconds since the epoch; None for no window."""
    if not (text := text.strip()):
        return None
    try:
        end = _end_of(text, now)
    except (ValueError, KeyError, OSError, OverflowError) as error:
        raise SiteError(
            f"hami_rollout_until is {text!r}, which cannot be read. Give a duration, such as 90m or 2h30m, or a date "
            "and time with its zone, such as 2030-01-31T06:00+01:00 or '2030-01-31 06:00 Europe/Berlin'."
        ) from error
    if end <= now:
        raise SiteError(f"hami_rollout_until is {text!r}, and it is already {moment(now)}. Give this window's end.")
    return end


def _end_of(text: str, now: float) -> float:
    if duration := _DURATION.fullmatch(text):
        hours, minutes, seconds = map(int, duration.groups("0"))
        return now + hours * 3600 + minutes * 60 + seconds
    # No bare time of day: a run that began a minute late would take it for tomorrow's.
    if not (parts := _MOMENT.fullmatch(text)):
        raise ValueError(text)
    local, zone = parts.groups()
    if zone == "Z" or zone[0] in "+-":
        return datetime.fromisoformat(local + zone).timestamp()
    # When the clocks change, a time has two readings. The earlier keeps inside the window.
    return min(datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone), fold=fold).timestamp() for fold in (0, 1))


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def span(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"

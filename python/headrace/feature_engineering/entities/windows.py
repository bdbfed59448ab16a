"""Which events a feature counts."""

from dataclasses import dataclass
from datetime import timedelta

from headrace.feature_engineering._json import Entity

UNITS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}


def short(duration: timedelta | None) -> str:
    """As in "1d_12h"."""
    if duration is None:
        return "lifetime"
    text, left = "", duration // timedelta(milliseconds=1)
    for unit, millis in UNITS.items():
        count, left = divmod(left, millis)
        text += f"_{count}{unit}" if count else ""
    return text[1:]


@dataclass(kw_only=True)
class TimeWindow(Entity):
    window_duration: timedelta | None
    delay: timedelta | None = None
    start_time: object = None
    _unsupported = ("start_time",)

    @property
    def kind(self) -> str:
        return type(self).__name__.removesuffix("Window").lower()

    def __str__(self) -> str:
        return f"{self.kind}_{short(self.window_duration)}" + self._suffix()

    def _suffix(self) -> str:
        return f"_{short(self.delay)}" if self.delay else ""


class RollingWindow(TimeWindow):
    pass


class SawtoothWindow(TimeWindow):
    pass


@dataclass(kw_only=True)
class TumblingWindow(TimeWindow):
    offset: timedelta | None = None

    def _suffix(self) -> str:
        shifts = {"delay": self.delay, "offset": self.offset}
        return "".join(f"_{name}_{short(shift)}" for name, shift in shifts.items() if shift)


@dataclass(kw_only=True)
class SlidingWindow(TumblingWindow):
    slide_duration: timedelta

    def _suffix(self) -> str:
        return f"_{short(self.slide_duration)}{super()._suffix()}"


WINDOWS: dict[str, type[TimeWindow]] = {
    "rolling": RollingWindow,
    "sawtooth": SawtoothWindow,
    "sliding": SlidingWindow,
    "tumbling": TumblingWindow,
}

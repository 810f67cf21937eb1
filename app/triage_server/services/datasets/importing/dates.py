"""Dates and durations as help desks and spreadsheets write them."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache

from dateutil import parser

from triage_server.services.datasets.importing.date_words import clock_in_english, month_in_english
from triage_server.services.datasets.importing.options import DateOrder
from triage_server.services.datasets.importing.readers.table import Row
from triage_server.services.datasets.importing.refusals import NeedsOption

_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_IN_DIGITS = re.compile(r"(\d{1,4})([./-]) ?(\d{1,2})\2 ?(\d{1,4})\b\.?[,\s]*(.*)")
_WEEKDAY = r"(?:[^\W\d][^\d]{0,20}?[\s,])??"
_DAY, _MONTH = r"(?P<day>\d{1,2})(?:[º°]|er)?", r"(?P<month>[^\W\d]{3,12})"
_YEAR = r"[\s./,-]+(?:del? )?(?P<year>\d{4}|\d\d(?!:))\b[,\s]*(?P<time>.*)"
_WITH_A_MONTH_NAME = (
    re.compile(rf"{_WEEKDAY}{_DAY}[\s./-]+(?:de )?{_MONTH}{_YEAR}"),
    re.compile(rf"{_WEEKDAY}{_MONTH}[\s./-]+{_DAY}{_YEAR}"),
)
# OTRS names the user's zone after each time.
_ZONE_NAME = re.compile(r" \((?:UTC|\w+/[\w/+-]+)\)\Z")
_CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?\s*(?:([ap])m)?", re.IGNORECASE)
_SPREADSHEET_SERIAL = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_UNIX_TIME = re.compile(r"(\d{10})(?:\d{3}|\.\d+)?")
_HAS_A_WORD = re.compile(r"[A-Za-z]{3}")
_DURATION = re.compile(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?")
_DECIMAL = re.compile(r"\d{1,6}(?:[.,]\d+)?(?:[eE][+-]?0?\d)?")
_THOUSANDS_MARK = re.compile(r"(?<=\d) (?=\d{3})|,(?=\d{3}\.\d)|\.(?=\d{3},\d)")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2},\d{3}")
_LONGEST_DATE = 80


class DateReader:
    """Reads one file's dates, which all put day and month the same way round."""

    def __init__(
        self,
        order: DateOrder | None,
        every_date: Callable[[], Iterable[str]],
        *,
        is_day_first_usual: bool,
    ) -> None:
        self._is_day_first_usual = is_day_first_usual
        self.warnings: list[str] = []
        self._orders = {order} if order else set(_ORDERS)
        self._every_date = every_date
        self._has_looked_ahead = order is not None

    def read(self, text: str, row: Row) -> datetime | None:
        """None for what is not a date. A time with an offset becomes UTC."""
        if len(text) > _LONGEST_DATE:
            return None
        try:
            moment = self._read(_ZONE_NAME.sub("", text), row)
            if moment.tzinfo:
                moment = moment.astimezone(UTC).replace(tzinfo=None)
        except (ValueError, OverflowError):
            return None
        return moment.replace(microsecond=0)

    def _read(self, text: str, row: Row) -> datetime:
        if unix := _UNIX_TIME.fullmatch(text):
            return datetime.fromtimestamp(int(unix[1]), UTC)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if digits := _IN_DIGITS.fullmatch(text):
            return datetime.combine(self._day(digits, row), _time_of_day(digits[5]))
        for pattern in _WITH_A_MONTH_NAME:
            if (named := pattern.fullmatch(text)) and (month := month_in_english(named["month"])):
                day = _in_words(f"{named['day']} {month} {named['year']}")
                return datetime.combine(day, _time_of_day(named["time"]))
        if _SPREADSHEET_SERIAL.fullmatch(text):
            seconds = round(float(text.replace(",", ".")) * 86_400)
            return _SPREADSHEET_EPOCH + timedelta(seconds=seconds)
        return _in_words(text)

    def _day(self, digits: re.Match[str], row: Row) -> datetime:
        readings = _readings(*digits.group(1, 3, 4))
        if not readings:
            raise ValueError("no such day")
        if len(digits[1]) == 4:
            return readings["ymd"]
        if not self._has_looked_ahead:
            self._look_ahead()
        days = {day for order, day in readings.items() if order in self._orders}
        if len(days) == 1:
            return days.pop()
        where = f"{row.place[:1].upper()}{row.place[1:]} has the date {digits[0]!r}"
        if not days:
            raise NeedsOption(
                f"{where}, which is not in the order {' or '.join(sorted(self._orders))} like "
                "the others.",
                "Correct the file or --date-order.",
                field="date_order",
            )
        if self._is_day_first_usual and "dmy" in self._orders.intersection(readings):
            self._orders = {"dmy"}
            self.warnings.append(
                f"{where}. It was read as {readings['dmy']:%d %B %Y}, since the language of the "
                "header puts the day first. If that is wrong, give the date order."
            )
            return readings["dmy"]
        choices = " or ".join(
            f"--date-order {order} ({day:%d %B %Y})"
            for order, day in readings.items()
            if order in self._orders
        )
        raise NeedsOption(f"{where}, which is ambiguous.", f"Pass {choices}.", field="date_order")

    def _look_ahead(self) -> None:
        """One date such as 25/03/2025 settles the whole file."""
        self._has_looked_ahead = True
        for text in self._every_date():
            if (digits := _IN_DIGITS.fullmatch(text)) and len(digits[1]) < 4:
                possible = self._orders.intersection(_readings(*digits.group(1, 3, 4)))
                self._orders = possible or self._orders
                if len(self._orders) == 1:
                    return


@lru_cache(maxsize=8192)
def _readings(*parts: str) -> dict[DateOrder, datetime]:
    readings = {}
    for order in _ORDERS:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        if len(year) in (2, 4) and len(day) <= 2 and len(month) <= 2:
            with suppress(ValueError):
                century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
                readings[order] = datetime(century + int(year), int(month), int(day))
    return readings


def _time_of_day(text: str) -> time:
    if not text:
        return time()
    if clock := _CLOCK.fullmatch(text) or _CLOCK.fullmatch(text := clock_in_english(text)):
        hour, half = int(clock[1]), (clock[4] or "").lower()
        if half:
            hour = hour % 12 + (12 if half == "p" else 0)
        return time(hour, int(clock[2]), int(clock[3] or 0))
    return _in_words(f"1 Jan 2000 {text}").timetz()


@lru_cache(maxsize=8192)
def _in_words(text: str) -> datetime:
    """dateutil fills in what is missing, so a whole date is one that two defaults agree on."""
    if not _HAS_A_WORD.search(text) or re.search(r"\d[./-]\d+[./-]\d", text):
        raise ValueError("its day and month could be either way round")
    with warnings.catch_warnings(action="ignore"):
        one, other = (
            parser.parse(text, default=default, tzinfos=lambda _, offset: offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    if one != other:
        raise ValueError("part of the date is missing")
    return one


def read_hours(text: str) -> float | None:
    """`3.5`, `3,5` or `03:30:00`."""
    text = _THOUSANDS_MARK.sub("", unicodedata.normalize("NFKC", text))
    if duration := _DURATION.fullmatch(text):
        return int(duration[1]) + int(duration[2]) / 60 + int(duration[3] or 0) / 3600
    if _DECIMAL.fullmatch(text) and not _THOUSANDS_OR_DECIMAL.fullmatch(text):
        return float(text.replace(",", "."))
    return None

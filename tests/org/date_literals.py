"""SOQL's relative dates, such as THIS_QUARTER and LAST_N_DAYS:30. Weeks start on Sunday, fiscal years in January."""

import re
from datetime import date, timedelta

MONTHS_IN = {"MONTH": 1, "QUARTER": 3, "YEAR": 12}
UNIT = r"(WEEK|MONTH|(?:FISCAL_)?(?:QUARTER|YEAR))"
COUNTED_UNIT = r"(DAY|WEEK|MONTH|(?:FISCAL_)?(?:QUARTER|YEAR))S"
ALIASES = {"YESTERDAY": "N_DAYS_AGO:1", "TODAY": "N_DAYS_AGO:0", "TOMORROW": "NEXT_N_DAYS:1",
           "LAST_90_DAYS": "LAST_N_DAYS:90", "NEXT_90_DAYS": "NEXT_N_DAYS:90"}


def _start(today, unit, shift):
    """The first day of the period that is `shift` periods after today's."""
    if unit == "DAY":
        return today + timedelta(days=shift)
    if unit == "WEEK":
        return today + timedelta(days=7 * shift - today.isoweekday() % 7)
    months = MONTHS_IN[unit.removeprefix("FISCAL_")]
    year, month = divmod(((today.year * 12 + today.month - 1) // months + shift) * months, 12)
    return date(year, month + 1, 1)


def _periods(text):
    """The unit, and the first and last period, counted from today's. Only LAST_N_DAYS includes the present one."""
    if match := re.fullmatch(f"(LAST|THIS|NEXT)_{UNIT}", text):
        shift = {"LAST": -1, "THIS": 0, "NEXT": 1}[match[1]]
        return match[2], shift, shift
    if match := re.fullmatch(rf"LAST_N_{COUNTED_UNIT}:(\d+)", text):
        return match[1], -int(match[2]), 0 if match[1] == "DAY" else -1
    if match := re.fullmatch(rf"NEXT_N_{COUNTED_UNIT}:(\d+)", text):
        return match[1], 1, int(match[2])
    if match := re.fullmatch(rf"N_{COUNTED_UNIT}_AGO:(\d+)", text):
        return match[1], -int(match[2]), -int(match[2])
    return None


def days_of(text, today):
    """The first day of a literal's range and the day after its last, or None if `text` is no such literal."""
    periods = _periods(ALIASES.get(text.upper(), text.upper()))
    if periods is None:
        return None
    unit, first, last = periods
    return _start(today, unit, first), _start(today, unit, last + 1)

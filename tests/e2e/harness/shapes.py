"""Runs tests that were written for the default shape in the other two.

The target then translates by the bookkeeping: a test goes on saying `account.billingcity` and `id`, and gets rows and
values as the default shape has them. The shapes' own columns and types have tests of their own.
"""

import os
import re
import zlib
from datetime import date, datetime, timezone
from decimal import Decimal

import pytest

SHAPES = ("sfmirror", "fivetran", "heroku")
ONE_TEST_IN = 12
COMPANIONS = {"fivetran": {"_fivetran_synced", "_fivetran_deleted", "last_viewed_date", "last_referenced_date"},
              "heroku": {"id", "systemmodstamp", "_hc_lastop", "_hc_err"}}
DEFAULT_TYPES = [(r"character varying.*", "text"), (r"integer|double precision", "numeric"),
                 (r"timestamp without time zone", "timestamp with time zone")]
STRING_OR_WORD = re.compile(r"'[^']*'|\w+")
SUFFIX = re.compile(r"(.*?)(__old\d+|__versions)?")

in_every_shape = pytest.mark.every_shape
in_default_shape = pytest.mark.default_shape


def parametrize(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "every_shape" in marks and "default_shape" not in marks and "target" in metafunc.fixturenames:
        metafunc.parametrize("shape", SHAPES, indirect=True)


def is_selected(item, everything):
    """Each test runs in the default shape, and in each other one on one day in ONE_TEST_IN."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    shape = parameters.get("shape", SHAPES[0])
    if shape == SHAPES[0] or "shape" not in item.fixturenames or not item.get_closest_marker("every_shape"):
        return True
    if shape == "heroku" and parameters.get("target") == "sqlite":
        return False
    turn = int(os.environ.get("SFMIRROR_SHAPE_TURN", date.today().toordinal()))
    return everything or (zlib.crc32(item.nodeid.encode()) + turn) % ONE_TEST_IN == 0


def _rename(names, name):
    stem, suffix = SUFFIX.fullmatch(name).groups("")
    return names.get(stem, stem) + suffix


class Translation:
    """From the default shape's names to those in use, and back. `stored` pairs API names with names in SQL."""

    def __init__(self, shape, stored):
        self._shape = shape
        self._forward = {api_name.lower(): name for api_name, name in stored}
        self._back = {name: api_name.lower() for api_name, name in stored}

    def stored_name(self, name):
        return _rename(self._forward, name)

    def default_name(self, name):
        return _rename(self._back, name)

    def sql(self, sql):
        """In a statement on the bookkeeping, `id` is the bookkeeping's."""
        def translate(match):
            return match[0] if match[0] == "id" and "_sfmirror_" in sql else self.stored_name(match[0])
        return STRING_OR_WORD.sub(translate, sql)

    def is_companion(self, name):
        return name in COMPANIONS[self._shape]

    def column_type(self, declared):
        for pattern, default in DEFAULT_TYPES if self._shape == "heroku" else ():
            if re.fullmatch(pattern, declared):
                return default
        return declared

    def value(self, value):
        if self._shape == "heroku" and isinstance(value, float):
            return Decimal(repr(value).removesuffix(".0"))
        if isinstance(value, datetime) and not value.tzinfo:
            return value.replace(tzinfo=timezone.utc)
        return value

"""Record ids: 15 case-sensitive base-62 characters, and three more that encode their case."""

import functools
import re
import string

BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
OVERFLOW_ID = "000000000000000AAA"


@functools.lru_cache(maxsize=64)
def _case_character(group):
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"[sum(1 << i for i, c in enumerate(group) if c.isupper())]


def with_checksum(short_id):
    return short_id + "".join(_case_character(short_id[i:i + 5]) for i in (0, 5, 10))


def make_id(prefix, number, series="0"):
    """Ids of one prefix and series sort, bytewise, as their numbers do."""
    digits = ""
    while number:
        number, digit = divmod(number, 62)
        digits = BASE62[digit] + digits
    return with_checksum(f"{prefix}Ab{series}{digits:0>9}")


def scattered_id(prefix, number):
    """Distinct for each number but in another order, since Salesforce's ids do not follow creation."""
    return make_id(prefix, number * 9_132_313 % 62 ** 4)


def long_form(text):
    """The 18-character form of a valid id, else None."""
    if not isinstance(text, str) or not re.fullmatch(r"[0-9A-Za-z]{15}([0-5A-Z]{3})?", text):
        return None
    full = with_checksum(text[:15])
    return full if full.startswith(text) else None

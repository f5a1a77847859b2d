"""Characters that reorder text or break lines never reach a terminal raw, in the log or in a result."""

import json

import pytest

from harness.following import on_sqlite

CONTROLS = "\u061c\u200e\u200f\u2028\u2029\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u0085"
LETTERS = "\u05d0\u0639\u2027\u2030"


def assert_escaped(output):
    assert not set(CONTROLS) & set(output)
    assert all(f"\\u{ord(control):04x}" in output for control in CONTROLS)
    assert LETTERS in output


@on_sqlite
@pytest.mark.parametrize("log_format", ["text", "json"])
def test_an_error_from_the_org_is_escaped(sfmirror, org, target, log_format):
    org.faults.error("FROM Account", 400, "MALFORMED_QUERY", f"{CONTROLS} {LETTERS}", times=None)
    assert_escaped(sfmirror.run("backfill", "Account", log_format=log_format, expect=4).stderr)
    assert_escaped(sfmirror.run("status", expect=1).stdout)


@on_sqlite
def test_stored_text_is_escaped_in_status(sfmirror, org, target):
    sfmirror.run("backfill", "Account")
    target.execute("UPDATE _sfmirror_object SET state = 'failed', last_error = ?", f"{CONTROLS} {LETTERS}")
    assert_escaped(sfmirror.run("status", expect=1).stdout)
    as_json = sfmirror.run("status", "--json", expect=1)
    assert_escaped(as_json.stdout)
    assert as_json.json()["objects"][0]["last_error"] == f"{CONTROLS} {LETTERS}"


def test_tail_escapes_values_without_changing_them(sfmirror, org, transport):
    org.create("Account", Name=CONTROLS + LETTERS)
    with sfmirror.start("tail", "--from", "earliest") as tail:
        tail.wait_until(lambda: tail.stdout.endswith("\n"))
    assert_escaped(tail.stdout)
    assert json.loads(tail.stdout)["data"]["payload"]["Name"] == CONTROLS + LETTERS

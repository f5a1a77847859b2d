"""Waiting for something to become true, in place of sleeping."""

import inspect
import os
import sqlite3
import time

import psycopg2

TIMEOUT = float(os.environ.get("SFMIRROR_TEST_TIMEOUT", 20))
NOT_YET = (AssertionError, AttributeError, LookupError, TypeError, sqlite3.Error, psycopg2.Error)


def _source(condition):
    try:
        return inspect.getsource(condition).strip()
    except (OSError, TypeError):
        return repr(condition)


def wait_until(condition, timeout=TIMEOUT, process=None):
    """Returns the first true value of condition(). Fails as soon as `process`, if given, has exited.

    Tables, rows and values appear while a test waits, so an error from a missing one counts as "not yet", as does a
    failed assertion.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.005
    while True:
        has_exited = process is not None and not process.running
        try:
            last = condition()
            if last:
                return last
        except NOT_YET as error:
            last = error
        if has_exited or time.monotonic() > deadline:
            reason = f"sfmirror exited with {process.returncode}" if has_exited else f"{timeout} s passed"
            raise AssertionError(f"{reason} while waiting for: {_source(condition)}\nlast result: {last}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)

"""Options for every Python test. pytest reads them only from a conftest.py that it loads at the start."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--all-shapes", action="store_true", help="run every test marked every_shape in all three shapes")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("slow: runs with --slow")

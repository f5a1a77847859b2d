"""What end-to-end tests share. tests/org/README.md is the reference."""

from .compare import assert_mirror_equals_org, wait_for_mirror
from .runner import Runner
from .waiting import wait_until

__all__ = ["Runner", "assert_mirror_equals_org", "wait_for_mirror", "wait_until"]

"""A full disk, an I/O error or a failed allocation, at any call: the run does its work or says why not, and the next
mends all. A point of each is tried here, and more with --slow; scripts/prove tries every one."""

import itertools
import random
import re
import signal

import pytest

from harness import assert_mirror_equals_org, wait_until
from harness.following import on_postgres, on_sqlite
from harness.machine import FULL_DISK, IO_ERROR, NO_MEMORY, Machine, build_library, end_fault
from harness.recorded import json_lines, payload
from harness.runner import BINARY
from harness.shards import CALLERS, IS_PROOF, SHARD, SHARDS
from harness.signing_in import assert_no_secret_shown, use_stored_login
from harness.streaming import owes_nothing, start_streaming

FIRST, SECOND = "001000000000001AAA", "001000000000002AAA"
CAUSES = {FULL_DISK: "(?i)no space|disk is full|I/O error", IO_ERROR: "(?i)input/output error|I/O error"}

DISK_FAULTS = [pytest.param(FULL_DISK, id="full_disk"), pytest.param(IO_ERROR, id="io_error")]
ALL_FAULTS = [*DISK_FAULTS, pytest.param(NO_MEMORY, id="no_memory")]

pytestmark = pytest.mark.parametrize("points", [1, pytest.param(20, marks=pytest.mark.slow)], ids=["few", "many"])


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if re.search(rb"__[at]san_init", BINARY.read_bytes()):
        pytest.skip("a sanitizer must be the first to replace malloc")
    return build_library(tmp_path_factory.mktemp("machine"))


@pytest.fixture
def org(make_org):
    """Most allocations would otherwise be those of TLS."""
    return make_org(tls=None, pubsub_tls=None)


@pytest.fixture
def sweep(library, tmp_path_factory, points):
    """Calls `attempt(environment)` once with no fault, to count the calls, and then for each point."""
    machine = Machine(library, tmp_path_factory.mktemp("plan"), CALLERS)

    def run(fault, attempt, at_least=1):
        attempt(machine.failing(fault))
        calls = machine.calls
        assert calls > 0, "nothing was intercepted"
        if IS_PROOF and points > 1:
            chosen = range(1 + SHARD, calls + 1, SHARDS)
        else:
            count = max(points, at_least)
            chosen = sorted({calls * (2 * n + 1) // (2 * count) + 1 for n in range(count)})
        for point in chosen:
            print(f"call {point} of {calls}")
            attempt(machine.failing(fault, point))
    return run


def assert_ended_clearly(run, fault):
    __tracebackhide__ = True
    if run.returncode == -signal.SIGABRT:
        assert fault == NO_MEMORY and "out of memory" in run.stderr, run.report()
    elif run.returncode != 0:
        assert run.returncode > 0 and re.search(CAUSES.get(fault, "error"), run.stderr), run.report()


def names_cause(run, fault):
    return fault in CAUSES and re.search(CAUSES[fault], run.stderr)


def change_everything(org, number):
    """Events that apply, one that takes a repair, and one whose row comes and goes."""
    account = org.create("Account", Name=f"Made {number}", BillingCity="Oslo")
    org.update(org.ids("Account")[:3], Phone=str(number))
    with org.transaction(gap=True) as transaction:
        transaction.update(account, Name=f"Unannounced {number}")
    org.delete(org.create("Account", Name=f"Brief {number}"))


@pytest.mark.parametrize("target, transport, fault", [
    pytest.param("sqlite", "cometd", FULL_DISK, id="full_disk"),
    pytest.param("sqlite", "pubsub", IO_ERROR, id="io_error"),
    pytest.param("sqlite", "cometd", NO_MEMORY, id="no_memory-sqlite"),
    pytest.param("postgres", "pubsub", NO_MEMORY, id="no_memory-postgres")], indirect=["target", "transport"])
def test_following(sfmirror, org, target, transport, sweep, fault):
    numbers = itertools.count()
    sfmirror.settings.update(objects="Account", history="Account")
    start_streaming(sfmirror, org, target).stop()

    def has_caught_up():
        return target.checkpoint()["events"] == org.bus.published and owes_nothing(target)

    def attempt(environment):
        change_everything(org, next(numbers))
        follow = sfmirror.start("follow", env=environment)
        wait_until(lambda: not follow.running or has_caught_up() or names_cause(follow, fault))
        end_fault(environment)
        wait_until(lambda: not follow.running or has_caught_up())
        assert_ended_clearly(follow.stop(expect=None) if follow.running else follow, fault)
        wait_until(target.is_free)
        if not has_caught_up():
            with sfmirror.start("follow") as follow:
                follow.wait_until(has_caught_up)
        assert_mirror_equals_org(target, org, "Account")
    sweep(fault, attempt)


@pytest.mark.parametrize("target, fault", [
    pytest.param("sqlite", FULL_DISK, id="full_disk"), pytest.param("sqlite", IO_ERROR, id="io_error"),
    pytest.param("sqlite", NO_MEMORY, id="no_memory-sqlite"),
    pytest.param("postgres", NO_MEMORY, id="no_memory-postgres")], indirect=["target"])
def test_loading(sfmirror, org, target, sweep, fault):
    accounts = org.fill("Account", 30, lambda n: {"Name": f"Account {n}", "Description": "x" * 300})
    sfmirror.settings["objects"] = "Account"
    sfmirror.run("backfill")

    def attempt(environment):
        org.drift(accounts, Phone=str(random.random()))
        run = sfmirror.start("backfill", "--full", env=environment)
        wait_until(lambda: not run.running or names_cause(run, fault))
        end_fault(environment)
        assert_ended_clearly(run.wait(expect=None), fault)
        if run.returncode != 0:
            wait_until(target.is_free)
            sfmirror.run("backfill", "--full")
        assert_mirror_equals_org(target, org, "Account", all_fields=True)
    sweep(fault, attempt)


@on_postgres
def test_no_failed_allocation_in_a_query_leaves_it_waiting(sfmirror, target, library, tmp_path_factory, points):
    """The run ends with its queries, so its last allocations take in all those of one."""
    machine = Machine(library, tmp_path_factory.mktemp("plan"))
    events = json_lines([payload(1, "CREATE", FIRST, {"Name": "One"})])
    sfmirror.run("apply", "-", stdin=events)
    sfmirror.run("apply", "-", stdin=events, env=machine.failing(NO_MEMORY))
    calls = machine.calls
    for point in range(calls - 30 * points, calls):
        wait_until(target.is_free)
        run = sfmirror.run("apply", "-", stdin=events, env=machine.failing(NO_MEMORY, point), expect=None)
        assert_ended_clearly(run, NO_MEMORY)


@on_sqlite
@pytest.mark.parametrize("fault", ALL_FAULTS)
def test_a_transaction_that_spills(sfmirror, target, sweep, fault):
    numbers = itertools.count(1)
    sfmirror.run("apply", "-", stdin=json_lines(payload(0, "CREATE", one, {"Name": "0"}) for one in (FIRST, SECOND)))

    def names():
        return {name for name, in target.query("SELECT name FROM account")}

    def attempt(environment):
        number = next(numbers)
        events = json_lines(payload(number, "UPDATE", FIRST if part < 90 else SECOND,
                                    {"Name": str(number), "Description": "x" * 100_000}, sequenceNumber=part)
                            for part in range(1, 91))
        run = sfmirror.run("apply", "-", stdin=events, env=environment, expect=None)
        assert_ended_clearly(run, fault)
        assert len(names()) == 1, "the transaction is torn"
        if run.returncode != 0:
            sfmirror.run("apply", "-", stdin=events)
        assert names() == {str(number)}
    sweep(fault, attempt)


@on_sqlite
@pytest.mark.parametrize("fault", ALL_FAULTS)
def test_publishing(sfmirror, target, tmp_path, sweep, fault):
    numbers = itertools.count(1)
    sfmirror.settings["lake"] = str(tmp_path / "lake")

    def attempt(environment):
        number = next(numbers)
        sfmirror.run("apply", "-", stdin=json_lines([payload(number, "CREATE", FIRST, {"Name": str(number)})]))
        run = sfmirror.run("publish", env=environment, expect=None)
        assert_ended_clearly(run, fault)
        if run.returncode != 0:
            sfmirror.run("publish")
        sfmirror.run("publish", "--verify")
    sweep(fault, attempt)


def test_a_failed_allocation_in_tls_is_not_blamed_on_the_org(sfmirror, make_org, sweep):
    sfmirror.settings.update(make_org().settings())

    def attempt(environment):
        run = sfmirror.run("enable", "Account", env=environment, expect=None)
        # The second is all that libcurl says when the C library cannot open the file.
        causes = "(?i)out of memory|cannot allocate memory|error setting certificate file"
        assert run.returncode == 0 or re.search(causes, run.stderr), run.report()
    sweep(NO_MEMORY, attempt, at_least=30)


@pytest.mark.parametrize("command", ["verify", "catalog"])
def test_a_command_that_reads_gives_the_same_answer_or_none(sfmirror, org, target, sweep, command):
    org.fill("Account", 3, lambda n: {"Name": f"Account {n}", "Phone": str(n)})
    sfmirror.settings.update(objects="Account", history="Account", hash="Account.Phone", hash_key="k" * 32)
    sfmirror.run("backfill")
    answer = sfmirror.run(command).stdout

    def attempt(environment):
        run = sfmirror.run(command, env=environment, expect=None)
        assert_ended_clearly(run, NO_MEMORY)
        blames_mirror_or_settings = run.returncode in (1, 2) and "Cannot allocate memory" not in run.stderr
        assert not blames_mirror_or_settings, run.report()
        assert run.returncode != 0 or run.stdout == answer, run.report()
    sweep(NO_MEMORY, attempt)


@pytest.mark.parametrize("fault", DISK_FAULTS)
def test_renewing_a_login_that_rotates(sfmirror, org, sweep, fault):
    """Only a disk that keeps refusing the room it had reserved can lose the new token, and the run then says so."""
    org.browser.rotates = True
    use_stored_login(sfmirror, org)

    def attempt(environment):
        org.oauth.revoke()
        run = sfmirror.run("enable", "Account", env=environment, expect=None)
        assert_ended_clearly(run, fault)
        if sfmirror.run("enable", "Account", expect=None).returncode != 0:
            assert fault == FULL_DISK and "sfmirror login" in run.stderr, run.report()
            use_stored_login(sfmirror, org)
    sweep(fault, attempt)
    assert_no_secret_shown(sfmirror, org)

"""Long texts that arrive as diffs."""

import pytest

from harness.following import REPAIR, following, no_reads, on_sqlite, on_two_pairs

LINES = [f"Line {number} of a long text, with a ü and a 🙂" for number in range(60)]
EDITS = {
    "one line": lambda lines: [*lines[:30], "Changed", *lines[31:]],
    "several hunks": lambda lines: ["New first", *lines[1:20], *lines[22:40], "Two", "for one", *lines[41:]],
    "an insertion at the start": lambda lines: ["Inserted", *lines],
    "an insertion in the middle": lambda lines: [*lines[:10], "Inserted", "", *lines[10:]],
    "an insertion at the end": lambda lines: [*lines, "Appended"],
    "a deletion at the start": lambda lines: lines[2:],
    "a deletion at the end": lambda lines: lines[:-2],
    "lines that look like a diff": lambda lines: [*lines[:5], "-- ", "++ a", "@@ -1,1 +1,1 @@", "\\ No", *lines[6:]]}


def update_by_diff(org, record_id, text):
    org.update(record_id, Description=text)
    assert org.bus.events[-1].diffs, "the org sent the whole value"


@on_two_pairs
@pytest.mark.parametrize("gnu_numbering", [True, False])
def test_diffs_that_fit_cost_no_api_call(sfmirror, org, target, transport, gnu_numbering):
    org.gnu_diff_numbering = gnu_numbering
    cases = [(ending, edit) for ending in ("\n", "\r\n") for edit in EDITS.values()]
    accounts = org.fill("Account", len(cases), lambda n: {"Description": cases[n][0].join(LINES)})
    with following(sfmirror, org, target) as follow, no_reads(org):
        for account, (ending, edit) in zip(accounts, cases):
            update_by_diff(org, account, ending.join(edit(LINES)))
        follow.catch_up()


@on_sqlite
def test_diffs_build_on_each_other_within_one_commit(sfmirror, org, target, transport):
    with following(sfmirror, org, target) as follow, no_reads(org):
        with org.lock:
            lines = LINES
            account = org.create("Account", Description="\r\n".join(lines))
            for edit in EDITS.values():
                lines = edit(lines)
                update_by_diff(org, account, "\r\n".join(lines))
        follow.catch_up()


@on_two_pairs
@pytest.mark.parametrize("stored", [
    pytest.param("\n".join(["Differs where no hunk looks", *LINES[1:]]), id="only-the-hash-tells"),
    pytest.param(None, id="no-text")])
def test_a_diff_that_does_not_fit_is_never_stored(sfmirror, org, target, transport, stored):
    account, = org.fill("Account", 1, lambda n: {"Description": stored})
    with following(sfmirror, org, target) as follow:
        with org.transaction(silent=True) as unheard:
            unheard.update(account, Description="\n".join(LINES))
        repair = org.faults.hold(REPAIR)
        update_by_diff(org, account, "\n".join(EDITS["one line"](LINES)))
        repair.wait()
        follow.wait_until(follow.has_applied_every_event)
        assert target.row("account", account)["description"] == stored
        repair.release()
        follow.catch_up()

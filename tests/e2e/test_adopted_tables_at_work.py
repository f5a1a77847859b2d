"""Adopted tables keep the old tool's collations and rows, which every later command must cope with."""

import pytest

from harness.following import on_postgres
from harness.streaming import owes_nothing

GONE = "001000000000zzzAAA"


@on_postgres
@pytest.mark.parametrize("collation", ["ucs_basic", "und-x-icu"])
def test_ids_with_a_collation_of_their_own(sfmirror, org, target, tmp_path, collation):
    sfmirror.settings.update(shape="heroku", objects="Account", history="Account", deletes="soft",
                             soft_delete_keep="1h", lake=str(tmp_path / "lake"), lake_file_rows=10)
    ids = org.fill("Account", 40, lambda n: {"Name": "Current"})
    target.prepare()
    target.execute(f'CREATE TABLE account (id serial PRIMARY KEY, sfid varchar(18) COLLATE "{collation}",'
                   f' parentid varchar(18) COLLATE "{collation}", name varchar(255));'
                   "CREATE VIEW public.customers AS SELECT * FROM account")
    for record_id in (*ids[:30], GONE):
        target.execute("INSERT INTO account (sfid, name) VALUES (?, 'Outdated')", record_id)
    sfmirror.run("backfill", "--adopt")
    assert target.query("SELECT DISTINCT _version, _change, name FROM account__versions WHERE NOT isdeleted") == [
        (1, "load", "Current")]
    sfmirror.run("publish")

    org.drift(ids[1], ParentId=ids[0])
    sfmirror.run("backfill", "--full")
    sfmirror.run("erase", ids[2])
    with sfmirror.start("follow", refresh_every="200ms") as follow:
        follow.wait_until(lambda: org.live_subscriptions)
        org.update(ids[3], Name="Changed")
        follow.wait_until(lambda: target.value("SELECT name FROM account WHERE sfid = ?", ids[3]) == "Changed"
                          and owes_nothing(target))
    sfmirror.run("verify")
    sfmirror.run("publish")
    sfmirror.run("publish", "--verify")

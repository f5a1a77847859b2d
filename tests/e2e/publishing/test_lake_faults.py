"""Kills, races, lost replies and refusals lose nothing and overwrite nothing."""

import random
import threading
import time

import pytest

from harness.publishing import on
from lake.places import S3Lake
from lake.s3 import SECRET, Gateway, lose_reply, refuse
from org import certificates

COMMIT = r"PUT .*/_delta_log/\d+\.json"


def kill_at_random(publisher, kills, vectors):
    """Two publishers run at once, and each is killed within the time that one needs."""
    publisher.sfmirror.settings.update(lake_file_rows=40, lake_deletion_vectors=vectors)
    ids, chance = publisher.load(200), random.Random(kills)
    publisher.run()
    began = time.monotonic()
    publisher.run("--full")
    needed = time.monotonic() - began
    while kills > 0:
        pair = []
        for _ in range(2):
            publisher.change(chance.sample(ids, 8), name=f"Kill {kills}")
            pair.append(publisher.start("--every", "1ms", lake_keep="0" if chance.random() < 0.05 else None))
        for process in pair:
            time.sleep(chance.uniform(0, needed))
            assert process.running, process.stderr
            process.kill()
            kills -= 1
        assert len({row["id"] for row in publisher.read(sql="SELECT id FROM t")["rows"]}) == 200
    publisher.publish()
    assert publisher.lake.versions("account")[-1] > 1
    publisher.run("--verify")
    publisher.publish(lake_keep="0")


@on("sqlite-folder")
def test_a_few_kills(publisher):
    kill_at_random(publisher, 16, "true")


@pytest.mark.slow
@pytest.mark.parametrize("target, lake, vectors", [("postgres", "folder", "true"), ("sqlite", "s3", "false")],
                         indirect=["target", "lake"])
def test_two_hundred_kills(publisher, vectors):
    kill_at_random(publisher, 200, vectors)


@on("sqlite-s3")
def test_lost_replies_and_a_busy_store_commit_once(publisher, gateway, lake):
    publisher.load(5)
    rules = [gateway.on(COMMIT, lose_reply), gateway.on("PUT .*parquet", lose_reply),
             gateway.on("GET .*list-type", refuse(503, "SlowDown")),
             gateway.on("PUT .*manifest", refuse(409, "ConditionalRequestConflict"))]
    assert publisher.publish()["account"]["bytes_written"] > 0
    assert not any(rule["left"] for rule in rules)
    assert lake.versions("account") == [0] and len(lake.data_files("account")) == 1


@on("postgres-s3")
@pytest.mark.parametrize("winner_cleans_up", [False, True])
def test_the_loser_of_a_race_does_not_roll_the_lake_back(publisher, gateway, lake, s3, winner_cleans_up):
    ids = publisher.load(5)
    publisher.publish()
    arrived, released = threading.Event(), threading.Event()

    def hold(headers, forward):
        arrived.set()
        released.wait(60)
        return forward()

    gateway.on(COMMIT, hold)
    publisher.change(ids[:1], name="Older")
    loser = publisher.start()
    loser.wait_until(arrived.is_set)
    for name in ("Newer", "Newest"):
        publisher.change(ids[:1], name=name)
        publisher.publish(lake_keep="0" if winner_cleans_up else None)
    publisher.change(ids[1:2], name="After the winner")
    released.set()
    assert "starting again" in loser.wait(0).stderr
    publisher.assert_equal()
    if not winner_cleans_up:
        publisher.assert_every_version_readable()
        assert len(lake.data_files("account")) == 4


@on("postgres-s3")
def test_all_tables_come_from_one_snapshot_and_the_writer_is_not_held(publisher, gateway, org, target):
    publisher.sfmirror.settings["objects"] = "Account,Case"
    case = org.create("Case", Subject="Before")
    publisher.load(2)

    def change_the_next_table(headers, forward):
        publisher.change([case], '"case"', subject="After")
        return forward()

    def alter_the_last_table(headers, forward):
        target.execute("SET lock_timeout = '5s'; ALTER TABLE account ADD COLUMN mine text")
        return forward()

    gateway.on("PUT .*/account/part", change_the_next_table)
    rule = gateway.on("PUT .*/case/part", alter_the_last_table)
    publisher.run()
    assert "mine" in target.columns("account")
    assert rule["left"] == 0 and [row["subject"] for row in publisher.read("case")["rows"]] == ["Before"]


@on("sqlite-s3")
def test_a_refused_key_and_a_missing_bucket(publisher, lake):
    publisher.load(1)
    refused = publisher.run("--every", "1s", expect=5, env={**lake.env, "AWS_SECRET_ACCESS_KEY": "wrong-secret"}).stderr
    assert "SignatureDoesNotMatch" in refused and "AWS_SECRET_ACCESS_KEY" in refused and "wrong-secret" not in refused
    missing = publisher.run(expect=5, lake="s3://no-such-bucket/lake").stderr
    assert "NoSuchBucket" in missing and "create the bucket" in missing and SECRET not in missing
    assert not lake.paths()


@on("sqlite-s3")
def test_certificates_are_verified_and_a_prefix_may_need_escapes(publisher, s3, cleanup):
    publisher.load(1)
    secure = cleanup.enter_context(Gateway(s3, certificates.server_identity("trusted").context))
    odd = S3Lake(s3, s3.new_prefix() + " a+b=ü")
    options = {"env": s3.environment(secure.url), "lake": odd.url}
    assert "cannot verify the certificate" in publisher.run(expect=5, ca_file=None, **options).stderr
    publisher.run(**options)
    publisher.run("--verify", **options)
    assert odd.versions("account") == [0]


@on("sqlite-s3")
def test_listings_of_several_pages(publisher, lake):
    publisher.load(1)
    publisher.publish()
    orphan = "account/part-00000000-0000-8000-8000-000000000000.zstd.parquet"
    for path in [*(f"account/a{number}" for number in range(1001)), orphan]:
        lake.write(path, b"x")
    publisher.run()
    assert lake.s3.request("GET", "/" + lake.url.split("/", 3)[3] + "/" + orphan)[0] == 404


@on("postgres-folder")
def test_a_full_disk(publisher, lake):
    ids = publisher.load(300)
    publisher.publish()
    before = lake.contents()
    publisher.change(ids[:1], name="Changed")
    assert "disk is full" in publisher.run(expect=5, wrapper=["prlimit", "--fsize=2000"]).stderr
    assert lake.contents() == before
    publisher.publish()


@on("sqlite-folder", "sqlite-s3")
def test_someone_elses_table_is_left_alone_and_the_others_are_published(publisher, lake, delta_rs):
    publisher.sfmirror.settings["objects"] = "Account,Case,Contact"
    publisher.load(2)
    delta_rs.call("create", lake, "account")
    lake.write("case/data.parquet", b"theirs")
    before = lake.contents()
    for flags in ([], ["--full"]):
        errors = publisher.run(*flags, expect=5).stderr
        assert "account is someone else's table" in errors and "case holds someone else's files" in errors
    assert {path: content for path, content in lake.contents().items() if not path.startswith("contact/")} == before
    publisher.assert_equal("contact")


@on("sqlite-folder")
def test_a_foreign_commit_stops_the_table_unless_it_changed_nothing(publisher, lake, delta_rs):
    ids = publisher.load(3)
    publisher.publish()
    lake.write(f"account/_delta_log/{1:020}.json", b'{"commitInfo":{"timestamp":1,"operation":"VACUUM START"}}\n')
    publisher.change(ids[:1], name="Changed")
    assert publisher.publish()["account"]["version"] == 2
    delta_rs.call("delete", lake, "account", predicate=f"id = '{ids[1]}'")
    assert "did not commit version 3" in publisher.run(expect=5).stderr
    publisher.run("--verify", expect=1)


@on("sqlite-folder")
def test_another_mirror_takes_over_only_with_full(publisher, make_target):
    publisher.load(2)
    publisher.publish()
    publisher.target = make_target("sqlite")
    publisher.sfmirror.settings["target"] = publisher.target.url
    publisher.load(1)
    assert "another mirror" in publisher.run(expect=5).stderr
    assert publisher.publish("--full")["account"]["rows"] == 3


@on("sqlite-folder")
def test_verify_finds_damage_and_writes_nothing(publisher, lake):
    publisher.load(3)
    assert "not in the lake" in publisher.run("--verify", expect=1).stdout
    assert not lake.paths()
    publisher.publish()
    data, = lake.data_files("account")
    lake.write(data, lake.read(data).replace(b"PAR1", b"PAR2"))
    before = lake.contents()
    assert "1 file is missing or damaged" in publisher.run("--verify", expect=1).stdout
    assert lake.contents() == before
    publisher.publish("--full")
    publisher.run("--verify")

    manifest = [path for path in lake.paths() if "manifest" in path][-1]
    lake.write(manifest, lake.read(manifest).replace(b'"rows":3', b'"rows":4'))
    assert "does not match its checksum" in publisher.run(expect=5).stderr


@on("sqlite-folder")
@pytest.mark.parametrize("column", ["annualrevenue", "createddate"])
def test_a_value_of_the_wrong_type_is_named_but_not_shown(publisher, lake, column):
    ids = publisher.load(2)
    publisher.change(ids[1:], **{column: "confidential"})
    errors = publisher.run(expect=5).stderr
    assert ids[1] in errors and column in errors and "confidential" not in errors
    assert not lake.paths()

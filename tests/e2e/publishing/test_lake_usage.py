"""The command line of `publish`, and what `check`, `status` and the metrics say of the lake."""

import pytest

from harness.publishing import on

KEYS = {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_ENDPOINT_URL": "http://127.0.0.1:9"}


@pytest.mark.parametrize("arguments, env, message", [
    ([], {}, "needs the lake setting"),
    (["--lake", "gs://bucket"], {}, "cannot start with gs://"),
    (["--lake", "s3://bucket/../up"], KEYS, "s3://BUCKET/PREFIX"),
    (["--lake", "s3://key:secret@bucket"], KEYS, "s3://BUCKET/PREFIX"),
    (["--lake", "s3://bucket"], {**KEYS, "AWS_SECRET_ACCESS_KEY": ""}, "needs AWS_ACCESS_KEY_ID"),
    (["--lake", "s3://bucket"], {**KEYS, "AWS_SESSION_TOKEN": "a\r\nb"}, "AWS_SESSION_TOKEN must be visible ASCII"),
    (["--lake", "s3://bucket"], {**KEYS, "AWS_ENDPOINT_URL": "http://store.invalid"}, "only for a loopback address"),
    (["--lake", "lake", "--verify", "--full"], {}, "--verify and --print-sql"),
    (["--lake", "lake", "--lake-file-rows", "1"], {}, "from 10 to 1000000")])
def test_bad_usage(sfmirror, arguments, env, message):
    """There is no mirror either, so that nothing would be dialled even if the refusal were missing."""
    assert message in sfmirror.run("publish", *arguments, env=env, expect=2).stderr


@on("sqlite-folder")
def test_named_objects_and_a_missing_mirror(publisher, lake):
    assert "no mirror" in publisher.run(expect=5).stderr
    publisher.sfmirror.settings["objects"] = "Account,Case"
    publisher.load(1)
    assert "Lead is not in the mirror" in publisher.run("Lead", expect=2).stderr
    assert list(publisher.publish("case", url=None, client_secret=None)) == ["case"]
    assert not lake.versions("account")


@on("sqlite-folder")
def test_print_sql_quotes_for_each_engine_and_needs_no_key(publisher):
    publisher.load(1)
    for engine, expected in {
            "trino": "table_name => 'account', table_location => 's3://bucket/o''s/account');",
            "databricks": r"`salesforce`.`account` USING DELTA LOCATION 's3://bucket/o\'s/account';",
            "snowflake": '''"SALESFORCE"."ACCOUNT" CATALOG''',
            "duckdb": '''"salesforce"."account" AS SELECT * FROM delta_scan('s3://bucket/o''s/account');'''}.items():
        assert expected in publisher.run("--print-sql", engine, lake="s3://bucket/o's/", env={}).stdout
    publisher.run("--print-sql", "snowflake", expect=2)

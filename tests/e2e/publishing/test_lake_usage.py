"""The command line of `publish`, and what `check`, `status` and the metrics say of the lake."""

import pytest

from harness.publishing import on
from harness.watching import Monitor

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


@on("sqlite-s3")
def test_check_finds_a_store_that_ignores_the_condition(publisher, gateway, lake):
    def lake_check(expect):
        checks = publisher.sfmirror.run("check", "--json", env=lake.env, expect=expect).json()["checks"]
        return next(check["message"] for check in checks if check["check"] == "lake")

    def drop_condition(headers, forward):
        """The header is signed, so the gateway cannot pass the request on without it."""
        return 200, b""

    assert "never overwrites" in lake_check(0)
    gateway.on("PUT ", drop_condition, times=2)
    assert "ignores If-None-Match" in lake_check(1)
    assert not lake.paths()


@on("sqlite-folder", "postgres-folder")
def test_status_and_the_metrics_show_the_lag_and_a_failure(publisher, lake, target):
    sfmirror, monitor = publisher.sfmirror, Monitor()
    ids = publisher.load(1)
    assert sfmirror.run("status", "--json").json()["lakes"] == []
    publisher.publish()
    assert lake.url in sfmirror.run("status").stdout

    target.execute("UPDATE _sfmirror_lake SET snapshot_at = '2020-01-01T00:00:00.000Z'")
    publisher.change(ids, name="Changed")
    lake.write(f"account/_delta_log/{1:020}.json", b"{}")
    publisher.run(expect=5)
    status = sfmirror.run("status", "--json").json()
    shown, = status["lakes"]
    assert shown["lake"] == lake.url and shown["lag_seconds"] > 1e8 and "someone else" in shown["last_error"]
    assert "lake_failed" in [warning["code"] for warning in status["warnings"]]
    with sfmirror.start("follow", metrics=monitor.port) as follow:
        follow.wait_until(lambda: "\nsfmirror_lake_lag" in monitor.get("/metrics")[1])
        assert monitor[f'lake_lag_seconds{{lake="{lake.url}"}}'] > 1e8


@on("postgres-folder")
def test_a_role_that_may_only_read_can_publish_and_see_the_lake(publisher, target):
    publisher.load(1)
    publisher.publish()
    role = f"reader_{target.database}"
    target.as_superuser(f"CREATE ROLE {role} LOGIN; GRANT CONNECT ON DATABASE {target.database} TO {role};"
                        f" GRANT USAGE ON SCHEMA salesforce TO {role};"
                        f" GRANT SELECT ON ALL TABLES IN SCHEMA salesforce TO {role};"
                        f" REVOKE SELECT ON salesforce._sfmirror_lake FROM {role}")
    url = target.url.replace(f"//{target.role}@", f"//{role}@")
    assert publisher.publish("--full", target=url)["account"]["version"] == 1
    assert len(publisher.sfmirror.run("status", "--json", target=url).json()["lakes"]) == 1

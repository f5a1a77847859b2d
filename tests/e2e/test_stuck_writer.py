"""A writer that the target keeps from writing: what `status` says, and how soon it goes on."""

import os
import struct

from harness import wait_for_mirror
from harness.following import findings, following, on_postgres, on_sqlite
from harness.mishaps import no_room
from org.network import Relay

LONG_AGO = "UPDATE _sfmirror_checkpoint SET heartbeat_at = '2020-01-01T00:00:00.000Z'"


def everything_found(sfmirror, **settings):
    report = sfmirror.run("status", "--json", expect=None, **settings).json()
    return {finding["code"]: finding["message"] for finding in report["problems"] + report["warnings"]}


def as_monitor(target):
    """Settings for a role with the manual's grants, less those that are not needed here."""
    if target.kind == "sqlite":
        return {}
    role = f"{target.role}_monitor"
    target.as_superuser(f"CREATE ROLE {role} LOGIN")
    tables = ("migration", "writer", "checkpoint", "object", "column", "schema_change", "read", "repair", "request")
    target.execute(f"GRANT USAGE ON SCHEMA {target.schema} TO {role};"
                   f" GRANT SELECT ON {', '.join('_sfmirror_' + table for table in tables)} TO {role};"
                   f" GRANT SELECT (object, id, reason, rejected_at, resolved_at) ON _sfmirror_rejected TO {role}")
    return {"target": target.url.replace(f"//{target.role}@", f"//{role}@")}


def test_status_names_what_blocks_the_writer(sfmirror, org, target):
    with following(sfmirror, org, target) as follow:
        monitor = as_monitor(target)
        assert "writer_blocked" not in everything_found(sfmirror, **monitor)
        with target.locked():
            org.create("Account", Name="Waits")
            message = follow.wait_until(lambda: everything_found(sfmirror, **monitor).get("writer_blocked"))
        assert (f"pid {os.getpid()}," if target.kind == "sqlite" else f"role {target.role}") in message
        follow.catch_up()
        assert "writer_blocked" not in everything_found(sfmirror, **monitor)


@on_postgres
def test_a_read_only_database_is_named_and_probed_at_no_cost_to_the_org(sfmirror, org, target):
    with following(sfmirror, org, target) as follow:
        with target.connect() as writable:
            target.as_superuser(f"ALTER DATABASE {target.database} SET default_transaction_read_only = on")
            writable.cursor().execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                                      " WHERE datname = current_database() AND application_name = 'sfmirror'")
            org.create("Account", Name="Waits")
            follow.process.wait_for_log("will try again.*read-only")
            calls = org.rest.calls
            writable.cursor().execute(LONG_AGO)
            writable.commit()
        assert "unable to write" in findings(sfmirror, "problems")["cannot_write"]["message"]
        follow.wait_until(lambda: follow.process.stderr.count("read-only") >= 2)
        assert org.rest.calls == calls
        target.cluster.execute(f"ALTER DATABASE {target.database} RESET default_transaction_read_only")
        follow.catch_up()


@on_sqlite
def test_a_writer_with_no_room_is_not_taken_for_gone(sfmirror, org, target):
    with following(sfmirror, org, target) as follow:
        with no_room(target, follow.process):
            org.create("Account", Name="Too large for now", Description="x" * 30000)
            follow.process.wait_for_log("will try again.*space")

            def message():
                target.execute(LONG_AGO)
                return everything_found(sfmirror).get("writer_silent")
            assert "unable to write" in follow.wait_until(message)
        follow.catch_up()


class FailingOver(Relay):
    """A server that takes only TLS, and while `failing` drops each handshake. Otherwise it declines TLS and relays."""

    failing = False

    def serve(self, connection):
        if not self.failing:
            return super().serve(connection)
        if connection.recv(4096) == struct.pack("!ii", 8, 80877103):
            connection.sendall(b"S")
            connection.recv(4096)
        else:
            refusal = b"SFATAL\0C28000\0Mno pg_hba.conf entry for host, no encryption\0\0"
            connection.sendall(b"E" + struct.pack("!i", len(refusal) + 4) + refusal)


@on_postgres
def test_a_dropped_tls_handshake_is_an_outage(sfmirror, org, target):
    with FailingOver(target.cluster.port) as relay:
        sfmirror.settings["target"] = target.url_at(relay.port).replace("=disable", "=prefer&gssencmode=disable")
        with following(sfmirror, org, target) as follow:
            relay.failing = True
            relay.cut()
            org.create("Account", Name="During the failover")
            follow.process.wait_for_log("will try again.*cannot connect")
            relay.failing = False
            wait_for_mirror(target, org, process=follow.process)

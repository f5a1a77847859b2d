"""Things that happen to a target: backups and restores, a full disk, and rules of the user's that refuse rows."""

import resource
import sqlite3
import subprocess
from contextlib import closing, contextmanager

from .postgres import program
from .targets import quoted


def everything(target):
    """Every table's columns and rows, the bookkeeping included."""
    return {table: (target.columns(table), sorted(map(repr, target.query(f"SELECT * FROM {quoted(table)}"))))
            for table in target.tables()}


@contextmanager
def nothing_written(target):
    __tracebackhide__ = True
    before = everything(target)
    yield
    assert everything(target) == before


class Backup:
    """A copy made with the database's own tools, as the manual says."""

    def __init__(self, target):
        self._target = target
        if target.kind == "sqlite":
            self._copy = sqlite3.connect(":memory:")
            with closing(target.connect()) as mirror:
                mirror.backup(self._copy)
        else:
            self._copy = subprocess.check_output(
                [program("pg_dump"), "--format=custom", f"--schema={target.schema}", target.url])

    def restore(self):
        if self._target.kind == "sqlite":
            with closing(self._target.connect()) as mirror:
                self._copy.backup(mirror)
        else:
            subprocess.run([program("pg_restore"), "--clean", "--single-transaction", f"--dbname={self._target.url}"],
                           input=self._copy, check=True)


@contextmanager
def unreachable(relay):
    relay.refusing = True
    relay.cut()
    yield
    relay.refusing = False


@contextmanager
def _failing_writes(target, condition, raised):
    """A trigger on Account. `raised` is what follows PostgreSQL's RAISE."""
    if target.kind == "sqlite":
        for action in ("INSERT", "UPDATE"):
            target.execute(f"CREATE TRIGGER guard_{action} BEFORE {action} ON account WHEN {condition}"
                           " BEGIN SELECT RAISE(ABORT, 'not this one'); END")
        yield
        for action in ("INSERT", "UPDATE"):
            target.execute(f"DROP TRIGGER guard_{action}")
    else:
        target.execute(f"CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE {raised}; END $$;"
                       " CREATE TRIGGER guard BEFORE INSERT OR UPDATE ON account FOR EACH ROW"
                       f" WHEN ({condition}) EXECUTE FUNCTION guard()")
        yield
        target.execute("DROP FUNCTION guard CASCADE")


def refusing_accounts_named(target, name):
    """PostgreSQL's message quotes the whole row, as a careless trigger's would."""
    return _failing_writes(target, f"NEW.name = '{name}'", "'not this one: %', NEW")


@contextmanager
def no_room(target, writer):
    """Writes fail as on a full disk, with no need to mount one. SQLite's writer keeps room for its log."""
    if target.kind == "postgres":
        with _failing_writes(target, "true", "disk_full"):
            yield
        return
    before = resource.prlimit(writer.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, (len(writer.stderr) + 32768, before[1]))
    yield
    resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, before)

"""The two kinds of mirror, behind one set of query helpers. Each call uses a connection of its own."""

import sqlite3
from contextlib import closing, contextmanager
from urllib.parse import quote

from .shapes import SHAPES, Translation


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Target:
    """SQL takes `?` for its parameters, and names the mirror's tables without a schema."""

    kind = None
    url = None
    shape = SHAPES[0]  # with another, names and values are translated: see shapes.py

    def connect(self):
        """A DB-API connection in autocommit mode, which the caller closes."""
        raise NotImplementedError

    def _execute(self, cursor, sql, parameters):
        raise NotImplementedError

    def _tables(self):
        raise NotImplementedError

    def _columns(self, table):
        raise NotImplementedError

    def _translation(self):
        if self.shape == SHAPES[0] or "_sfmirror_column" not in self._tables():
            return None
        return Translation(self.shape, self._query_as_is(
            "SELECT object, table_name FROM _sfmirror_object UNION SELECT field, column_name FROM _sfmirror_column"))

    def _run(self, sql, parameters):
        translation = self._translation()
        if not translation:
            return self._run_as_is(sql, parameters)
        names, rows = self._run_as_is(translation.sql(sql), parameters)
        kept = [n for n, name in enumerate(names) if "_sfmirror_" in sql or not translation.is_companion(name)]
        return ([translation.default_name(names[n]) for n in kept],
                [tuple(translation.value(row[n]) for n in kept) for row in rows])

    def _query_as_is(self, sql, *parameters):
        return self._run_as_is(sql, parameters)[1]

    def tables(self):
        translation = self._translation()
        return sorted(map(translation.default_name, self._tables())) if translation else self._tables()

    def columns(self, table):
        """Declared types by column name."""
        translation = self._translation()
        if not translation:
            return self._columns(table)
        return {translation.default_name(name): translation.column_type(declared)
                for name, declared in self._columns(translation.stored_name(table)).items()
                if not translation.is_companion(name)}

    def _run_as_is(self, sql, parameters):
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            self._execute(cursor, sql, parameters)
            if not cursor.description:
                return [], []
            return [column[0] for column in cursor.description], cursor.fetchall()

    def query(self, sql, *parameters):
        """Rows as tuples."""
        return self._run(sql, parameters)[1]

    def execute(self, sql, *parameters):
        self._run(sql, parameters)

    def dicts(self, sql, *parameters):
        names, rows = self._run(sql, parameters)
        return [dict(zip(names, row)) for row in rows]

    def value(self, sql, *parameters):
        """The first column of the first row, or None."""
        rows = self.query(sql, *parameters)
        return rows[0][0] if rows else None

    def rows(self, table):
        """A mirrored table's rows, by id."""
        return {row["id"]: row for row in self.dicts(f"SELECT * FROM {quoted(table)}")}

    def row(self, table, record_id):
        rows = self.dicts(f"SELECT * FROM {quoted(table)} WHERE id = ?", record_id)
        return rows[0] if rows else None

    def count(self, table):
        return self.value(f"SELECT count(*) FROM {quoted(table)}")

    def checkpoint(self, file=False):
        """The org's checkpoint, or with `file` that of `apply`; empty if there is none yet."""
        rows = self.dicts(f"SELECT * FROM _sfmirror_checkpoint WHERE transport {'=' if file else '<>'} 'file'")
        return rows[0] if rows else {}

    def is_free(self):
        """Whether the database has noticed that a killed writer is gone."""
        return True

    def object_state(self, object_name):
        return self.value("SELECT state FROM _sfmirror_object WHERE object = ?", object_name)

    @contextmanager
    def _in_transaction(self, *statements):
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            translation = self._translation()
            for statement in statements:
                cursor.execute(translation.sql(statement) if translation else statement)
            yield cursor


class SqliteTarget(Target):
    kind = "sqlite"

    def __init__(self, path):
        self.path = path
        self.url = str(path)

    def connect(self, create=False):
        return sqlite3.connect(f"file:{quote(self.url)}?mode={'rwc' if create else 'rw'}", uri=True, timeout=10,
                               isolation_level=None)

    def _execute(self, cursor, sql, parameters):
        cursor.execute(sql, parameters)

    def prepare(self):
        """Makes the place where the mirror's tables will be, so that a test can put something there first."""
        self.connect(create=True).close()

    def _tables(self):
        if not self.path.exists():
            return []
        return sorted(name for name, in self._query_as_is("SELECT name FROM sqlite_master WHERE type = 'table'"))

    def _columns(self, table):
        return dict(self._query_as_is("SELECT name, type FROM pragma_table_info(?)", table))

    def long_reader(self, table):
        return self._in_transaction("BEGIN", f"SELECT count(*) FROM {quoted(table)}")

    def locked(self):
        """Keeps every writer out for the length of a `with` block."""
        return self._in_transaction("BEGIN IMMEDIATE")


class PostgresTarget(Target):
    kind = "postgres"

    def __init__(self, cluster):
        self.cluster = cluster
        self.database = self.role = cluster.create_database()
        self.schema = "salesforce"
        self.url = self.url_at(cluster.port)

    def url_at(self, port):
        """The URL through a relay or a pooler. It turns TLS off, so that a relay can see a COMMIT."""
        return f"postgresql://{self.role}@127.0.0.1:{port}/{self.database}?sslmode=disable"

    def connect(self):
        return self.cluster.connect(self.database, self.role, options=f"-c search_path={quoted(self.schema)}")

    def _execute(self, cursor, sql, parameters):
        cursor.execute(sql.replace("%", "%%").replace("?", "%s") if parameters else sql, parameters or None)

    def is_free(self):
        return not self.value("SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database"
                              " WHERE locktype = 'advisory' AND d.datname = current_database()")

    def as_superuser(self, sql):
        return self.cluster.execute(sql, self.database)

    def prepare(self):
        self.execute(f"CREATE SCHEMA IF NOT EXISTS {quoted(self.schema)}")

    def _tables(self):
        found = self._query_as_is("SELECT tablename FROM pg_tables WHERE schemaname = ?", self.schema)
        return sorted(name for name, in found)

    def _columns(self, table):
        return dict(self._query_as_is(
            "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
            " WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum", quoted(table)))

    def long_reader(self, table):
        return self._in_transaction("BEGIN ISOLATION LEVEL REPEATABLE READ", f"SELECT count(*) FROM {quoted(table)}")

    def locked(self):
        return self._in_transaction("BEGIN", "LOCK TABLE _sfmirror_checkpoint IN EXCLUSIVE MODE")

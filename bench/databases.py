"""The two targets. Each holds a mirror and a baseline's table side by side, with the same durability."""

import abc
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from harness.postgres import Cluster, program  # type: ignore[import]

from .dataset import COLUMNS, SQL_NAMES, Dataset
from .process import BenchError, Process, run

BASELINE = "baseline"

# Autovacuum and checkpoints would strike one side of a comparison at random, so neither runs during a measurement.
POSTGRES_SETTINGS = {"fsync": "on", "synchronous_commit": "on", "full_page_writes": "on", "shared_buffers": "1GB",
                     "autovacuum": "off", "max_wal_size": "16GB", "checkpoint_timeout": "1h"}
# What initdb gives, where the tests' cluster differs from it.
STOCK_POSTGRES_SETTINGS = {"fsync": "on", "full_page_writes": "on", "shared_buffers": "128MB"}


class Database(abc.ABC):
    name: str
    version: str
    mirror: str    # as sfmirror's target
    baseline: str  # likewise, where the baseline's table is
    is_saved = False
    _types: dict[str, str]

    @abc.abstractmethod
    def clear(self) -> None:
        """Removes the mirror and the baseline's table."""

    @abc.abstractmethod
    def save(self) -> None:
        """Keeps a copy of both, for restore() to bring back."""

    @abc.abstractmethod
    def restore(self) -> None:
        pass

    @abc.abstractmethod
    def settle(self) -> None:
        """Writes out what earlier work left in memory, so that a measurement does not pay for it."""

    @abc.abstractmethod
    def import_csv(self, dataset: Dataset) -> Process:
        """Fills the baseline's table by the database's own import."""

    @abc.abstractmethod
    def value(self, sql: str) -> Any:
        """Queries the mirror."""

    @abc.abstractmethod
    def execute(self, sql: str) -> None:
        """Changes the mirror."""

    @abc.abstractmethod
    def close(self) -> None:
        pass

    @abc.abstractmethod
    def _count_equal_rows(self, table: str) -> int:
        pass

    def _create_baseline(self) -> str:
        columns = ", ".join(f"{column.name.lower()} {self._types.get(column.type, 'text')}" for column in COLUMNS)
        return f"CREATE TABLE {BASELINE} ({columns}, PRIMARY KEY (id))"

    def events_applied(self) -> int:
        return int(self.value("SELECT events FROM _sfmirror_checkpoint"))

    def check(self, dataset: Dataset) -> None:
        """The baseline wrote the same data by other means, so the two tables must be equal, value for value."""
        rows, equal = self.value(f"SELECT count(*) FROM {dataset.table}"), self._count_equal_rows(dataset.table)
        if not rows == equal == dataset.rows:
            raise BenchError(f"{self.name}: the mirror has {rows} rows of {dataset.rows}; {equal} equal the baseline's")


class Postgres(Database):
    name = "PostgreSQL"
    _types = {"id": 'text COLLATE "C"', "reference": 'text COLLATE "C"', "boolean": "boolean", "date": "date",
              "datetime": "timestamptz", **dict.fromkeys(("int", "double", "currency", "percent"), "numeric")}

    def __init__(self, settings: dict[str, str] = POSTGRES_SETTINGS) -> None:
        self._cluster = Cluster(**settings)
        database = self._database = self._cluster.create_database()
        self.mirror = self.baseline = f"postgresql://{database}@127.0.0.1:{self._cluster.port}/{database}"
        self._connect()
        self.version = self.value("SHOW server_version").split()[0]

    def _connect(self) -> None:
        self._cursor = self._cluster.connect(self._database, options="-c search_path=salesforce,public").cursor()

    def _copy(self, source: str, destination: str) -> None:
        self._cursor.connection.close()
        self._cluster.drop_database(destination)
        self._cluster.execute(f"CREATE DATABASE {destination} TEMPLATE {source} OWNER {self._database}")
        self._connect()

    def save(self) -> None:
        self._copy(self._database, "saved")

    def restore(self) -> None:
        self._copy("saved", self._database)

    def clear(self) -> None:
        self._cursor.execute(f"DROP SCHEMA IF EXISTS salesforce CASCADE; DROP TABLE IF EXISTS {BASELINE}")

    def settle(self) -> None:
        self._cursor.execute("CHECKPOINT")
        os.sync()

    def import_csv(self, dataset: Dataset) -> Process:
        create = self._create_baseline() + " WITH (fillfactor = 70)"  # as the mirror's tables are
        copy = f"\\copy {BASELINE} FROM '{dataset.csv}' (FORMAT csv, HEADER, FORCE_NULL ({', '.join(SQL_NAMES)}))"
        return run([program("psql"), "-X", "-v", "ON_ERROR_STOP=1", "-c", create, "-c", copy, self.baseline])

    def value(self, sql: str) -> Any:
        self._cursor.execute(sql)
        return self._cursor.fetchone()[0]

    def execute(self, sql: str) -> None:
        self._cursor.execute(sql)

    def close(self) -> None:
        self._cluster.destroy()

    def _count_equal_rows(self, table: str) -> int:
        same = " AND ".join(f"m.{name} IS NOT DISTINCT FROM b.{name}" for name in SQL_NAMES)
        return int(self.value(f"SELECT count(*) FROM {table} m JOIN {BASELINE} b USING (id) WHERE {same}"))


class Sqlite(Database):
    name = "SQLite"
    version = sqlite3.sqlite_version
    _types = {"boolean": "integer", **dict.fromkeys(("int", "double", "currency", "percent"), "numeric")}

    def __init__(self, folder: Path) -> None:
        self.mirror, self.baseline = str(folder / "mirror.db"), str(folder / "baseline.db")
        self._connection: sqlite3.Connection | None = None

    def clear(self) -> None:
        self.close()
        for path in (self.mirror, self.baseline):
            for suffix in ("", "-wal", "-shm"):
                Path(path + suffix).unlink(missing_ok=True)

    def save(self) -> None:
        self.close()
        for path in (self.mirror, self.baseline):
            shutil.copy(path, path + ".saved")

    def restore(self) -> None:
        self.clear()
        for path in (self.mirror, self.baseline):
            shutil.copy(path + ".saved", path)

    def settle(self) -> None:
        os.sync()

    def import_csv(self, dataset: Dataset) -> Process:
        return run(["sqlite3", "-bail", "-init", os.devnull, self.baseline,
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -8192",
                    self._create_baseline(), f".import --csv --skip 1 '{dataset.csv}' {BASELINE}"])

    def value(self, sql: str) -> Any:
        self._connection = self._connection or sqlite3.connect(self.mirror, timeout=30)
        return self._connection.execute(sql).fetchall()[0][0]

    def execute(self, sql: str) -> None:
        with closing(sqlite3.connect(self.mirror, isolation_level=None)) as connection:
            connection.execute(sql)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _count_equal_rows(self, table: str) -> int:
        """.import keeps empty text and the words true and false, and may round a fraction the other way."""
        def same(name: str, kind: str) -> str:
            if kind == "boolean":
                return f"m.{name} = (b.{name} IN (1, 'true'))"
            near = f" OR abs(m.{name} - b.{name}) < 1e-9" if kind in self._types else ""
            return f"(m.{name} IS nullif(b.{name}, ''){near})"
        condition = " AND ".join(same(column.name, column.type) for column in COLUMNS)
        with closing(sqlite3.connect(self.mirror)) as connection:
            connection.execute("ATTACH ? AS other", [self.baseline])
            sql = f"SELECT count(*) FROM {table} m JOIN other.{BASELINE} b USING (id) WHERE {condition}"
            return int(connection.execute(sql).fetchall()[0][0])

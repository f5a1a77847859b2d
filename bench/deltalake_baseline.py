"""Run by the Python that has deltalake.

write OURS THEIRS READER MIRROR  streams the mirror's table into deltalake's writer, with the columns and types of our
                                 table, and prints the seconds that it took once Python had started
compare OURS THEIRS              fails if the two tables differ
"""

import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Iterator

import pyarrow  # type: ignore[import]
import pyarrow.csv  # type: ignore[import]
from deltalake import DeltaTable, QueryBuilder, WriterProperties, write_deltalake  # type: ignore[import]

BATCH_ROWS = 20_000


def from_postgres(psql: str, url: str, select: str, schema: Any) -> Iterator[Any]:
    """By COPY and Arrow's CSV parser, which is several times as fast as a driver's rows."""
    command = [psql, "-X", "-q", "-c", "SET search_path = salesforce", "-c", f"COPY ({select}) TO STDOUT (FORMAT csv)",
               url]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as copy:
        yield from pyarrow.csv.open_csv(
            copy.stdout, pyarrow.csv.ReadOptions(column_names=schema.names),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=schema, true_values=["t"], false_values=["f"], null_values=[""],
                                       strings_can_be_null=True))


def from_sqlite(path: str, select: str, schema: Any) -> Iterator[Any]:
    def column(values: tuple[Any, ...], wanted: Any) -> Any:
        found = pyarrow.array(values)
        return (found.cast(pyarrow.string()) if pyarrow.types.is_decimal(wanted) else found).cast(wanted)

    cursor = sqlite3.connect(path, check_same_thread=False).execute(select)
    while rows := cursor.fetchmany(BATCH_ROWS):
        yield pyarrow.record_batch(list(map(column, zip(*rows), schema.types)), schema=schema)


def write(ours: str, theirs: str, reader: str, mirror: str) -> None:
    schema = pyarrow.schema(DeltaTable(ours).schema().to_arrow())
    select = f"SELECT {', '.join(schema.names)} FROM {Path(ours).name}"
    began = time.monotonic()
    batches = from_sqlite(mirror, select, schema) if reader == "sqlite3" else from_postgres(
        reader, mirror, select, schema)
    write_deltalake(theirs, pyarrow.RecordBatchReader.from_batches(schema, batches),
                    writer_properties=WriterProperties(compression="ZSTD", compression_level=1))
    print(time.monotonic() - began)


def compare(ours: str, theirs: str) -> None:
    """By each column's count and bounds. The tests compare value for value."""
    def digest(location: str) -> Any:
        table = DeltaTable(location)
        totals = (f"{total}({field.name})" for field in table.schema().fields for total in ("count", "min", "max"))
        # Ungrouped, statistics would answer it, or with a filter delta-rs would skip files and count too few.
        sql = f"SELECT {', '.join(totals)} FROM t GROUP BY length(id)"
        return pyarrow.table(QueryBuilder().register("t", table).execute(sql).read_all()).to_pylist()[0]

    found, expected = digest(ours), digest(theirs)
    differences = [f"{total} is {found[total]}, not {value}" for total, value in expected.items()
                   if found[total] != value]
    if differences:
        sys.exit(f"the published table differs from deltalake's: {'; '.join(differences)}")


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(*sys.argv[2:])
    else:
        compare(*sys.argv[2:])

"""The rows that are loaded: 30 columns and about 450 bytes each, the same in every run."""

import enum
import gzip
import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Iterator, NamedTuple

from org.ids import BASE62, make_id, with_checksum  # type: ignore[import]

# What the org's clock says while a mirror is loaded. Rows are older, and changes newer.
LOAD_TIME = datetime(2026, 1, 1, tzinfo=timezone.utc)
PAGE_ROWS = 25_000  # what sfmirror asks for, and so what the org announces
SLOW_JOB_SECONDS = 1.2


class Column(NamedTuple):
    name: str
    type: str  # as a describe gives it
    words: int = 1


OWN_COLUMNS = [
    Column("Name", "string", 3), Column("Account__c", "reference"), Column("Status__c", "picklist"),
    Column("Channel__c", "picklist"), Column("Priority__c", "picklist"), Column("Street__c", "string", 3),
    Column("City__c", "string"), Column("Region__c", "string"), Column("Country__c", "string"),
    Column("Contact_Name__c", "string", 2), Column("Carrier__c", "string", 2), Column("Reference__c", "string"),
    Column("Subject__c", "string", 4), Column("Notes__c", "textarea", 9), Column("Amount__c", "currency"),
    Column("Tax__c", "currency"), Column("Discount__c", "percent"), Column("Weight__c", "double"),
    Column("Quantity__c", "int"), Column("Parcels__c", "int"), Column("Rating__c", "int"),
    Column("Paid__c", "boolean"), Column("Due__c", "date")]
COLUMNS = [
    Column("Id", "id"), Column("IsDeleted", "boolean"), *OWN_COLUMNS, Column("CreatedDate", "datetime"),
    Column("CreatedById", "reference"), Column("LastModifiedDate", "datetime"),
    Column("LastModifiedById", "reference"), Column("SystemModstamp", "datetime")]
SQL_NAMES = [column.name.lower() for column in COLUMNS]

_SYLLABLES = "an ber co da el for gi hal in jo ka lu mer nor os pe qui ran sto tu ul ven wes xa yor zé".split()
_ROUGH_SYLLABLES = [*_SYLLABLES, "ü", "ñ", "ж", "東", "🚚", '"', ",", "\n"]


class Export(enum.Enum):
    """How an object's rows come from the org."""
    EASY = enum.auto()   # gzipped, from a job that is ready at once
    ROUGH = enum.auto()  # uncompressed, from a slow job, with quotes, line breaks and non-ASCII letters in any text


def stamp(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%dT%H:%M:%S.000Z")


def random_value(column: Column, source: random.Random, export: Export = Export.EASY) -> str:
    """As Bulk spells it."""
    if column.type == "boolean":
        return "true" if column.name != "IsDeleted" and source.random() < 0.5 else "false"
    if column.type == "reference":
        return str(make_id("001", source.randrange(10**9)))
    if column.type == "int":
        return str(source.randrange(10_000))
    if column.type in ("currency", "percent", "double"):
        return repr(source.randrange(10**7) / 100)
    if column.type in ("date", "datetime"):
        moment = stamp(LOAD_TIME - timedelta(days=2, seconds=source.randrange(10**8)))
        return moment[:10] if column.type == "date" else moment
    syllables = _ROUGH_SYLLABLES if export is Export.ROUGH else _SYLLABLES
    words = ["".join(source.choices(syllables, k=3)) for _ in range(column.words)]
    if column.type == "textarea":
        words[2:4] = f'"{words[2]}",', f"\n{words[3]}"
    return " ".join(words).capitalize()


def _quoted(text: str) -> bytes:
    return b'"' + text.replace('"', '""').encode() + b'"'


def _cells(place: int, export: Export) -> Iterator[bytes]:
    """Each column repeats after another number of rows, so no two rows are alike. One own value in ten is empty."""
    column, source = COLUMNS[place], random.Random(place)
    may_be_empty = column in OWN_COLUMNS and column.type != "boolean"
    return itertools.cycle([
        _quoted("" if may_be_empty and source.random() < 0.1 else random_value(column, source, export))
        for _ in range(2000 + place)])


def _write_page(path: Path, text: bytes) -> None:
    path.write_bytes(gzip.compress(text, compresslevel=1) if path.suffix == ".gz" else text)


@dataclass(frozen=True)
class Dataset:
    """One object's rows: as a CSV file for the import floor, and as the pages that the org serves."""
    object: str
    prefix: str
    rows: int
    folder: Path
    export: Export = Export.EASY

    @property
    def job_seconds(self) -> float:
        """How long a Bulk job takes to get ready."""
        return SLOW_JOB_SECONDS if self.export is Export.ROUGH else 0

    @property
    def table(self) -> str:
        return self.object.lower()

    @property
    def csv(self) -> Path:
        return self.folder / f"{self.table}.csv"

    def ids(self) -> Iterator[str]:
        """Ascending, as Bulk gives them."""
        numbers = itertools.islice(itertools.product(BASE62, repeat=5), self.rows)
        return (with_checksum(f"{self.prefix}Ab00000{''.join(digits)}") for digits in numbers)

    def exports(self) -> list[tuple[list[str], list[Path]]]:
        """The fields and pages of a load, and of a check for rows that are gone."""
        names = [column.name for column in COLUMNS]
        starts = range(0, self.rows, PAGE_ROWS)
        suffix = "csv" if self.export is Export.ROUGH else "csv.gz"
        return [(fields, [self.folder / f"{self.table}-{len(fields)}-{start}.{suffix}" for start in starts])
                for fields in (names, names[:2])]

    def write(self) -> None:
        rows = zip(map(_quoted, self.ids()), *(_cells(place, self.export) for place in range(1, len(COLUMNS))))
        exports = self.exports()
        headers = [b",".join(map(_quoted, fields)) + b"\n" for fields, _ in exports]
        with self.csv.open("wb") as csv, ThreadPoolExecutor() as compressors:
            csv.write(headers[0])
            for paths in zip(*(pages for _, pages in exports)):
                page = list(itertools.islice(rows, PAGE_ROWS))
                texts = [b"".join(b",".join(row[:len(fields)]) + b"\n" for row in page) for fields, _ in exports]
                csv.write(texts[0])
                for path, header, text in zip(paths, headers, texts):
                    compressors.submit(_write_page, path, header + text)

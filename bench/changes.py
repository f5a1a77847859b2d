"""The partial updates of a backlog. Each sets four columns, from 20 sets of them. Rows take turns, shuffled."""

import itertools
import random
from datetime import timedelta
from pathlib import Path
from typing import Iterator

from .dataset import COLUMNS, LOAD_TIME, OWN_COLUMNS, Dataset, random_value, stamp

CHANGE_TIME = LOAD_TIME + timedelta(minutes=4)
COLUMN_SETS = 20
DISTINCT_EDITS = 4999

Edit = dict[str, str]


def edits() -> list[Edit]:
    source = random.Random(0)
    column_sets = [source.sample(OWN_COLUMNS, 3) for _ in range(COLUMN_SETS)]
    return [{**{column.name: random_value(column, source) for column in source.choice(column_sets)},
             "LastModifiedDate": stamp(CHANGE_TIME)} for _ in range(DISTINCT_EDITS)]


def changes(dataset: Dataset, count: int) -> Iterator[tuple[str, int]]:
    """Each change's record id, and the index of its edit."""
    ids = list(dataset.ids())
    random.Random(0).shuffle(ids)
    return itertools.islice(zip(itertools.cycle(ids), itertools.cycle(range(DISTINCT_EDITS))), count)


def _decoded(edit: Edit) -> str:
    def cell(name: str, kind: str) -> str:
        if name not in edit:
            return r"\N"
        return str(int(edit[name] == "true")) if kind == "boolean" else edit[name].replace("\n", r"\n")
    mask = sum(1 << place for place, column in enumerate(COLUMNS) if column.name in edit)
    return "\t".join([*(cell(column.name, column.type) for column in COLUMNS[1:]), str(mask)])


def write_decoded(dataset: Dataset, count: int) -> Path:
    """The changes as update_floor.c takes them."""
    path = dataset.folder / f"changes-{count}.tsv"
    if not path.exists():
        lines = list(map(_decoded, edits()))
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{record_id}\t{lines[edit]}\n" for record_id, edit in changes(dataset, count))
    return path

"""The records that one run makes, all under one name that nothing else has, and their removal."""

import secrets
import time

from .failure import Failure
from .org import Org, Refusal, Values

NAME_FIELDS = {"Contact": "LastName", "Account": "Name"}  # children first
REMOVAL_ATTEMPTS = 3


def new_marker() -> str:
    return f"sfmirror-live-check-{secrets.token_hex(6)}"


class Records:
    def __init__(self, org: Org, marker: str) -> None:
        self.org = org
        self.marker = marker
        self._made: dict[str, set[str]] = {name: set() for name in NAME_FIELDS}

    def create(self, object_name: str, values: Values) -> str:
        record_id = self.org.create(object_name, {NAME_FIELDS[object_name]: self.marker, **values})
        self._made[object_name].add(record_id)
        return record_id

    def delete_all(self) -> list[str]:
        """Moves them to the recycle bin, and returns their ids."""
        for attempt in range(REMOVAL_ATTEMPTS):
            time.sleep(attempt)
            failures = [failure for name in NAME_FIELDS for failure in self._delete_each(name)]
            if not failures:
                return [record_id for ids in self._made.values() for record_id in sorted(ids)]
        raise Failure(f"{failures[0]}; delete the accounts and contacts named {self.marker} yourself")

    def _delete_each(self, object_name: str) -> list[Failure]:
        """Goes on past a failure. The name also finds a record whose creation got no reply."""
        failures = []
        made = self._made[object_name]
        try:
            made.update(record["Id"] for record in self.org.query_all(
                f"SELECT Id FROM {object_name} WHERE {NAME_FIELDS[object_name]} = '{self.marker}'"))
        except Failure as failure:
            failures.append(failure)
        for record_id in made:
            try:
                self.org.delete(object_name, record_id)
            except Failure as failure:
                if not (isinstance(failure, Refusal) and failure.code == "ENTITY_IS_DELETED"):
                    failures.append(failure)
        return failures

"""The changes that are made in the org, and what each must do to a mirror."""

from collections.abc import Callable
from dataclasses import dataclass

from .mirror import Mirror
from .org import Values
from .records import Records

# Salesforce sends an edit to a text of 1,000 characters or more as a diff.
LONG_TEXT = "\n".join(f"Line {number} of a text that is long enough to travel as a diff." for number in range(40))


@dataclass
class Expected:
    object_name: str
    record_id: str
    values: Values | None  # None for a deleted record

    def row(self, mirror: Mirror) -> Values | None:
        rows = mirror.rows(f'SELECT * FROM "{self.object_name.lower()}" WHERE id = ?', self.record_id)
        return rows[0] if rows else None

    def version(self, mirror: Mirror) -> object:
        """The transaction of the last event that the row or its tombstone had. A read never sets it."""
        rows = [self.row(mirror), *mirror.rows("SELECT * FROM _sfmirror_deleted WHERE id = ?", self.record_id)]
        return next((row["_transaction_key"] for row in rows if row), None)

    def shortfall(self, mirror: Mirror, earlier_version: object) -> str | None:
        """What is not so yet, by names alone."""
        if self.version(mirror) in (None, earlier_version):
            return f"no event came for the {self.object_name}"
        row = self.row(mirror)
        if row is None or self.values is None:
            return None if row is self.values else f"the {self.object_name} is {'still there' if row else 'missing'}"
        wrong = [name for name, value in self.values.items() if row.get(name.lower()) != value]
        return f"the {self.object_name} differs in {', '.join(wrong)}" if wrong else None


class Changes:
    """Each change returns what a mirror must then show. They build on each other, in the order of `in_order`."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._org = records.org
        self._winner = records.create("Account", {})
        self._loser = self._contact = ""
        self._contact_values: Values = {"FirstName": "Zoë 語", "Birthdate": "1969-07-20"}
        self._pokes = 0

    def in_order(self) -> list[tuple[str, Callable[[], list[Expected]]]]:
        return [("create", self._create), ("update", self._update), ("text diff", self._edit_text),
                ("merge", self._merge), ("delete", self._delete), ("undelete", self._undelete)]

    def poke(self) -> Expected:
        """Any event at all, which shows that a subscription has begun."""
        self._pokes += 1
        self._org.update("Account", self._winner, {"NumberOfEmployees": self._pokes})
        return Expected("Account", self._winner, {})

    def _create(self) -> list[Expected]:
        account: Values = {"BillingCity": "Tromsø", "AnnualRevenue": 12_500_000, "Phone": "555-0100",
                           "Description": LONG_TEXT}
        self._loser = self._records.create("Account", account)
        contact = dict(self._contact_values, AccountId=self._loser)
        self._contact = self._records.create("Contact", contact)
        return [Expected("Account", self._loser, account), Expected("Contact", self._contact, contact)]

    def _change_loser(self, values: Values) -> list[Expected]:
        self._org.update("Account", self._loser, values)
        return [Expected("Account", self._loser, values)]

    def _update(self) -> list[Expected]:
        return self._change_loser({"BillingCity": 'A "quoted", <odd> town', "NumberOfEmployees": 42, "Phone": None})

    def _edit_text(self) -> list[Expected]:
        return self._change_loser({"Description": LONG_TEXT.replace("Line 20 ", "The edited line ")})

    def _merge(self) -> list[Expected]:
        self._org.merge("Account", self._winner, self._loser)
        return [Expected("Account", self._loser, None), Expected("Contact", self._contact, {"AccountId": self._winner})]

    def _delete(self) -> list[Expected]:
        self._org.delete("Contact", self._contact)
        return [Expected("Contact", self._contact, None)]

    def _undelete(self) -> list[Expected]:
        self._org.undelete(self._contact)
        return [Expected("Contact", self._contact, self._contact_values)]

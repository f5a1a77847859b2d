"""Reads a versions table, and checks it against what the org's records have really been."""

from .compare import _is_kept_current, _is_mirrored, column_name, is_stored_as, table_name
from .recorded import plain
from .streaming import owes_nothing

FROM_EVENTS = ("create", "update", "delete", "undelete")


def versions(target, record_id, *columns, table="account"):
    """The named columns of each version of a record, oldest first: a tuple for each, or with one name a value."""
    rows = target.query(f'SELECT {", ".join(columns)} FROM "{table}__versions" WHERE id = ? ORDER BY _version',
                        record_id)
    return [tuple(map(plain, row)) if len(columns) > 1 else plain(row[0]) for row in rows]


def doubts_nothing(target):
    return owes_nothing(target) and not target.count("_sfmirror_doubt")


def versions_by_record(target, object_name):
    chains = {}
    for version in target.dicts(f'SELECT * FROM "{table_name(target, object_name)}__versions" ORDER BY id, _version'):
        chains.setdefault(version["id"], []).append(version)
    return chains


def assert_joined(chain):
    """No hole and no overlap."""
    assert [version["_version"] for version in chain] == list(range(1, len(chain) + 1))
    assert [version["_valid_to"] for version in chain] == [version["_valid_from"] for version in chain[1:]] + [None]
    assert sorted(chain, key=lambda version: version["_valid_from"]) == chain


def assert_versions_are_true(target, org, object_name):
    """Each record's versions are joined, and are states that it had, in their order."""
    fields = {column_name(target, object_name, field.name): field for field in org.objects[object_name].stored_fields
              if _is_mirrored(field) and _is_kept_current(field) and field.name != "IsDeleted"}

    def shows(version, state):
        if version["isdeleted"] or state.change == "delete":
            return bool(version["isdeleted"]) == (state.change == "delete")
        return all(is_stored_as(target.kind, field.type, state.values[field.name], version[column])
                   for column, field in fields.items())

    for record_id, chain in versions_by_record(target, object_name).items():
        assert_joined(chain)
        states = iter(org.past(record_id))
        for version in chain:
            state = next((state for state in states if shows(version, state)), None)
            assert state, f"{record_id} never was as its version {version['_version']} says"
            if version["_change"] in FROM_EVENTS:
                assert (version["_change"], version["_transaction_key"]) == (state.change, state.transaction_key)


def assert_open_versions_equal_rows(target, object_name):
    rows = {record_id: row for record_id, row in target.rows(table_name(target, object_name)).items()
            if not row["isdeleted"]}
    open_versions = {record_id: chain[-1] for record_id, chain in versions_by_record(target, object_name).items()
                     if not chain[-1]["isdeleted"]}
    assert open_versions.keys() == rows.keys()
    for record_id, row in rows.items():
        fields = [column for column in row if column[0] != "_" and "__old" not in column]
        assert [open_versions[record_id][column] for column in fields] == [row[column] for column in fields]


def assert_history_is_sound(target, org, object_name="Account"):
    assert_versions_are_true(target, org, object_name)
    assert_open_versions_equal_rows(target, object_name)

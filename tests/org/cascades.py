"""A transaction in which changes spread to related records, as they do in Salesforce."""

from . import relations
from .transaction import Transaction, as_list

MAX_LOSERS = 2


class CascadingTransaction(Transaction):
    def create(self, object_name, /, **values):
        record_id = super().create(object_name, **values)
        sobject = self._org.objects[object_name]
        row = sobject.rows[record_id]
        if row.get("IsPersonAccount") and relations.keeps_person_contacts(self._org, sobject):
            contact = super().create("Contact", AccountId=record_id, IsPersonAccount=True,
                                     **relations.contact_values(self._org, row))
            super().update(record_id, PersonContactId=contact)
        return record_id

    def update(self, ids, /, **values):
        ids = as_list(ids)
        super().update(ids, **values)
        if contacts := self._person_contacts(ids):
            super().update(contacts, **relations.contact_values(self._org, values))

    def delete(self, ids, purge=False):
        ids = as_list(ids)
        parent = self._org.object_of(ids[0])
        contacts = self._person_contacts(ids)
        super().delete(ids, purge)
        for contact in contacts:
            self._delete_children(self._org.objects["Contact"], "AccountId", [contact], purge)
        for sobject, field in relations.lookups_to(self._org, parent):
            if field.on_delete == "master_detail" or (field.on_delete == "cascade" and self._org.cascades):
                self._delete_children(sobject, field.name, relations.children(sobject, field, ids), purge)
            elif field.on_delete == "clear" and self._org.cascades:
                self._clear_lookups(sobject, field.name, relations.children(sobject, field, ids))

    def undelete(self, ids):
        for record_id in as_list(ids):
            sobject = self._org.object_of(record_id)
            if self._row(sobject, record_id, deleted=True).get("MasterRecordId"):
                self._set(record_id, MasterRecordId=None)
            super().undelete(record_id)
            for child, cleared_field in self._org.taken_along.pop(record_id, []):
                self._restore_child(record_id, child, cleared_field)

    def merge(self, winner, losers, announce_children=True, **values):
        """Deletes the losers, moves their children to the winner, and gives it `values`."""
        losers = as_list(losers)
        parent = self._org.object_of(winner)
        if (not parent.has("MasterRecordId") or not 0 < len(losers) <= MAX_LOSERS or winner in losers
                or any(self._org.object_of(loser) is not parent for loser in losers)):
            raise ValueError(f"a merge takes up to {MAX_LOSERS} other records of an object that has MasterRecordId")
        for record_id in (winner, *losers):
            self._row(parent, record_id, deleted=False)
        for group in filter(None, (losers, self._person_contacts(losers))):
            super().delete(group)
        for loser in losers:
            self._set(loser, MasterRecordId=winner)
        for sobject, field in relations.lookups_to(self._org, parent):
            moved = relations.children(sobject, field, losers)
            if winner in moved:
                moved.remove(winner)
                values.setdefault(field.name, None)
            self._move_children(sobject, moved, {field.name: winner}, announce_children)
        self.update(winner, **values)

    def archive(self, ids):
        """Salesforce archives in its database, below the layer that makes ordinary events."""
        ids = as_list(ids)
        sobject = self._org.object_of(ids[0])
        for record_id in ids:
            self._set(record_id, **{sobject.field("IsArchived").name: True}, **self._stamps(sobject, "SystemModstamp"))
        self.announce(sobject.name, "GAP_UPDATE", ids)

    def _add_update(self, sobject, ids, changed, old_row):
        if sobject.has("IsPersonAccount") and not self._org.bus.is_selected("Contact"):
            changed = {name for name in changed if not relations.is_contact_side(name)}
        super()._add_update(sobject, ids, changed, old_row)

    def _set(self, record_id, /, **values):
        """Writes values, with no event."""
        sobject = self._org.object_of(record_id)
        self._store(sobject, {**sobject.rows[record_id], **values})

    def _person_contacts(self, ids):
        rows = self._org.object_of(ids[0]).rows
        return [contact for record_id in ids if (contact := rows[record_id].get("PersonContactId"))]

    def _remember(self, sobject, field_name, child, cleared_field=None):
        self._org.taken_along.setdefault(sobject.rows[child][field_name], []).append((child, cleared_field))

    def _delete_children(self, sobject, field_name, ids, purge):
        for child in ids:
            self._remember(sobject, field_name, child)
        if ids:
            self.delete(ids, purge)

    def _clear_lookups(self, sobject, field_name, ids):
        for child in ids:
            self._remember(sobject, field_name, child, cleared_field=field_name)
            self._set(child, **{field_name: None})

    def _restore_child(self, parent_id, child, cleared_field):
        row = self._org.object_of(child).rows.get(child)
        if row and cleared_field and row.get(cleared_field) is None:
            self._set(child, **{cleared_field: parent_id})
        elif row and not cleared_field and row.get("IsDeleted"):
            self.undelete(child)

    def _move_children(self, sobject, ids, values, announce):
        if ids and announce:
            super().update(ids, **values)
            return
        for child in ids:
            self._set(child, **values, **self._stamps(sobject, "LastModifiedDate", "SystemModstamp"))

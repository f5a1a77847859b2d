"""Foreign keys, unique indexes, triggers, rules and row security that the user has put on the mirror's tables."""

import os

import pytest
from harness import assert_mirror_equals_org
from harness.following import findings, following, no_reads, on_postgres, tombstones

BOTH = "Account,Contact"
CONTACT_KEY = "ALTER TABLE contact ADD CONSTRAINT works_at FOREIGN KEY (accountid) REFERENCES account "


def unresolved(target):
    return dict(target.query("SELECT id, reason FROM _sfmirror_rejected WHERE resolved_at IS NULL"))


def postgres_trigger(event, body):
    return (f"CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body}; END $$;"
            f" CREATE TRIGGER meddle {event} ON account FOR EACH ROW EXECUTE FUNCTION meddle()")


def policies(*definitions):
    return "ALTER TABLE account ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;" + "".join(
        f" CREATE POLICY p{number} ON account {definition};" for number, definition in enumerate(definitions))


@on_postgres
@pytest.mark.parametrize("action", ["ON DELETE CASCADE", "ON DELETE SET NULL", "ON DELETE RESTRICT"])
def test_a_merge_moves_the_child_whole(sfmirror, org, target, action):
    winner, loser = org.fill("Account", 2)
    contact, = org.fill("Contact", 1, lambda n: {"LastName": "Moved", "Email": "a@example.com", "AccountId": loser})
    with following(sfmirror, org, target, BOTH) as follow:
        target.execute(CONTACT_KEY + action)
        with no_reads(org):
            with org.transaction() as transaction:
                transaction.delete(loser)
                transaction.update(contact, AccountId=winner)
            follow.catch_up()
    assert tombstones(target) == {loser}
    assert not target.count("_sfmirror_rejected")


@on_postgres
@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_rows_that_a_key_reaches_are_read_again(sfmirror, org, target, action):
    winner, loser = org.fill("Account", 2)
    contact, = org.fill("Contact", 1, lambda n: {"LastName": "Moved", "AccountId": loser})
    org.fill("Case", 1, lambda n: {"Subject": "Grandchild", "ContactId": contact})
    with following(sfmirror, org, target, BOTH + ",Case") as follow:
        target.execute(f'{CONTACT_KEY} ON DELETE {action};'
                       f' ALTER TABLE "case" ADD FOREIGN KEY (contactid) REFERENCES contact ON DELETE {action}')
        with org.transaction(silent=True) as transaction:
            transaction.update(contact, AccountId=winner)
        org.delete(loser)
        follow.catch_up()
    assert not unresolved(target)
    assert target.value("SELECT row_count FROM _sfmirror_object WHERE object = 'Contact'") == 1


def test_rows_that_a_trigger_deletes_are_read_again(sfmirror, org, target):
    winner, merged, silently_left, closed = org.fill("Account", 4)
    parents = [merged, silently_left, closed]
    moved, left, gone = org.fill("Contact", 3, lambda n: {"LastName": "Child", "AccountId": parents[n]})
    cascade = "DELETE FROM contact WHERE accountid = OLD.id"
    with following(sfmirror, org, target, BOTH) as follow:
        target.execute(f"CREATE TRIGGER meddle AFTER DELETE ON account BEGIN {cascade}; END" if target.kind == "sqlite"
                       else postgres_trigger("AFTER DELETE", f"{cascade}; RETURN NULL"))
        with no_reads(org):
            with org.transaction() as transaction:
                transaction.delete([merged, closed])
                transaction.update(moved, AccountId=winner)
                transaction.delete(gone)
            follow.catch_up()
        with org.transaction(silent=True) as transaction:
            transaction.update(left, AccountId=winner)
        org.delete(silently_left)
        follow.catch_up()


def test_an_update_whose_row_vanishes_is_made_whole(sfmirror, org, target):
    first, second = sorted(org.fill("Account", 2, lambda n: {"Name": f"Account {n}", "Phone": "1"}))
    contact, = org.fill("Contact", 1, lambda n: {"LastName": "Whole", "Email": "a@example.com"})
    with following(sfmirror, org, target, BOTH) as follow:
        if target.kind == "sqlite":
            target.execute("CREATE TRIGGER meddle AFTER UPDATE ON account WHEN NEW.id = '" + first + "'"
                           f" BEGIN DELETE FROM account WHERE id = '{second}'; END")
        else:
            target.execute(postgres_trigger("AFTER UPDATE", "DELETE FROM contact; RETURN NULL"))
        with org.transaction() as transaction:
            transaction.update([first, second], Phone="2")
            transaction.update(contact, Phone="3")
        follow.catch_up()


@on_postgres
@pytest.mark.parametrize("timing", ["", "DEFERRABLE INITIALLY DEFERRED"])
def test_rows_that_refer_to_each_other_arrive_together(sfmirror, org, target, timing):
    old, = org.fill("Contact", 1)
    with following(sfmirror, org, target, BOTH) as follow:
        target.execute(f"{CONTACT_KEY} {timing};"
                       f" ALTER TABLE account ADD FOREIGN KEY (description) REFERENCES contact {timing}")
        with no_reads(org):
            with org.transaction() as transaction:
                transaction.update(old, Phone="Contacts come first")
                transaction.create("Contact", LastName="Child", AccountId=transaction.create("Account", Name="Parent"))
                account = transaction.create("Account", Name="In a ring")
                transaction.update(account,
                                   Description=transaction.create("Contact", LastName="Too", AccountId=account))
            follow.catch_up()
    assert not target.count("_sfmirror_rejected")


@on_postgres
def test_orphans_do_not_hold_back_the_rest_of_their_commit(sfmirror, org, target):
    unseen, = org.fill("Account", 1)
    org.objects["Account"].unshared = {unseen}
    with following(sfmirror, org, target, BOTH) as follow:
        target.execute(f"{CONTACT_KEY} DEFERRABLE; ALTER TABLE contact ADD UNIQUE (lastname) DEFERRABLE")
        with org.transaction() as transaction:
            orphans = {transaction.create("Contact", LastName=name, AccountId=unseen) for name in "AB"}
            parent = transaction.create("Account", Name="Parent")
            children = {transaction.create("Contact", LastName=f"Child {n}", AccountId=parent) for n in range(100)}
        follow.wait_for_rest()
    assert set(target.rows("contact")) == children
    assert set(unresolved(target)) == orphans


@on_postgres
def test_a_first_load_goes_through_the_rules_of_its_table(sfmirror, org, target):
    sfmirror.run("backfill", "Account")
    target.execute("CREATE TABLE seen (id text);"
                   " CREATE RULE note AS ON INSERT TO account DO ALSO INSERT INTO seen VALUES (NEW.id);"
                   " CREATE RULE skip AS ON INSERT TO account WHERE NEW.name = 'Account 20' DO INSTEAD NOTHING")
    ids = org.fill("Account", 100)
    sfmirror.run("backfill", "--full", "Account")
    assert set(unresolved(target)) == {ids[20]}
    assert target.count("account") == target.count("seen") == 99


@on_postgres
def test_a_child_that_is_read_before_its_parent_is_read_again(sfmirror, org, target):
    sfmirror.run("backfill", objects=BOTH)
    target.execute(CONTACT_KEY)
    org.create("Contact", LastName="Child", AccountId=org.create("Account", Name="Parent"))
    parents = org.faults.hold("SELECT Id.*FROM Account")
    backfill = sfmirror.start("backfill", "--full", objects=BOTH)
    backfill.wait_until(lambda: unresolved(target) and not target.count("_sfmirror_repair"))
    parents.release()
    backfill.wait()
    assert_mirror_equals_org(target, org)
    sfmirror.run("status")


@on_postgres
def test_rows_that_refer_to_each_other_are_read_apart(sfmirror, org, target):
    sfmirror.run("backfill", objects=BOTH)
    target.execute(f"{CONTACT_KEY}; ALTER TABLE account ADD FOREIGN KEY (description) REFERENCES contact")
    account = org.create("Account", Name="In a ring")
    org.update(account, Description=org.create("Contact", LastName="Too", AccountId=account))
    sfmirror.run("backfill", objects=BOTH)
    assert_mirror_equals_org(target, org)
    sfmirror.run("status")


@pytest.mark.parametrize("key", ["name", "lower(name)"])
def test_rows_swap_unique_values(sfmirror, org, target, key):
    first, second, third = org.fill("Account", 3, lambda n: {"Name": "ABC"[n]})
    with following(sfmirror, org, target) as follow:
        target.execute(f"CREATE UNIQUE INDEX one_of_each ON account ({key})")
        with org.transaction() as transaction:
            transaction.update(first, Name="B")
            transaction.update(second, Name="A")
            duplicate = transaction.create("Account", Name="C")
        follow.wait_for_rest()
        assert [target.row("account", row)["name"] for row in (first, second, third)] == ["B", "A", "C"]
        assert set(unresolved(target)) == {duplicate}
        assert "one_of_each" in findings(sfmirror, "problems")["rejected"]["message"]
    with org.transaction() as transaction:
        transaction.delete(duplicate)
        transaction.update(first, Name="C")
        transaction.update(third, Name="B")
    sfmirror.run("backfill", "--full")
    assert_mirror_equals_org(target, org)
    sfmirror.run("status")


@on_postgres
def test_a_swap_with_no_detour_names_a_fix_that_works(sfmirror, org, target):
    first, second = org.fill("Account", 2, lambda n: {"Name": "AB"[n]})
    sfmirror.run("backfill", objects="Account")
    target.execute("ALTER TABLE account ALTER name SET NOT NULL, ADD CONSTRAINT one_of_each UNIQUE (name)")
    org.update(first, Name="B")
    org.update(second, Name="A")
    sfmirror.run("backfill", objects="Account")
    message = findings(sfmirror, "problems")["rejected"]["message"]
    assert "one_of_each" in message and "DEFERRABLE" in message
    target.execute("ALTER TABLE account DROP CONSTRAINT one_of_each, ADD UNIQUE (name) DEFERRABLE")
    sfmirror.run("backfill", "--full", "Account")
    assert_mirror_equals_org(target, org)
    sfmirror.run("status")


OPEN_TO = ("FOR SELECT USING (true)", "FOR INSERT WITH CHECK (true)")
NO_POLICIES = "ALTER TABLE account DISABLE ROW LEVEL SECURITY"
# Each keeps the accounts named Kept as they are: the database, how it is made, and how it is removed.
KEEPERS = {
    "ignore": ("sqlite", [f"CREATE TRIGGER keep_{event} BEFORE {event} ON account WHEN OLD.name = 'Kept'"
                          " BEGIN SELECT RAISE(IGNORE); END" for event in ("UPDATE", "DELETE")],
               ["DROP TRIGGER keep_UPDATE", "DROP TRIGGER keep_DELETE"]),
    "put back": ("sqlite", ["CREATE TRIGGER undo AFTER UPDATE ON account WHEN OLD.name = 'Kept'"
                            " BEGIN UPDATE account SET phone = OLD.phone WHERE id = OLD.id; END",
                            "CREATE TRIGGER revive AFTER DELETE ON account WHEN OLD.name = 'Kept'"
                            " BEGIN INSERT INTO account (id, name) VALUES (OLD.id, OLD.name); END"],
                 ["DROP TRIGGER undo", "DROP TRIGGER revive"]),
    "trigger": ("postgres", [postgres_trigger(
        "BEFORE UPDATE OR DELETE", "IF OLD.name <> 'Kept' THEN RETURN coalesce(NEW, OLD);"
        " ELSIF TG_OP = 'UPDATE' THEN RETURN OLD; END IF; RETURN NULL")], ["DROP FUNCTION meddle CASCADE"]),
    "rule": ("postgres", [f"CREATE RULE keep_{event} AS ON {event} TO account WHERE OLD.name = 'Kept'"
                          " DO INSTEAD NOTHING" for event in ("UPDATE", "DELETE")],
             ["DROP RULE keep_update ON account", "DROP RULE keep_delete ON account"]),
    "policy": ("postgres", [policies(*OPEN_TO, "FOR UPDATE USING (name <> 'Kept')",
                                     "FOR DELETE USING (name <> 'Kept')")], [NO_POLICIES]),
    "hiding policy": ("postgres", [policies("USING (name <> 'Kept')")], [NO_POLICIES]),
}


@pytest.mark.parametrize("target, make, remove", KEEPERS.values(), ids=KEEPERS, indirect=["target"])
def test_a_write_that_takes_no_effect_is_a_rejection(sfmirror, org, target, make, remove):
    updated, deleted, changed, removed = org.fill("Account", 4, lambda n: {"Name": "Kept" if n < 2 else "Free"})
    with following(sfmirror, org, target) as follow:
        for statement in make:
            target.execute(statement)
        with org.transaction() as transaction:
            transaction.update([updated, changed], Phone="1")
            transaction.delete([deleted, removed])
            created = transaction.create("Account", Name="New")
        follow.wait_for_rest()
    assert set(unresolved(target)) == {updated, deleted}
    assert tombstones(target) == {removed}
    assert target.row("account", changed)["phone"] == "1" and target.row("account", created)

    sfmirror.run("backfill", "--full")
    assert set(unresolved(target)) == {updated, deleted}
    assert "rejected" in findings(sfmirror, "problems")

    for statement in remove:
        target.execute(statement)
    sfmirror.run("backfill", "--full")
    assert_mirror_equals_org(target, org)
    sfmirror.run("status")


@on_postgres
def test_a_trigger_finds_its_own_functions_and_tables(sfmirror, org, target):
    with following(sfmirror, org, target) as follow:
        target.execute("CREATE TABLE public.seen (name text); CREATE TABLE public.account (LIKE account);"
                       " CREATE FUNCTION public.shout(text) RETURNS text LANGUAGE sql AS 'SELECT upper($1)';"
                       + postgres_trigger("AFTER INSERT", "INSERT INTO seen VALUES (shout(NEW.name)); RETURN NULL"))
        org.create("Account", Name="Heard")
        follow.catch_up()
        assert target.query("SELECT name FROM public.seen") == [("HEARD",)]

        target.execute("DROP TABLE account")
        org.create("Account", Name="Not for the namesake")
        follow.wait_until(lambda: "account" in target.tables())
        follow.catch_up()
    assert not target.query("SELECT id FROM public.account")


@on_postgres
def test_long_text_gets_an_index_that_it_fits_in(sfmirror, org, target):
    org.fill("Contact", 1, lambda n: {"LastName": "Long", "Description": os.urandom(8000).hex()})
    with following(sfmirror, org, target, BOTH, index="Account.*,Contact.Description") as follow:
        def methods(table):
            return [method for method, in target.query(
                "SELECT substring(indexdef FROM 'USING (\\w+)') FROM pg_indexes"
                " WHERE tablename = ? AND strpos(indexdef, '(description)') > 0", table)]
        follow.wait_until(lambda: methods("account") and methods("contact"))
        org.create("Account", Name="Long", Description=os.urandom(8000).hex())
        follow.catch_up()
        assert methods("account") == methods("contact") == ["hash"]
    assert not target.count("_sfmirror_rejected")
    assert "account.description holds text that is too long for a B-tree" in follow.process.stderr

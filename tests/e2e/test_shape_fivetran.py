"""Tables with Fivetran's names and system columns."""

from decimal import Decimal

from harness.following import following, on_postgres, on_sqlite
from org import Field, SObject, geolocation, sales


def flags(target, record_id):
    return [tuple(map(bool, row)) for row in target.query(
        "SELECT is_deleted, _fivetran_deleted FROM account WHERE id = ? AND is_deleted = _fivetran_deleted", record_id)]


def test_names_follow_the_rules_and_collisions_keep_theirs(sfmirror, org, target):
    org.add_object(SObject("OrderItem2__c", [
        Field("LastCURequestDate", "datetime"), Field("Product2Id", "reference"), geolocation("Site__c"),
        Field("LeanData__A2B_Account__c"), Field("Foo_Bar__c")]), select=False)
    org.add_object(SObject("Order_Item_2__c", [Field("Name")]), select=False)
    record, = org.fill("OrderItem2__c", 1, lambda n: {"Foo_Bar__c": "first"})
    org.fill("Order_Item_2__c", 2)
    sfmirror.settings["objects"] = "OrderItem2__c,Order_Item_2__c"
    sfmirror.run("backfill", shape="fivetran")

    assert {"id", "is_deleted", "system_modstamp", "last_curequest_date", "product_2_id", "site_latitude_s",
            "lean_data_a_2_b_account_c", "_fivetran_synced", "_fivetran_deleted"} <= set(
                target.columns("order_item_2_c"))
    assert "last_viewed_date" not in target.columns("order_item_2_c")
    assert target.count("order_item_2_c_2") == 2

    org.add_field("OrderItem2__c", Field("FooBar__c"), values={record: "second"})
    assert "foo_bar_c_2" in sfmirror.run("backfill").stderr
    sfmirror.run("backfill", "--full")
    assert target.query("SELECT foo_bar_c, foo_bar_c_2 FROM order_item_2_c") == [("first", "second")]
    sfmirror.run("verify")


def test_system_columns_follow_every_kind_of_write(sfmirror, org, target):
    kept, deleted, back = org.fill("Account", 100, lambda n: {"Name": f"Account {n}", "Website": "w"})[:3]
    sfmirror.run("backfill", shape="fivetran", objects="Account")
    with following(sfmirror, org, target) as follow:
        org.update(kept, Name="Changed")
        org.delete([deleted, back])
        follow.wait_for_rest()
        org.undelete(back)
        follow.wait_for_rest()
    assert flags(target, kept) == flags(target, back) == [(False, False)]
    assert flags(target, deleted) == [(True, True)]
    assert target.value("SELECT count(*) FROM account WHERE _fivetran_synced = _synced_at") == 101

    sfmirror.run("backfill", "--clear-excluded", exclude="Account.Website")
    assert target.value("SELECT count(*) FROM account WHERE _fivetran_synced = _synced_at") == 101
    assert target.query("SELECT count(last_viewed_date), count(last_referenced_date) FROM account") == [(0, 0)]
    assert not org.requests("LastViewedDate")

    target.execute("ALTER TABLE account DROP COLUMN _fivetran_deleted")
    sfmirror.run("backfill", exclude="Account.Website")
    assert flags(target, deleted) == [(True, True)]


@on_sqlite
def test_a_mirror_keeps_its_shape(sfmirror, org, target):
    sfmirror.settings["objects"] = "Account"
    assert "needs PostgreSQL" in sfmirror.run("backfill", shape="heroku", expect=2).stderr
    assert not target.path.exists()
    sfmirror.run("backfill", shape="fivetran")
    for command in (["backfill"], ["follow"], ["verify"], ["status"], ["apply", "-"]):
        assert "made with shape = fivetran" in sfmirror.run(*command, shape="sfmirror", expect=2).stderr
    assert "made with shape = fivetran" in " ".join(sfmirror.run("check", shape="sfmirror", expect=1).stdout.split())
    sfmirror.run("backfill", objects="Account,Contact")
    assert "first_name" in target.columns("contact")
    assert sfmirror.run("status", "--json").json()["shape"] == "fivetran"


@on_postgres
def test_sales_analytics_find_their_tables_and_totals(sfmirror, make_org, target):
    org = make_org(sales.objects())
    role, = org.fill("UserRole", 1, lambda n: {"Name": "Sales"})
    owner, = org.fill("User", 1, lambda n: {"LastName": "Lind", "UserRoleId": role})
    product, = org.fill("Product2", 1, lambda n: {"Name": "Anchor"})
    deals = org.fill("Opportunity", 4, lambda n: {"Name": f"Deal {n}", "Amount": f"{n}00.25", "IsWon": n > 0,
                                                  "OwnerId": owner, "CloseDate": "2026-01-02"})
    org.fill("OpportunityLineItem", 1, lambda n: {"OpportunityId": deals[1], "Product2Id": product, "Quantity": 3})
    settings = {**org.settings(), "objects": ",".join(sobject.name for sobject in sales.objects())}
    sfmirror.run("backfill", shape="fivetran", **settings)
    org.delete(deals[3])
    sfmirror.run("backfill", **settings)

    assert target.query(
        'SELECT r.name, sum(o.amount), max(o.last_viewed_date) FROM opportunity o JOIN "user" u ON u.id = o.owner_id'
        " JOIN user_role r ON r.id = u.user_role_id WHERE o.is_won AND NOT o.is_deleted AND NOT u._fivetran_deleted"
        " GROUP BY 1") == [("Sales", Decimal("300.5"), None)]
    assert target.query("SELECT p.name, quantity FROM opportunity_line_item JOIN product_2 p ON p.id = product_2_id"
                        ) == [("Anchor", 3)]
    assert target.value("SELECT now() - max(_fivetran_synced) < interval '1 hour' FROM opportunity")
    assert {"campaign_member", "record_type", "order", "lead", "task", "event"} <= set(target.tables())

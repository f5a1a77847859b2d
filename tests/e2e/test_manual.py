"""The commands and SQL that the manual gives, run as they are written."""

import random
import re
import shlex
import subprocess
import sys
from contextlib import closing

import pytest

from harness import wait_for_mirror
from harness.following import following, on_postgres
from harness.runner import BINARY, REPOSITORY

PAGES = [f"docs/{page.name}" for page in sorted(REPOSITORY.glob("docs/*.md"))]


def sections(path):
    """The text under each heading, with that of the headings below it, by its anchor."""
    text = path.read_text()
    prose = re.sub(r"^```.*?^```", lambda block: " " * len(block[0]), text, flags=re.M | re.S)
    headings = list(re.finditer(r"^(#+) (.+)$", prose, re.M))
    found = {}
    for index, heading in enumerate(headings):
        end = next((later.start() for later in headings[index + 1:] if len(later[1]) <= len(heading[1])), None)
        found.setdefault(re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-"), text[heading.end():end])
    return found


def blocks(link, language):
    """The code blocks of a page, or of the section that `page#anchor` names."""
    page, _, anchor = link.partition("#")
    text = sections(REPOSITORY / page)[anchor] if anchor else (REPOSITORY / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def statements(block):
    return [statement for statement in map(str.strip, block.split(";")) if statement]


def commands(page):
    """The arguments of each sfmirror command on the page."""
    lines = (shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines())
    return [words[1:] for words in lines if words[:1] == ["sfmirror"]]


def test_the_readme_leads_from_init_to_a_query(sfmirror, org, target):
    org.bus.deselect("Account", "Case", "Contact", "Employee__c")
    account = org.create("Account", Name="Acme")
    org.create("Case", Subject="Late", Status="New", AccountId=account)
    keys = [line.split(" = ")[0] for line in blocks("README.md", "ini")[0].splitlines()]
    in_file = {key: sfmirror.settings.pop(key) for key in keys}
    init, *rest = commands("README.md")

    sfmirror.run(*init)
    with (sfmirror.directory / "sfmirror.ini").open("a") as settings:
        settings.writelines(f"{key} = {value}\n" for key, value in in_file.items())
    assert [arguments[0] for arguments in rest] == ["enable", "check", "follow", "status"]
    for arguments in rest:
        if arguments[0] == "follow":
            with sfmirror.start(*arguments) as follow:
                wait_for_mirror(target, org, process=follow)
        else:
            sfmirror.run(*arguments)

    query, checkpoint = statements(blocks("README.md", "sql")[0])
    assert target.query(query) == [("Acme", "Late", "New")]
    assert target.dicts(checkpoint)[0]["state"] == "stopped"


def test_the_readme_shows_what_the_demo_prints(tmp_path):
    demo = subprocess.run([sys.executable, REPOSITORY / "tests/org/demo.py", BINARY, tmp_path / "demo.db"],
                          capture_output=True, text=True, timeout=120)
    assert demo.returncode == 0, demo.stderr
    # Each keepalive moves the replay id on, so it depends on how long the demo takes.
    shown, printed = (re.sub(r"\b[0-9a-f]{20}\b", "ID", text) for text in (blocks("README.md", "text")[0], demo.stdout))
    assert shown in printed


def test_the_runbook_works_beside_a_running_follow(sfmirror, org, target):
    org.create("Account", Name="Acme")
    with following(sfmirror, org, target) as follow:
        queries = [sql for block in blocks("docs/monitoring.md#runbook", "sql") for sql in statements(block)]
        checkpoints, objects, *others = [target.dicts(sql) for sql in queries]
        assert [row["source"] for row in checkpoints] == ["org"]
        assert [(row["object"], row["state"]) for row in objects] == [("Account", "live")]
        assert objects[0]["row_count"] == len(org.ids("Account"))
        assert others == [[]] * 6

        for arguments in commands("docs/monitoring.md#runbook"):
            sfmirror.run(*arguments)
        follow.wait_until(lambda: follow.process.stderr.count("load finished") == 2)


@pytest.mark.parametrize("deletes", ["hard", "soft"])
def test_the_incremental_model_stays_equal_to_its_source(sfmirror, org, target, deletes):
    create, refresh = map(statements, blocks("docs/tables.md#an-incremental-model", "sql"))
    chance = random.Random(7)
    live, binned = [org.create("Account", Name=f"Account {n}") for n in range(5)], []

    def change_something(n):
        kind = chance.choice(["update", "update", "create", "delete", "undelete", "gap"])
        if kind == "create" or not live:
            live.append(org.create("Account", Name=f"New {n}"))
        elif kind == "delete":
            binned.append(live.pop(chance.randrange(len(live))))
            org.delete(binned[-1])
        elif kind == "undelete" and binned:
            live.append(binned.pop())
            org.undelete(live[-1])
        else:
            with org.transaction(gap=kind == "gap") as transaction:
                transaction.update(chance.choice(live), BillingCity=f"City {n}")

    def run(sql_statements):
        for sql in sql_statements:
            target.execute(sql)

    with following(sfmirror, org, target, deletes=deletes) as follow:
        run(create)
        for n in range(30):
            change_something(n)
            run(refresh)
            if n % 10 == 9:
                follow.catch_up(soft_deletes=deletes == "soft")
                run(refresh)
                source = target.query("SELECT id, name, billingcity FROM account WHERE NOT isdeleted ORDER BY id")
                assert target.query("SELECT id, name, billingcity FROM account_model ORDER BY id") == source
                assert len(source) == len(org.ids("Account")) > 1


@on_postgres
def test_the_grants_let_readers_see_later_tables_and_no_payloads(sfmirror, org, target):
    def with_own_roles(sql):
        return re.sub(r"\b(sfmirror|analyst|monitor)\b", rf"\1_{target.database}", sql)

    def url_of(role):
        return target.url.replace(f"//{target.role}@", f"//{with_own_roles(role)}@")

    def query_as(role, sql):
        with closing(target.cluster.connect(target.database, with_own_roles(role))) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None

    roles, grants = blocks("docs/tables.md#grants", "sql")
    org.create("Case", Subject="Late")
    target.as_superuser(with_own_roles(roles))
    sfmirror.run("backfill", "Account", target=url_of("sfmirror"))
    query_as("sfmirror", with_own_roles(grants))
    sfmirror.run("backfill", "Case", target=url_of("sfmirror"))

    assert query_as("analyst", 'SELECT subject FROM salesforce."case"') == [("Late",)]
    assert len(sfmirror.run("status", "--json", target=url_of("monitor")).json()["objects"]) == 2
    for role, sql in [("analyst", "SELECT payload FROM salesforce._sfmirror_rejected"),
                      ("monitor", "SELECT payload FROM salesforce._sfmirror_rejected"),
                      ("monitor", "SELECT * FROM salesforce.account")]:
        with pytest.raises(Exception, match="permission denied"):
            query_as(role, sql)


@on_postgres
def test_two_mirrors_share_a_database_by_channel(sfmirror, org, target):
    org.create("Account", Name="Acme")
    org.create("Case", Subject="Late")
    for arguments in commands("docs/limits.md#more-than-one-mirror"):
        sfmirror.run(*arguments, *(["--until-idle", "200ms"] if arguments[0] == "follow" else []))
    assert target.query("SELECT object FROM sales._sfmirror_object ORDER BY 1") == [("Account",), ("Contact",)]
    assert target.query('SELECT subject FROM service."case"') == [("Late",)]


@pytest.mark.parametrize("page", ["README.md", *PAGES])
def test_links_and_anchors_lead_somewhere(page):
    source = REPOSITORY / page
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text()):
        path = (source.parent / file).resolve() if file else source
        assert path.exists() and path.is_relative_to(REPOSITORY), file
        assert not anchor or anchor in sections(path), f"{file}#{anchor}"


def test_the_manual_has_at_most_twelve_pages_and_the_readme_lists_each():
    assert len(PAGES) <= 12
    assert sorted(re.findall(r"^\| \[.*?\]\((docs/.*?)\)", sections(REPOSITORY / "README.md")["manual"], re.M)) == PAGES


def test_code_and_examples_name_only_pages_that_exist():
    folders = ["bench", "cli", "engine", "examples", "packaging", "scripts", "sinks"]
    files = [path for folder in folders for path in (REPOSITORY / folder).rglob("*")
             if path.is_file() and path.suffix != ".pyc"]
    named = {page for path in files for page in re.findall(r"docs/[\w-]+\.md", path.read_text(errors="replace"))}
    assert named and named <= set(PAGES)

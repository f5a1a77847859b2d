"""Opens the web page on a simulated org that keeps changing. Usage: demo_ui.py SFMIRROR FOLDER [FLAGS OF ui]"""

import itertools
import os
import random
import signal
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

# Run as a script, this file's folder comes first on the path; the package is found from the folder above.
sys.path[0] = str(Path(__file__).resolve().parent.parent)

from org import Field, Org, catalog, sales  # noqa: E402

PLACES = ["Alpine", "Harbor", "Old Mill", "Sunrise", "Northwind", "Cedar", "Bluewater", "Granite", "Meadow", "Summit"]
TRADES = ["Freight", "Foods", "Paper", "Solar", "Textiles", "Robotics", "Timber", "Optics", "Brewing", "Marine"]
CITIES = ["Zürich", "Boston", "Leeds", "Lisbon", "Osaka", "Portland", "Nairobi", "Kraków", "Montréal", "Perth"]
NAMES = ["Abara", "Berg", "Castillo", "Dubois", "Eriksen", "Fujita", "Gupta", "Horvat", "Ibrahim", "Jones"]
SUBJECTS = ["Late delivery", "Wrong invoice", "Onboarding", "Cannot sign in", "Damaged goods", "Change of address"]
STREAMED = ["Account", "Case", "Contact", "Lead", "Opportunity"]
SECONDS_BETWEEN_CHANGES = 0.8
NEW_FIELD_AT_CHANGE = 40


def company():
    return f"{random.choice(PLACES)} {random.choice(TRADES)}"


def seed(org):
    for sobject in (catalog.account(), catalog.case(), catalog.contact(), sales.lead(), sales.opportunity(),
                    sales.user()):
        org.add_object(sobject, select=sobject.name in STREAMED)
    org.fill("User", len(NAMES), lambda n: {"LastName": NAMES[n], "IsActive": True})
    accounts = org.fill("Account", 420, lambda n: {"Name": company(), "BillingCity": random.choice(CITIES)})

    def fill(name, count, values):
        org.fill(name, count, lambda n: {"AccountId": random.choice(accounts), **values()})
    fill("Contact", 1130, lambda: {"LastName": random.choice(NAMES)})
    fill("Case", 760, lambda: {"Subject": random.choice(SUBJECTS), "Status": "New"})
    fill("Opportunity", 310, lambda: {"Name": f"{company()} renewal", "StageName": sales.STAGES[0],
                                      "CloseDate": date.today() + timedelta(days=30)})
    org.fill("Lead", 540, lambda n: {"LastName": random.choice(NAMES), "Company": company(), "Status": "Open"})


def change(org):
    """Most changes go to a few records, so that their timelines fill."""
    def busy(name):
        return random.choice(org.ids(name)[:12])

    with org.transaction(user=random.choice(org.ids("User"))) as transaction:
        random.choice([
            lambda: transaction.update(busy("Account"), BillingCity=random.choice(CITIES)),
            lambda: transaction.update(busy("Case"), Status=random.choice(["New", "Working", "Escalated"])),
            lambda: transaction.update(busy("Opportunity"), StageName=random.choice(sales.STAGES),
                                       Amount=random.randrange(5, 400) * 500),
            lambda: transaction.create("Case", AccountId=busy("Account"), Subject=random.choice(SUBJECTS)),
            lambda: transaction.create("Lead", LastName=random.choice(NAMES), Company=company(), Status="Open"),
            lambda: transaction.delete(random.choice(org.ids("Lead"))),
        ])()


def write_settings(org, folder):
    """Replaces the last demo's mirror, and marks the writer as one that `ui` starts."""
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("mirror.db*"):
        old.unlink()
    settings = {**org.settings(), "target": "mirror.db", "objects": ", ".join([*STREAMED, "User"]), "poll": "User",
                "history": "Account, Case, Opportunity"}
    (folder / "sfmirror.ini").write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
    (folder / "sfmirror.ini.follow").touch()


def keep_changing(org, ui):
    for number in itertools.count():
        try:
            return ui.wait(random.expovariate(1 / SECONDS_BETWEEN_CHANGES))
        except subprocess.TimeoutExpired:
            if number == NEW_FIELD_AT_CHANGE:
                org.add_field("Account", Field("Support_Tier__c", "picklist", label="Support Tier"))
            change(org)


def main(binary, folder, flags):
    with Org([]) as org:
        seed(org)
        write_settings(org, folder)
        print(f"A simulated org listens at {org.url}, and its mirror is in {folder}. Press Ctrl-C to end.", flush=True)
        # A real org's variables are kept out of the demo.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SFMIRROR_")}
        ui = subprocess.Popen([binary, "ui", "--listen", "0", *flags], cwd=folder, env=environment)
        signal.signal(signal.SIGINT, lambda *_: None)  # the terminal has told `ui` too
        signal.signal(signal.SIGTERM, lambda *_: ui.terminate())
        try:
            sys.exit(keep_changing(org, ui))
        finally:
            ui.terminate()


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:])

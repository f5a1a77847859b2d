"""Follows the simulated org, publishes it to an S3 server, and joins it in Trino. Usage: demo.py SFMIRROR"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

# Run as a script, this file's folder comes first on the path; the packages are found from the folder above.
sys.path[0] = str(Path(__file__).resolve().parent.parent)

# The org comes first: the standard library's `copy` would otherwise import it half-way, looking for Jython.
from org import Org, catalog  # noqa: E402
from org.demo import change, finish, say, seed, start  # noqa: E402
from lake.places import S3Lake  # noqa: E402
from lake.readers import Trino  # noqa: E402
from lake.s3 import S3Server  # noqa: E402

JOIN = """SELECT a.name, a.billingcity, CAST(a.annualrevenue AS bigint) AS annualrevenue, c.subject, c.status
FROM delta.salesforce.account a LEFT JOIN delta.salesforce."case" c ON c.accountid = a.id ORDER BY 1, 4"""


def show(trino, sql):
    say(f"trino> {sql};")
    found = trino.query(sql)
    rows = [list(found[0]), *(["" if value is None else str(value) for value in row.values()] for row in found)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip(), flush=True)


def publish(binary, database, lake, *arguments):
    say("$ sfmirror " + " ".join(["publish", "--lake", lake.url, *arguments]))
    output = subprocess.run([binary, "publish", "--lake", lake.url, "--target", database, "--config", os.devnull,
                             *arguments], env=lake.env, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(output, end="", flush=True)
    return output


def main(binary, cleanup):
    def new_folder():
        return Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sfmirror-demo-")))

    say("Starting an S3 server and a Trino cluster of two nodes, which takes a minute.")
    lake = S3Lake(cleanup.enter_context(S3Server(new_folder())), "salesforce")
    trino = cleanup.enter_context(Trino(new_folder(), lake.s3))
    show(trino, "SELECT node_id, http_uri, node_version FROM system.runtime.nodes ORDER BY 1")

    org = cleanup.enter_context(Org([catalog.account(), catalog.case()]))
    accounts, cases = seed(org)
    database = new_folder() / "mirror.db"
    finish(start(binary, org, database, "backfill"))
    publish(binary, database, lake)
    trino.run_script(publish(binary, database, lake, "--print-sql", "trino"))
    show(trino, JOIN)

    follow = start(binary, org, database, "follow", "--until-idle", "2s")
    while not org.pubsub.keepalives and follow.poll() is None:
        time.sleep(0.02)
    change(org, accounts, cases)
    finish(follow)
    publish(binary, database, lake)
    show(trino, JOIN)
    publish(binary, database, lake, "--verify")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with ExitStack() as stack:
        main(Path(sys.argv[1]).resolve(), stack)

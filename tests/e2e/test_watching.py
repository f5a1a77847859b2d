"""The probes, the health page and the samples of a running `follow`, and `status` with many objects."""

import re
import urllib.request
from pathlib import Path

from harness.following import following, on_postgres, on_sqlite
from harness.mishaps import unreachable
from harness.watching import Monitor
from org import whole_org

MARKUP = '<script>alert("x")</script><img src=x>'


def probes(monitor):
    return monitor.get("/livez")[0], monitor.get("/readyz")[0]


@on_postgres
def test_a_rolling_update_finishes_and_an_outage_asks_for_no_restart(sfmirror, org, target, make_relay):
    relay, old, new = make_relay(target.cluster.port), Monitor(), Monitor()
    with following(sfmirror, org, target, metrics=old.port) as follow:
        assert probes(old) == (200, 200)
        with unreachable(relay):
            standby = sfmirror.start("follow", "--standby", metrics=new.port, objects="Account",
                                     target=target.url_at(relay.port))
            standby.wait_until(lambda: new.health == 503)
            assert probes(new) == (200, 503)
        follow.wait_until(lambda: probes(new) == (200, 200))
        assert "<h1>Standing by</h1>" in new.get("/")[1]
        login = org.faults.hold("oauth2/token")
    login.wait()
    assert probes(new) == (200, 200)
    login.release()
    standby.wait_until(lambda: new["standby"] == 0)
    with unreachable(relay):
        standby.wait_until(lambda: probes(new) == (200, 503))
    standby.stop()


@on_sqlite
def test_the_page_gives_the_verdict_first_and_markup_stays_text(sfmirror, org, target):
    monitor = Monitor()
    org.create("Account", Name="Private")
    with following(sfmirror, org, target, metrics=monitor.port) as follow:
        follow.wait_until(lambda: "<h1>The mirror is healthy</h1>" in monitor.get("/")[1])
        target.execute("INSERT INTO _sfmirror_notice VALUES (?, ?, '', 'problem', ?, ?, '2026-01-01T00:00:00.000Z')",
                       MARKUP, MARKUP, MARKUP, f"Run `{MARKUP}`.")
        follow.wait_until(lambda: "<h1>1 problem needs attention</h1>" in monitor.get("/")[1])
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"http://127.0.0.1:{monitor.port}/") as reply:
            page = reply.read().decode()
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'none';")
        assert not re.search("<script|<img|Private", page) and "<code>&#60;script&#62;" in page
        assert page.index("<h1>") < page.index("Problems") < page.index("Lag") < page.index(">Account<")
        assert monitor.get("/" + re.search(r'stylesheet" href="(.*?)"', page)[1])[0] == 200
        assert MARKUP.replace('"', '\\"') in monitor.get("/metrics")[1]


def test_the_writer_stores_a_sample(sfmirror, org, target):
    with following(sfmirror, org, target, metrics=Monitor().port) as follow:
        sample = follow.wait_until(lambda: target.dicts("SELECT * FROM _sfmirror_sample"))[0]
        assert sample["problems"] == 0 and sample["events"] <= target.checkpoint()["events"]


@on_sqlite
def test_reading_its_own_status_costs_the_writer_no_lock_and_no_descriptor(sfmirror, org, target):
    monitor = Monitor()

    def wait_for_a_reading(code):
        target.execute("INSERT INTO _sfmirror_notice VALUES (?, '', '', 'warning', '', '', '')", code)
        follow.wait_until(lambda: f'code="{code}"' in monitor.get("/metrics")[1])

    def is_the_file(link):
        return link.resolve() == Path(target.path).resolve()

    # A short hold makes the readings frequent. No warning is ever posted.
    with following(sfmirror, org, target, metrics=monitor.port, alert_after="0",
                   alert_url=f"http://127.0.0.1:{monitor.port}/") as follow:
        for number in range(6):
            wait_for_a_reading(f"reading_{number}")
        pid, inode = follow.process.pid, Path(target.path).stat().st_ino
        assert re.search(rf"POSIX +ADVISORY +READ +{pid} +\S+:{inode} ", Path("/proc/locks").read_text())
        assert sum(map(is_the_file, Path(f"/proc/{pid}/fd").iterdir())) <= 4
    assert not Path(f"{target.path}-wal").exists()


@on_sqlite
def test_status_of_a_whole_org_fits_a_screen_and_hides_nothing_from_json(sfmirror, make_org, target):
    org = make_org([])
    names = whole_org.populate(org, count=60, rows=0).ordinary
    sfmirror.run("backfill", objects=",".join(names), **org.settings())
    assert len(sfmirror.run("status").stdout.splitlines()) < 20

    failed, odd = sorted(names)[:40], sorted(names)[-1]
    fail = "UPDATE _sfmirror_object SET state = 'failed', last_error = ? WHERE object = ?"
    for number, name in enumerate(failed):
        target.execute(fail, f"{name} was refused {number} times", name)
    target.execute(fail, "a cause of its own", odd)
    text = sfmirror.run("status", expect=1).stdout
    assert text.startswith("41 problems:\n") and len(text.splitlines()) <= 40
    assert all(part in text for part in ("39 more like this", "a cause of its own", "60 objects: 19 live, 41 failed"))
    everything = sfmirror.run("status", "--all", expect=1).stdout
    assert everything.count("has failed") == 41 and all(f"\n{name} " in everything for name in names)
    document = sfmirror.run("status", "--json", expect=1).json()
    assert (len(document["problems"]), len(document["objects"])) == (41, 60)

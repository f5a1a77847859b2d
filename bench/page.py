"""The web page in a real browser: its screens on a very large mirror, and what it costs a busy writer."""

import os
import re
import shutil
import tempfile
import time
from contextlib import ExitStack, contextmanager
from statistics import median
from typing import Iterator

from harness.page import Page, start_chromium  # type: ignore[import]
from org import Org, whole_org  # type: ignore[import]

from .databases import Database
from .process import Process
from .rig import Rig

SLOWEST_SECONDS = 1.0
LEAST_RATE_KEPT = 0.9
LAST_FIELD = "A_Rather_Long_Field_Name_0799__c"
# Each screen, with what it shows last.
SCREENS = {"/": "Throughput", "/objects": "Matched", f"/objects/{whole_org.WIDE}": "Show more",
           "/rejections": "Nothing has been rejected", "/writer": " follow"}
# These ask the org, whose time counts too.
SETUP_SCREENS = {"/setup/connect": "My Domain URL", "/setup/objects": "Show more", "/setup/privacy": "Show more",
                 f"/setup/privacy/{whole_org.WIDE}": "Show more", "/setup/destination": "Lake",
                 "/setup/review": "Your mirror"}
SEARCHES = {"/setup/objects": ("Search objects", whole_org.WIDE),
            f"/setup/privacy/{whole_org.WIDE}": ("Search fields", LAST_FIELD),
            "/objects": ("Search objects", whole_org.WIDE),
            f"/objects/{whole_org.WIDE}": ("Search columns", LAST_FIELD)}

# Gives the page's own clock, which starts with its loading, at the first frame that shows the words.
SHOWN_AT = """
const [words, done] = arguments;
const look = () => document.querySelector("main")?.textContent.includes(words)
    ? requestAnimationFrame(() => done(performance.now() / 1000)) : requestAnimationFrame(look);
look();
"""


def _sfmirror(rig: Rig, settings: dict[str, str], *arguments: str) -> Process:
    return Process([rig.built("sfmirror"), *arguments, "--config", os.devnull],
                   {f"SFMIRROR_{name.upper()}": value for name, value in settings.items()})


@contextmanager
def _browser() -> Iterator[Page]:
    driver = start_chromium()
    try:
        yield Page(driver)
    finally:
        driver.quit()


@contextmanager
def _opened(rig: Rig, page: Page, database: Database) -> Iterator[str]:
    """Gives the page's address, once it shows the mirror."""
    with _sfmirror(rig, {"target": database.mirror}, "ui", "--no-browser", "--listen", "0") as ui:
        ui.wait_until(lambda: "?token=" in ui.read_output())
        address = re.findall(r"http://\S+", ui.read_output())[-1]
        page.driver.get(address)
        page.wait_for("Throughput")
        yield address.split("?")[0]
        page.driver.get("about:blank")


def _time_screen(page: Page, address: str, path: str) -> float:
    """From an empty tab to the whole screen, or from a pasted search to its result, whichever is slower."""
    page.driver.get("about:blank")
    page.driver.get(f"{address}#{path}")
    seconds = float(page.driver.execute_async_script(SHOWN_AT, {**SCREENS, **SETUP_SCREENS}[path]))
    if path in SEARCHES:
        label, text = SEARCHES[path]
        box = page.find(label)
        began = time.monotonic()
        page.script("arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))", box, text)
        page.driver.execute_async_script(SHOWN_AT, text)
        seconds = max(seconds, time.monotonic() - began)
    return seconds


def _screens(rig: Rig, page: Page) -> None:
    with Org([]) as org:
        census = whole_org.populate(org, count=rig.options.objects)
        for database in rig.databases:
            database.clear()
            settings = {**org.settings(), "target": database.mirror, "objects": ",".join(census.ordinary)}
            for command in (["backfill"], ["verify", "--record"]):
                with _sfmirror(rig, settings, *command) as process:
                    process.wait()
            with _opened(rig, page, database) as address:
                times = {path: median(_time_screen(page, address, path) for _ in range(rig.options.repeats))
                         for path in SCREENS}
            slowest = max(times, key=times.__getitem__)
            rig.report.add(f"The page's slowest screen, with {rig.options.objects:,} objects and one of 800 fields",
                           database.name, f"{times[slowest]:.2f} s, {slowest}", f"at most {SLOWEST_SECONDS:g} s",
                           times[slowest] <= SLOWEST_SECONDS)


def _setup_screens(rig: Rig, page: Page) -> None:
    with Org([]) as org, tempfile.TemporaryDirectory() as folder:
        census = whole_org.populate(org, count=rig.options.objects)
        settings = {**org.settings(), "target": f"{folder}/mirror.db", "objects": ",".join(census.ordinary)}
        with _sfmirror(rig, settings, "ui", "--no-browser", "--listen", "0") as ui:
            ui.wait_until(lambda: "?token=" in ui.read_output())
            address = re.findall(r"http://\S+", ui.read_output())[-1]
            page.driver.get(address)
            times = {path: median(_time_screen(page, address.split("?")[0], path) for _ in range(rig.options.repeats))
                     for path in SETUP_SCREENS}
            page.driver.get("about:blank")
    slowest = max(times, key=times.__getitem__)
    rig.report.add(f"Set-up's slowest screen, with {rig.options.objects:,} objects and one of 800 fields", "",
                   f"{times[slowest]:.2f} s, {slowest}", f"at most {SLOWEST_SECONDS:g} s",
                   times[slowest] <= SLOWEST_SECONDS)


def _backlog_rate(rig: Rig, database: Database, page: Page | None) -> float:
    count = rig.options.events
    rig.prepare_stream(database)
    with ExitStack() as stack:
        if page:
            stack.enter_context(_opened(rig, page, database))
        rig.org.release(count + 1)
        follow = stack.enter_context(rig.sfmirror(database, [rig.small], "follow"))
        ended = follow.wait_until(lambda: database.events_applied() >= count)
        follow.stop()
    began, _ = rig.org.rewind()[0]
    return count / (ended - began)


def _beside_writer(rig: Rig, page: Page) -> None:
    rig.org.encode(rig.small, rig.options.events, 200)
    for database in rig.databases:
        runs = [(_backlog_rate(rig, database, page), _backlog_rate(rig, database, None))
                for _ in range(rig.options.repeats)]
        watched, alone = (median(rates) for rates in zip(*runs))
        rig.report.add(f"Backlog of {rig.options.events:,} with the page open", database.name,
                       f"{watched:,.0f} events/s", f"at least {LEAST_RATE_KEPT}", watched / alone >= LEAST_RATE_KEPT,
                       baseline=f"closed {alone:,.0f} events/s", ratio=watched / alone)


def web_page(rig: Rig) -> None:
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        rig.report.skip("The page", "chromium and chromedriver are not installed")
        return
    with _browser() as page:
        _beside_writer(rig, page)
        _screens(rig, page)
        _setup_screens(rig, page)

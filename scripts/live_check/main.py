"""The command line: asks, runs the trial, and cleans up whatever became of it."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from . import login
from .changes import Changes
from .failure import Failure, Interrupted, StopRequest
from .mirror import Mirror
from .org import Org
from .records import Records, new_marker
from .report import Report, Result
from .settings import Settings, load
from .trial import Trial

EXIT_PASSED, EXIT_FAILED, EXIT_NOT_STARTED, EXIT_INTERRUPTED = 0, 1, 2, 130
TRANSPORTS = ("pubsub", "cometd")
MOST_COMPLAINTS = 10

NOTICE = """This WRITES to {org}.
It creates two accounts and a contact named {marker}, changes, merges,
deletes and undeletes them, and removes them again. The org's triggers and flows will run, and every account and
contact is read into a temporary folder. Use a Developer Edition org or a sandbox."""


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="live-check", description=(
        "Changes a few marked records in an org, follows them with sfmirror over both transports, removes them, and "
        "prints a report that holds no secret and no record's content."))
    parser.add_argument("--config", metavar="FILE", help="the settings file (default: the one that sfmirror finds)")
    parser.add_argument("--sfmirror", metavar="FILE", help="the program (default: build/sfmirror, else on PATH)")
    parser.add_argument("--timeout", metavar="SECONDS", type=int, default=120, help="for each step (default: 120)")
    parser.add_argument("--yes", action="store_true", help="write to the org without asking")
    return parser.parse_args()


def _find_program(given: str | None) -> tuple[Path, str]:
    """Its path and its version."""
    built = Path(__file__).resolve().parents[2] / "build" / "sfmirror"
    installed = None if built.exists() else shutil.which("sfmirror")
    path = Path(given or installed or built).resolve()
    try:
        return path, subprocess.run([path, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        raise Failure(f"cannot run {path}; build sfmirror, or name it with --sfmirror") from None


def _ask(settings: Settings, marker: str, agreed: bool) -> None:
    print(NOTICE.format(org=settings.get("url", "the org of token_command"), marker=marker), file=sys.stderr)
    if agreed:
        return
    if not os.isatty(0):
        raise Failure("there is no terminal to ask at; give --yes to agree")
    print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Failure("nothing was done")


def _remove(records: Records, report: Report) -> None:
    try:
        ids = records.delete_all()
    except Failure as failure:
        report.add(Result.FAILED, "clean up", "org", str(failure))
        return
    try:
        if ids:
            records.org.empty_recycle_bin(ids)
        report.add(Result.OK, "clean up", "org", f"{len(ids)} records removed")
    except Failure as failure:
        report.add(Result.NOTE, "clean up", "org", f"the records are deleted, but stay in the recycle bin: {failure}")


def _close(mirror: Mirror, report: Report) -> None:
    mirror.stop()
    for complaint in mirror.complaints()[-MOST_COMPLAINTS:]:
        report.add(Result.NOTE, "log", mirror.transport, complaint)


def _run(program: Path, settings: Settings, marker: str, timeout: float, report: Report) -> None:
    stop = StopRequest()
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sfmirror-live-check-")))
        mirrors = [Mirror(program, settings, transport, folder, stop) for transport in TRANSPORTS]
        for mirror in reversed(mirrors):
            cleanup.callback(_close, mirror, report)
        trial = Trial(mirrors, report, stop, timeout)
        trial.prepare()
        if not trial.mirrors:
            return
        try:
            org = Org(settings)
            report.hide(org.session.token)
            report.hide_address(org.session.url)
            report.add(Result.OK, "login", "org", f"by {login.method(settings)}, API {org.version}")
            stop.check()
            records = Records(org, marker)
            cleanup.callback(_remove, records, report)
            trial.play(Changes(records))
        except Failure as failure:
            report.add(Result.FAILED, "write", "org", str(failure))


def main() -> int:
    arguments = _parse_arguments()
    marker = new_marker()
    try:
        program, version = _find_program(arguments.sfmirror)
        settings = load(arguments.config)
        _ask(settings, marker, arguments.yes)
    except Failure as failure:
        print(f"live-check: {failure}", file=sys.stderr)
        return EXIT_NOT_STARTED
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED

    report = Report(settings)
    report.say(f"live-check of {version}, on {platform.system()} {platform.machine()}")
    try:
        _run(program, settings, marker, arguments.timeout, report)
    except Interrupted:
        report.say("Interrupted.")
        return EXIT_INTERRUPTED
    report.say(f"Failed: {report.failures} of the steps." if report.failures else "Passed.")
    return EXIT_FAILED if report.failures else EXIT_PASSED

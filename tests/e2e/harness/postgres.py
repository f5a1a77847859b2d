"""A throwaway PostgreSQL cluster on a loopback port."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg2

from org.ports import free_port

from .waiting import wait_until

SETTINGS = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off",
            "full_page_writes": "off", "shared_buffers": "32MB", "timezone": "UTC"}


def program(name):
    """The path of a PostgreSQL program; Debian keeps the server's off the PATH."""
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: float(path.parts[-3]))
    path = str(installed[-1]) if installed else shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"{name} not found: install the postgresql package")
    return path


def unprivileged():
    """Arguments for subprocess that drop root, under which PostgreSQL will not run."""
    if os.geteuid() != 0:
        return {}
    accounts = {account.pw_name: account for account in pwd.getpwall()}
    account = accounts.get("postgres") or accounts["nobody"]
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


class Cluster:
    """Runs from construction until destroy(). Keyword arguments are server settings."""

    def __init__(self, **settings):
        self._settings = {**SETTINGS, **settings}
        self._account = unprivileged()
        self._server = None
        self._databases = 0
        self.directory = Path(tempfile.mkdtemp(prefix="sfmirror-pg-"))
        if self._account:
            os.chown(self.directory, self._account["user"], self._account["group"])
        subprocess.run([program("initdb"), "--pgdata=data", "--username=postgres", "--auth=trust", "--no-sync",
                        "--encoding=UTF8", "--locale=C.UTF-8"],
                       cwd=self.directory, check=True, stdout=subprocess.DEVNULL, **self._account)
        self.port = free_port()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.destroy()

    @property
    def log(self):
        return (self.directory / "log").read_text(errors="replace")

    def start(self):
        options = [f"--{name}={value}" for name, value in {**self._settings, "port": self.port}.items()]
        with open(self.directory / "log", "ab") as log:
            self._server = subprocess.Popen([program("postgres"), "-D", "data", *options], cwd=self.directory,
                                            stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._account)
        wait_until(lambda: self._server.poll() is not None or self.execute("SELECT 1"), timeout=60)
        assert self._server.poll() is None, f"PostgreSQL did not start:\n{self.log}"

    def stop(self, crash=False):
        if self._server.poll() is None:
            self._server.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._server.wait()

    def restart(self, crash=False):
        self.stop(crash)
        self.start()

    def destroy(self):
        self.stop(crash=True)
        shutil.rmtree(self.directory, ignore_errors=True)

    def connect(self, database="postgres", user="postgres", **options):
        connection = psycopg2.connect(host="127.0.0.1", port=self.port, dbname=database, user=user,
                                      sslmode="disable", gssencmode="disable", client_encoding="UTF8", **options)
        connection.autocommit = True
        return connection

    def execute(self, sql, database="postgres"):
        """Runs SQL as the superuser, and returns its rows if it has any."""
        with closing(self.connect(database)) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def create_database(self):
        """Returns the name of a new database and of its owner, a role with no other rights."""
        self._databases += 1
        name = f"mirror_{self._databases}"
        self.execute(f"CREATE ROLE {name} LOGIN")
        self.execute(f"CREATE DATABASE {name} OWNER {name}")
        return name

    def drop_database(self, name):
        self.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

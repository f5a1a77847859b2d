"""The readers. Each has `rows(lake, table)`, which gives a list of dicts whose values are text, numbers or booleans."""

import json
import subprocess
import time
import urllib.request
import uuid
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path

from org.ports import free_port

from .s3 import KEY_ID, REGION, SECRET
from .tools import Server, bare_environment, tool


class DeltaRs:
    """One process for many requests, because it is slow to start."""

    def __init__(self, folder):
        command = [tool("delta-rs") / "bin/python", "-I", Path(__file__).with_name("read_delta_rs.py")]
        self._child = subprocess.Popen(command, env=bare_environment(folder), stdin=subprocess.PIPE,
                                       stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._child.kill()
        self._child.communicate()

    def call(self, do, lake, table, **arguments):
        """`do` names a function of read_delta_rs.py."""
        options = {**lake.s3.environment(), "AWS_ALLOW_HTTP": "true"} if lake.s3 else {}
        print(json.dumps({"do": do, "location": f"{lake.url}/{table}", "options": options, **arguments}),
              file=self._child.stdin, flush=True)
        reply = json.loads(self._child.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def read(self, lake, table, **arguments):
        """`version`, `rows`, `types`, `protocol`, and the count of `files`."""
        return self.call("read", lake, table, **arguments)

    def rows(self, lake, table):
        return self.read(lake, table)["rows"]


class ClickHouse:
    def __init__(self, folder):
        self._folder = folder

    def rows(self, lake, table):
        source = (f"deltaLake('{lake.s3.url}/{lake.url.removeprefix('s3://')}/{table}/', '{KEY_ID}', '{SECRET}')"
                  if lake.s3 else f"deltaLakeLocal('{lake.url}/{table}')")
        script = "require('fs').writeFileSync('rows', require(process.argv[1]).query(process.argv[2], 'JSONEachRow'))"
        subprocess.run(["node", "-e", script, tool("clickhouse") / "node_modules/chdb", f"SELECT * FROM {source}"],
                       cwd=self._folder, env=bare_environment(self._folder), check=True)
        return [json.loads(line, parse_float=Decimal) for line in (self._folder / "rows").read_bytes().splitlines()]


class Trino:
    """A coordinator and a worker, with a Delta Lake catalog named delta that reads folders and the S3 server."""

    def __init__(self, folder, s3):
        self._folder, self._s3 = folder, s3
        self._stack = ExitStack()
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def _start_node(self, name, port):
        home, folder = tool("trino"), self._folder / name
        (folder / "etc/catalog").mkdir(parents=True)
        (folder / "plugin").mkdir()
        (folder / "plugin/delta-lake").symlink_to(home / "opt/trino-server/plugin/delta-lake")
        files = {
            "etc/config.properties": {
                "coordinator": str(name == "coordinator").lower(), "http-server.http.port": port,
                "discovery.uri": self.url, "node.environment": "lake", "node.id": name, "node.bind-ip": "127.0.0.1",
                "node.internal-address": "127.0.0.1", "http-server.log.enabled": "false"},
            "etc/catalog/delta.properties": {
                "connector.name": "delta_lake", "delta.register-table-procedure.enabled": "true",
                "hive.metastore": "file", "hive.metastore.catalog.dir": f"file://{self._folder}/metastore",
                "hive.s3.endpoint": self._s3.url, "hive.s3.path-style-access": "true", "hive.s3.ssl.enabled": "false",
                "hive.s3.aws-access-key": KEY_ID, "hive.s3.aws-secret-key": SECRET}}
        for path, properties in files.items():
            (folder / path).write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        return Server([home / "bin/java", "-Xmx1500m", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1",
                       "-Djdk.attach.allowAttachSelf=true", "-Dcom.amazonaws.sdk.disableEc2Metadata=true",
                       f"-Daws.region={REGION}", "-Dconfig=etc/config.properties", "-cp",
                       f"{home}/opt/trino-server/lib/*", "io.trino.server.TrinoServer"], folder)

    def __enter__(self):
        ports = [free_port(), free_port()]
        self.url = f"http://127.0.0.1:{ports[0]}"
        with ExitStack() as stack:
            nodes = [stack.enter_context(self._start_node(*node)) for node in zip(("coordinator", "worker"), ports)]
            for node in nodes:
                node.wait_until(lambda: "SERVER STARTED" in node.log.read_text(errors="replace"))
            active = "SELECT * FROM system.runtime.nodes WHERE state = 'active'"
            nodes[0].wait_until(lambda: len(self.query(active)) == 2)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def query(self, sql):
        headers = {"X-Trino-User": "test", "X-Trino-Time-Zone": "UTC"}
        request, names, rows = urllib.request.Request(f"{self.url}/v1/statement", sql.encode(), headers), [], []
        while request:
            with self._opener.open(request, timeout=120) as reply:
                page = json.load(reply)
            if "error" in page:
                raise OSError(f"Trino: {page['error']['message']}")
            names = [column["name"] for column in page.get("columns", [])] or names
            rows += page.get("data", [])
            request = "nextUri" in page and urllib.request.Request(page["nextUri"], headers=headers)
            time.sleep(0.01)
        return [dict(zip(names, row)) for row in rows]

    def run_script(self, script):
        for statement in script.split(";\n")[:-1]:
            self.query(statement)

    def rows(self, lake, table):
        """Under a new name each time, so that nothing comes from a cache."""
        name, scheme = f"t{uuid.uuid4().hex}", "" if lake.s3 else "file://"
        self.query("CREATE SCHEMA IF NOT EXISTS delta.test")
        self.query(f"CALL delta.system.register_table('test', '{name}', '{scheme}{lake.url}/{table}')")
        self.query("CALL delta.system.flush_metadata_cache()")
        return self.query(f"SELECT * FROM delta.test.{name}")

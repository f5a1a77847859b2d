"""The two kinds of lake, behind one way to look at their files."""

import json
import re

from .s3 import BUCKET


class Lake:
    """`url` is the lake setting, and `env` what else sfmirror needs. Paths start with the table's name."""

    s3 = None
    env = {}

    def versions(self, table):
        commit = re.compile(rf"{table}/_delta_log/(\d+)\.json")
        return [int(found[1]) for found in map(commit.fullmatch, self.paths()) if found]

    def actions(self, table, version, kind):
        lines = self.read(f"{table}/_delta_log/{version:020}.json").splitlines()
        return [action[kind] for action in map(json.loads, lines) if kind in action]

    def data_files(self, table):
        return [path for path in self.paths() if path.startswith(f"{table}/part-")]

    def contents(self):
        return {path: self.read(path) for path in self.paths()}


class FolderLake(Lake):
    def __init__(self, folder):
        self.folder, self.url = folder, str(folder)

    def paths(self):
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*") if path.is_file())

    def read(self, path):
        return (self.folder / path).read_bytes()

    def write(self, path, content):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(content)


class S3Lake(Lake):
    def __init__(self, s3, prefix=None):
        self.s3, self.env, self._prefix = s3, s3.environment(), prefix or s3.new_prefix()
        self.url = f"s3://{BUCKET}/{self._prefix}"

    def paths(self):
        return sorted(key.removeprefix(f"{self._prefix}/") for key in self.s3.keys(f"{self._prefix}/"))

    def read(self, path):
        status, content = self.s3.request("GET", f"/{self._prefix}/{path}")
        assert status == 200
        return content

    def write(self, path, content):
        assert self.s3.request("PUT", f"/{self._prefix}/{path}", body=content)[0] == 200

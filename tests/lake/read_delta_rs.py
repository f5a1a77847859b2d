"""Run by the Python that has deltalake. Answers each line, a JSON request, with the table that it names."""

import json
import sys

import pyarrow
from deltalake import DeltaTable, QueryBuilder, write_deltalake


def read(location, options, version=None, sql="SELECT * FROM t"):
    table = DeltaTable(location, version=version, storage_options=options)
    # The path through pyarrow refuses deletion vectors.
    rows = pyarrow.table(QueryBuilder().register("t", table).execute(sql).read_all()).to_pylist()
    protocol = table.protocol()
    return {"version": table.version(), "rows": rows, "files": len(table.file_uris()),
            "protocol": [protocol.min_reader_version, protocol.min_writer_version],
            "types": {field["name"]: field["type"] for field in json.loads(table.schema().to_json())["fields"]}}


def create(location, options):
    write_deltalake(location, pyarrow.table({"id": ["theirs"]}), storage_options=options)


def delete(location, options, predicate):
    DeltaTable(location, storage_options=options).delete(predicate)


def describe_parquet(location, options):
    import pyarrow.parquet
    return pyarrow.parquet.read_metadata(location).to_dict()


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = {"result": globals()[request.pop("do")](**request)}
    except Exception as error:
        reply = {"error": repr(error)}
    print(json.dumps(reply, default=str), flush=True)

"""Writes each fuzz target's first inputs, and a dictionary of the words in them, into the folder given."""

import base64
import hashlib
import json
import re
import sys
from pathlib import Path

SCHEMA = Path(__file__).with_name("event.avsc").read_bytes()
AVRO = (b"\x0eAccount\x02\x24001000000000001AAA\x00\x02\x02k\x02\x00\x04\x080x0A\x0c2-0x03\x00"
        b"\x02\x02x\x02\x02\x02y\x00\x00\x02\x02\x00\x00\x00\x00")


def recorded_files() -> list[bytes]:
    header = {"entityName": "Account", "recordIds": ["001000000000001"], "changeType": "UPDATE",
              "transactionKey": "k", "commitTimestamp": 1700000000000, "changedFields": ["Name", "Home.City"]}
    cometd = {"ChangeEventHeader": header, "Name": None, "Home": {"City": "\u00c5s"}, "Notes": {"diff": "---"}}
    pubsub = {"ChangeEventHeader": {**header, "changedFields": ["0x02", "2-0x01"], "nulledFields": ["0x08"]},
              "CreatedDate": {"long": 5}, "Home": {"a.Address": {"City": {"string": "x"}}}, "Phone": None}
    inner = {"schema": "s", "payload": cometd, "types": {"Name.LastName": "date"}, "event": {"replayId": 7}}
    values = [
        [{"channel": "/meta/connect"}, {"data": inner}],
        {"detail": pubsub},
        {"value": json.dumps(inner)},
        {"Records": [{"kinesis": {"data": base64.b64encode(json.dumps(inner).encode()).decode()}}]},
        {"schema": {"fields": [{"field": "Born", "name": "org.apache.kafka.connect.data.Date"}]},
         "payload": {**cometd, "LastName": "x", "Born": -1.5e3, "_ObjectType": "x"}},
        {"events": [{"event": {"schemaId": "s", "payload": list(AVRO)}, "replayId": "AAc="}]},
    ]
    return [json.dumps(value, indent=indent).encode() + b"\n" for value in values for indent in (None, 1)]


def lake_files() -> list[bytes]:
    file = {"id": "00000000-0001-8000-8000-000000000000", "sha256": "0" * 64, "size": 40}
    data = {"rows": 5, "marked": 1, "data": file, "row_list": file, "vector": file, "written_at": 1, "least_key": "a",
            "greatest_key": "b", "first_synced": 1, "last_synced": 2}
    key_range = {"digest": "f" * 16, "rows": 4, "from": "a", "files": [data]}
    manifest = {"format": 1, "deletion_vectors": True, "version": 1, "mirror": "m", "table_id": "t", "created_at": 1,
                "key": "id", "stamp": "at", "purge_below": 1, "erased_at": 1, "ranges": [key_range, key_range],
                "columns": [{"type": "decimal(38,10)", "name": "n", "origin": "long/0"}]}
    commit = {"commitInfo": {"sfmirror": {"manifest": file["id"], **file}}}
    return [json.dumps(manifest).encode(), json.dumps(commit).encode(), b"%020d.json" % 7, b"<Key>a&amp;&#x42;</Key>"]


def main() -> None:
    folder = Path(sys.argv[1])
    files = recorded_files()
    digest = hashlib.sha256(b"a\r\nB\r\nc").hexdigest().encode()
    seeds = {
        "avro_data": [AVRO],
        "avro_schema": [SCHEMA + b"\0" + AVRO],
        "bitmap": [b"0x0400800000000000000000", b"6-0x0180"],
        "delta_log": lake_files(),
        "diff": [b"a\r\nb\r\nc\0--- \n+++ " + digest + b"\n@@ -2,1 +2,1 @@\n-b\n+B"],
        "envelope": files + [b"Subscribed: x\nReceived:\n" + files[0][:90] + b"\n\xef\xbb\xbf" + files[2]],
        "grpc_frame": [b"\0\0\0\0\2hi\0\0\0\0\0"],
        "heroku_mapping": [(Path(__file__).parents[2] / "examples" / "heroku-mapping.json").read_bytes()],
        "json": files + [rb'["\ud83d\ude00\u0000", 1e-7, true]'],
        "settings_edit": [b"a #b\0# url = x\r\n[s]\n URL: 'u'\rtarget = t\ntarget_file =", b"\0url = u\n"],
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(data)
    words = set(re.findall(r"[A-Za-z_]{3,20}", (SCHEMA + b"".join(files)).decode()))
    (folder / "words.dict").write_text("".join(f'"{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    main()

"""Writes each fuzz target's first inputs, and a dictionary of the words in them, into the folder given."""

import base64
import hashlib
import json
import re
import sys
from pathlib import Path

SCHEMA = Path(__file__).with_name("event.avsc").read_bytes()
ID = "001000000000001AAA"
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


def replies() -> dict[str, list[bytes]]:
    """Of the org, and of an S3 server."""
    record = {"attributes": {"type": "Account"}, "Id": ID, "Name": 'a "]}', "Size": 1.25e7, "At": None}
    fields = [{"name": "Id", "type": "id"}, {"name": "Home", "type": "address"},
              {"name": "HomeCity", "type": "string", "length": 40, "compoundFieldName": "Home"},
              {"name": "Kind__c", "type": "picklist", "picklistValues": [{"value": "a", "active": True}]},
              {"name": "OwnerId", "type": "reference", "referenceTo": ["User"], "relationshipName": "Owner"},
              {"name": "SystemModstamp", "type": "datetime", "filterable": True, "calculated": False}]
    connect = {"channel": "/meta/connect", "successful": False, "error": "403::Unknown client", "clientId": "c",
               "advice": {"interval": 0, "timeout": 110000, "reconnect": "none"}}
    values = {
        "cometd_reply": [[{"channel": "/data/ChangeEvents", "data": {"event": {"replayId": 7}}}, connect]],
        "describe": [{"name": "Account", "keyPrefix": "001", "queryable": True, "fields": fields}],
        "record_stream": [{"totalSize": 2, "records": [record, record], "done": True}, [record]],
    }
    return {name: [json.dumps(value).encode() for value in examples] for name, examples in values.items()} | {
        "csv_rows": [b'"Id","Name","Size","At"\n"%s","a ""b""\r\nc","1.5E3","2026-12-25T08:15:30.000Z"\n' % ID.encode(),
                     b'At,size,Name,Id\r\n,,,%s' % ID[:15].encode()],
        "pubsub_message": [b"\n\x0f\n\x09\n\x01i\x12\x01s\x1a\x01p\x12\x02\x00\x07\x12\x02\x00\x07\x20\x05",
                           b"\n\x02{}\x12\x01s", b"\x12\x02\x00\x09\x20\x01"],
        "s3_listing": [b"<R><Contents><Key>a&amp;&#x42;&#67;</Key></Contents><Contents><Key>b</Key></Contents></R>"],
    }


def texts() -> dict[str, list[bytes]]:
    """What people type, and what is stored as text."""
    query = "/services/data/v62.0/query/01g-2000"
    examples = {
        "callback": ["http://localhost/OauthRedirect?code=a%3D+&state=right#x", "?error=e&error_description=d"],
        "codec": ["00ff", "aGk=", "a-_b", "%41%zz"],
        "cursor": [f"rest # 5 {query}", f"bulk # 5 {query}  x",
                   "bulk # 0 /services/data/v62.0/jobs/query/750 locator",
                   f"by-id # {ID[:15]} 001000000000009 rest # 0 {query}",
                   "by-time:SystemModstamp # 000000000000001 000000000000009 start"],
        "id_list": [f"# Asked for\n{ID}\n'{ID[:15]}'", f'Title\n\nName;"Id"\r\n"a;b";{ID}\r\n', f"[{ID}, {ID}]"],
        "row_filter": [r"Account(Name = 'a\')' AND (Owner.Name != null)), Case(IsClosed = false)"],
        "settings_file": ["# A mirror\nurl = https://example.test\nobjects = Account, *__c\nsettle = 1.5s\n"
                          "poll_every = 5m, Case=1h\nexclude = Contact.Email\napi_reserve = 20%\n"
                          "where = Case(IsClosed = false)\nindex = Case.Subject\nlisten = 127.0.0.1:9\n"],
        "url": ["https://example.test" + query, query, "http://127.0.0.1:80/", "http://[::1]:9", "example.test:7443"],
        "value": ["2026-12-25T08:15:30.250+01:00", "2026W527T0815Z", "2026-359", "08:15:30,5", "-1.250e+7", "true",
                  "1.5h", ID[:15], '["a", 1]', "1798200000000", "\u00c5s"],
    }
    return {name: [text.encode() for text in inputs] for name, inputs in examples.items()}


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
    } | replies() | texts()
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(data)
    words = set(re.findall(r"[A-Za-z_]{3,20}", (SCHEMA + b"".join(files)).decode()))
    (folder / "words.dict").write_text("".join(f'"{word}"\n' for word in sorted(words)))


if __name__ == "__main__":
    main()

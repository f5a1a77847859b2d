"""The REST API under /services/data: routing, the daily allowance, describes, queries and retrieval."""

import re

from . import soql
from .composite import Composite
from .conditional import ConditionalReplies
from .describe import event_summary, summary
from .ids import long_form, make_id
from .model import COMPOUND_TYPES
from .setup_objects import find_setup_object
from .values import as_json
from .web import ApiError, json_response, not_found

OLDEST_VERSION = 31
MAX_RETRIEVED_IDS = 2000


class Rest:
    def __init__(self, org):
        self._org = org
        self.newest_version = 66
        self.page_size = 2000
        self.allowance = 100_000
        self.used_by_others = 0
        self.calls = 0
        self.queries = []
        self.record_counts = {}
        self._composite = Composite(org)
        self._conditional = ConditionalReplies(org)
        self._cursors = {}
        self._cursors_opened = 0
        self._routes = [
            ("GET", "limits", self._limits),
            ("GET", "limits/recordCount", self._record_count),
            ("GET", "sobjects", self._list_objects),
            ("GET", r"sobjects/(\w+)/describe", self._describe),
            ("GET", r"sobjects/(\w+)/eventSchema", self._schema_by_name),
            ("GET", r"event/eventSchema/([\w-]+)", self._schema_by_id),
            ("GET", "(query|queryAll|tooling/query)", self._query),
            ("GET", r"(?:query|queryAll|tooling/query)/(\w+)-(\d+)", self._next_page),
            ("GET", r"composite/sobjects/(\w+)", self._retrieve),
            ("POST", r"composite/sobjects/(\w+)", self._retrieve),
            ("POST", r"tooling/sobjects/(\w+)", org.tooling.create),
            *org.writes.rest_routes,
            ("POST", "jobs/query", org.bulk.create),
            ("GET", r"jobs/query/(\w+)", org.bulk.poll),
            ("PATCH", r"jobs/query/(\w+)", org.bulk.abort),
            ("DELETE", r"jobs/query/(\w+)", org.bulk.delete),
            ("GET", r"jobs/query/(\w+)/results", org.bulk.results)]

    @property
    def remaining(self):
        return max(0, self.allowance - self.used_by_others - self.calls)

    def spend_allowance(self, leaving=0):
        self.used_by_others = self.allowance - self.calls - leaving

    def restore_allowance(self):
        self.used_by_others = -self.calls

    def expire_cursors(self):
        self._cursors.clear()

    def find_object(self, name):
        return self._org.find_object(name) or find_setup_object(self._org, name)

    def handle(self, request):
        if request.path.rstrip("/") == "/services/data":
            return json_response([{"label": f"Release {number}", "url": f"/services/data/v{number}.0",
                                   "version": f"{number}.0"}
                                  for number in range(OLDEST_VERSION, self.newest_version + 1)])
        if not self._org.oauth.is_valid(self._org.oauth.bearer_token(request)):
            return ApiError(401, "INVALID_SESSION_ID", "Session expired or invalid").response()
        try:
            if request.is_composite:
                self._split_path(request)
                response = self._composite.handle(request, is_batch=request.path.rstrip("/").endswith("/batch"))
            else:
                response = self.answer(request)
        except ApiError as error:
            response = error.response()
        if response:
            response.headers["Sforce-Limit-Info"] = f"api-usage={self.allowance - self.remaining}/{self.allowance}"
        return response

    def admit(self, counts=True):
        with self._org.lock:
            if not self._org.permissions.api_enabled:
                raise ApiError(403, "API_DISABLED_FOR_ORG", "The REST API is not enabled for this Organization.")
            if not self.remaining:
                raise ApiError(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded.")
            self.calls += counts

    def answer(self, request, counts=True):
        with self._org.lock:
            try:
                if counts:
                    self.admit()
                return self._route(request)
            except ApiError as error:
                return error.response()

    def _split_path(self, request):
        versioned = re.fullmatch(r"/services/data/v(\d+)\.0/(.*?)/?", request.path)
        if not versioned or int(versioned[1]) > self.newest_version:
            raise not_found()
        if int(versioned[1]) < OLDEST_VERSION:
            raise ApiError(410, "UNSUPPORTED_API_VERSION", "The requested API version is no longer supported")
        return int(versioned[1]), versioned[2]

    def _route(self, request):
        version, resource = self._split_path(request)
        matches = {method: (handler, match) for method, pattern, handler in self._routes
                   if (match := re.fullmatch(pattern, resource))}
        if not matches:
            raise not_found()
        if request.method not in matches:
            raise ApiError(405, "METHOD_NOT_ALLOWED", f"HTTP Method '{request.method}' not allowed.")
        handler, match = matches[request.method]
        return handler(request, version, *match.groups())

    def _require_object(self, name):
        sobject = self._org.find_object(name)
        if sobject is None:
            raise not_found()
        return sobject

    def _limits(self, request, version):
        org = self._org
        if not org.permissions.view_setup:
            raise ApiError(403, "API_DISABLED_FOR_ORG", "limits resource is not enabled")
        monthly = org.bus.monthly_entitlement
        return json_response({name: {"Max": maximum, "Remaining": remaining} for name, maximum, remaining in (
            ("DailyApiRequests", self.allowance, self.remaining),
            ("DailyBulkV2QueryFileStorageMB", 976_562, 0 if org.bulk.is_storage_spent else 976_562),
            ("DailyBulkV2QueryJobs", org.bulk.allowance, org.bulk.remaining),
            ("DailyDeliveredPlatformEvents", org.bus.allowance, org.bus.remaining),
            ("DurableStreamingApiConcurrentClients", 1000, 1000 - org.cometd.live),
            ("MonthlyPlatformEventsUsageEntitlement" if version >= 48 else "MonthlyPlatformEvents",
             monthly, monthly and monthly - org.bus.used_this_month)) if maximum is not None})

    def _record_count(self, request, version):
        if not self._org.permissions.view_setup:
            raise ApiError(403, "API_DISABLED_FOR_ORG", "limits resource is not enabled")
        asked = set(filter(None, request.parameters.get("sObjects", "").lower().split(",")))
        counts = {name: self.record_counts.get(name, sum(not soql.needs_query_all(row) for row in each.rows.values()))
                  for name, each in self._org.objects.items()
                  if self._org.may_read(each) and not each.flags.get("associateEntityType")
                  and not name.endswith(("__x", "__b")) and (not asked or name.lower() in asked)}
        return json_response({"sObjects": [{"count": count, "name": name} for name, count in counts.items() if count]})

    def _list_objects(self, request, version):
        readable = [sobject for sobject in self._org.objects.values() if self._org.may_read(sobject)]
        entries = [*map(summary, readable), *(event_summary(sobject) for sobject in readable if sobject.cdc)]
        for entry in entries:
            url = f"/services/data/v{version}.0/sobjects/{entry['name']}"
            entry["urls"] = {"rowTemplate": url + "/{ID}", "describe": url + "/describe", "sobject": url}
        return self._conditional.reply(request, version, {
            "encoding": "UTF-8", "maxBatchSize": 200, "sobjects": sorted(entries, key=lambda entry: entry["name"])})

    def _describe(self, request, version, name):
        name = self._require_object(name).name
        return self._conditional.reply(request, name, self._org.describe(name))

    def _schema_by_name(self, request, version, event_name):
        sobject = self._org.bus.object_of("/data/" + event_name)
        if sobject is None:
            raise not_found()
        return self._schema_by_id(request, version, self._org.event_schema(sobject.name).id)

    def _schema_by_id(self, request, version, schema_id):
        if schema_id not in self._org.schemas:
            raise not_found()
        definition = self._org.schemas[schema_id].definition
        if request.parameters.get("payloadFormat") != "COMPACT":
            definition = {"name": definition["name"], "type": "expanded-record", "fields": []}
        return json_response({**definition, "uuid": schema_id})

    def _query(self, request, version, resource):
        text = request.parameters.get("q", "")
        self.queries.append(text)
        is_tooling = resource == "tooling/query"
        query = soql.parse(self._org, text, self._org.tooling.find_object if is_tooling else self.find_object)
        include_deleted = resource == "queryAll"
        self._org.refusals.check_query(query, include_deleted)
        rows = query.rows(include_deleted)
        if not query.fields:
            return json_response({"totalSize": len(rows), "done": True, "records": []})
        if is_tooling and len(rows) > 1 and any(field.name in ("FullName", "Metadata") for field in query.fields):
            raise soql.malformed("When retrieving results with Metadata or FullName fields, the query "
                                 "qualifications must specify no more than one row for retrieval.")
        self._cursors_opened += 1
        cursor_id = make_id("01g", self._cursors_opened)
        self._cursors[cursor_id] = query, [row["Id"] for row in rows], include_deleted
        return self._next_page(request, version, cursor_id, "0")

    def _next_page(self, request, version, cursor_id, offset):
        """A cursor fixes the ids only: each page shows its rows as they are when it is asked for."""
        if cursor_id not in self._cursors:
            raise ApiError(400, "INVALID_QUERY_LOCATOR", "invalid query locator")
        query, ids, include_deleted = self._cursors[cursor_id]
        fields = [soql.require_field(query.sobject, field.name) for field in query.fields]
        end = int(offset) + self._page_size(request, fields)
        rows = filter(None, map(query.sobject.rows.get, ids[int(offset):end]))
        page = {"totalSize": len(ids), "done": end >= len(ids)}
        if not page["done"]:
            resource = "tooling/query" if "/tooling/" in request.path else "query"
            page["nextRecordsUrl"] = f"/services/data/v{version}.0/{resource}/{cursor_id}-{end}"
        page["records"] = [self._record(version, query.sobject, fields, row) for row in rows
                           if include_deleted or not soql.needs_query_all(row)]
        return json_response(page)

    def _page_size(self, request, fields):
        if any(field.type == "base64" for field in fields):
            return 1
        hint = re.fullmatch(r"batchSize=(\d+)", request.headers.get("sforce-query-options", ""))
        wanted = max(200, int(hint[1])) if hint else 2000
        return min(self.page_size, wanted, 200 if sum(field.is_long_text for field in fields) > 1 else 2000)

    def _retrieve(self, request, version, name):
        sobject = self._require_object(name)
        asked = (request.json() if request.method == "POST"
                 else {key: value.split(",") for key, value in request.parameters.items()})
        if not asked.get("ids") or not asked.get("fields"):
            raise ApiError(400, "MISSING_ARGUMENT", "The ids and fields are required")
        if len(asked["ids"]) > MAX_RETRIEVED_IDS:
            raise ApiError(400, "EXCEEDED_ID_LIMIT", f"record limit reached. cannot retrieve {len(asked['ids'])} ids")
        fields = [soql.require_field(sobject, field_name) for field_name in asked["fields"]]
        self._org.refusals.check_fields(sobject, fields)
        unseen = self._org.unseen_ids(sobject)
        rows = [sobject.rows.get(long_form(record_id)) for record_id in asked["ids"]]
        return json_response([
            self._record(version, sobject, fields, row)
            if row and not soql.needs_query_all(row) and row["Id"] not in unseen else None for row in rows])

    def _record(self, version, sobject, fields, row):
        url = f"/services/data/v{version}.0/sobjects/{sobject.name}/{row.get('ShownId') or row['Id']}"
        record = {"attributes": {"type": sobject.name, "url": url}}
        for field in fields:
            value = as_json(field.type, self._org.value(field, row))
            if field.type in COMPOUND_TYPES:
                parts = {part.part[0].lower() + part.part[1:]: as_json(part.type, row.get(part.name))
                         for part in sobject.parts(field.name)}
                value = parts if any(parts.values()) else None
            elif field.type == "base64" and value is not None:
                value = f"{url}/{field.name}"
            parent, _, name = field.name.rpartition(".")
            (record.setdefault(parent, {"attributes": {"type": parent}}) if parent else record)[name] = value
        return record

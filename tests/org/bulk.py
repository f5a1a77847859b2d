"""Bulk API 2.0 query jobs."""

import base64
import dataclasses

from . import soql
from .ids import make_id
from .model import COMPOUND_TYPES
from .values import Raw, as_text
from .web import ApiError, Response, json_response, not_found

DELIMITERS = {"COMMA": ",", "TAB": "\t", "PIPE": "|", "SEMICOLON": ";", "CARET": "^", "BACKQUOTE": "`"}
LINE_ENDINGS = {"LF": "\n", "CRLF": "\r\n"}
RUNNING = ("UploadComplete", "InProgress")


class Export:
    """A query's rows as they were at one moment. Pages are rendered once, when first asked for."""

    def __init__(self, org, query, include_deleted, delimiter, line_ending):
        self._fields = query.fields
        self._separator = f'"{DELIMITERS[delimiter]}"'
        self._line_ending = LINE_ENDINGS[line_ending]
        self._pages = {}
        self.rows = query.rows(include_deleted)
        computed = [field for field in query.fields
                    if field.formula or (field.type == "id" and not query.sobject.has_ids)]
        if computed:
            self.rows = [{**row, **{field.name: org.value(field, row) for field in computed}} for row in self.rows]

    def _line(self, cells):
        return f'"{self._separator.join(cells)}"{self._line_ending}'

    def csv(self, start=0, end=None):
        columns = [(field.name, field.type, False if field.type == "boolean" else None) for field in self._fields]
        lines = [self._line(field.name for field in self._fields)]
        for row in self.rows[start:end]:
            lines.append(self._line([
                "" if (value := row.get(name, default)) is None else as_text(kind, value).replace('"', '""')
                for name, kind, default in columns]))
        return "".join(lines).encode()

    def page(self, start, end, compressed):
        if (start, end, compressed) not in self._pages:
            page = self._pages[start, end, compressed] = Response(200, self.csv(start, end))
            if compressed:
                page.compress()
        page = self._pages[start, end, compressed]
        return Response(200, page.body, {**page.headers, "Content-Type": "text/csv"})


@dataclasses.dataclass
class Job:
    query: str
    version: int
    info: dict
    export: Export
    created_at: float
    failure: str = None
    state: str = "UploadComplete"
    polls: int = 0
    deleted: bool = False


def _locator(offset):
    return base64.urlsafe_b64encode(str(offset).encode()).decode().rstrip("=")


class Bulk:
    def __init__(self, org):
        self._org = org
        self.page_size = 50_000
        self.polls_until_complete = 1
        self.startup_delay = 0
        self.startup_delays = {}
        self.most_waiting = 0
        self.allowance = 10_000
        self.used_by_others = 0
        self.is_storage_spent = False
        self.gzip = True
        self.reuse_exports = False
        self.jobs = {}
        self._failures = []
        self._exports = {}
        self._offsets = {}

    @property
    def remaining(self):
        return max(0, self.allowance - self.used_by_others - len(self.jobs))

    @property
    def waiting(self):
        """The jobs whose end no poll has shown yet."""
        return sum(job.state in RUNNING and not job.deleted for job in list(self.jobs.values()))

    def spend_allowance(self, leaving=0):
        self.used_by_others = self.allowance - len(self.jobs) - leaving

    def restore_allowance(self):
        self.used_by_others = -len(self.jobs)
        self.is_storage_spent = False

    def fail_next_job(self, message="INTERNAL_ERROR: simulated failure", times=1):
        self._failures += [message] * times

    def expire_jobs(self):
        for job in self.jobs.values():
            job.deleted = True

    def csv(self, text):
        """The whole result of a query, as one CSV file."""
        with self._org.lock:
            return Export(self._org, self._parse(text), False, "COMMA", "LF").csv()

    def _parse(self, text):
        try:
            query = soql.parse(self._org, text, self._org.rest.find_object)
        except soql.RestrictionError as error:
            raise ApiError(400, "API_ERROR", error.message) from None
        if not query.sobject.bulk:
            raise ApiError(400, "INVALIDENTITY", f"Entity '{query.sobject.name}' is not supported by the Bulk API.")
        if not query.fields or query.offset:
            raise ApiError(400, "API_ERROR", "Aggregate Relationships and OFFSET not supported in Bulk Query")
        if any(field.type in COMPOUND_TYPES for field in query.fields):
            raise ApiError(400, "API_ERROR", "Selecting compound data not supported in Bulk Query")
        if any(field.type == "base64" for field in query.fields):
            raise ApiError(400, "API_ERROR", "Blob field not supported in Bulk V2 Query with CSV content type")
        return query

    def _export(self, text, *options):
        query = self._parse(text)
        if not self.reuse_exports:
            return Export(self._org, query, *options)
        key = text, options, self._org.data_version
        if key not in self._exports:
            self._exports[key] = Export(self._org, query, *options)
        return self._exports[key]

    def create(self, request, version):
        body = request.json()
        operation, text = body.get("operation"), body.get("query")
        delimiter, line_ending = body.get("columnDelimiter", "COMMA"), body.get("lineEnding", "LF")
        if (operation not in ("query", "queryAll") or not text or delimiter not in DELIMITERS
                or line_ending not in LINE_ENDINGS or body.get("contentType", "CSV") != "CSV"):
            raise ApiError(400, "INVALIDJOB", "Invalid job request")
        if not self.remaining:
            raise ApiError(400, "LIMIT_EXCEEDED", f"Max bulk v2 query jobs ({self.allowance}) per 24 hrs reached")
        if self.is_storage_spent:
            raise ApiError(400, "LIMIT_EXCEEDED",
                           "Max bulk v2 query result size stored (1000000000) kb per 24 hrs has been exceeded")
        query = self._parse(text)
        export = self._export(text, operation == "queryAll", delimiter, line_ending)
        now = as_text("datetime", self._org.now(), "+0000")
        info = {
            "id": make_id("750", len(self.jobs) + 1), "operation": operation,
            "object": query.sobject.name, "createdById": self._org.user_id, "createdDate": now,
            "systemModstamp": now, "concurrencyMode": "Parallel", "contentType": "CSV",
            "apiVersion": Raw(f"{version}.0"), "lineEnding": line_ending, "columnDelimiter": delimiter}
        failure = (self._failures.pop(0) if self._failures
                   else self._org.refusals.job_failure(query, operation == "queryAll"))
        job = self.jobs[info["id"]] = Job(text, version, info, export, self._org.time(), failure)
        self.most_waiting = max(self.most_waiting, self.waiting)
        return json_response({**info, "state": job.state})

    def _job(self, job_id):
        if job_id not in self.jobs or self.jobs[job_id].deleted:
            raise not_found()
        return self.jobs[job_id]

    def poll(self, request, version, job_id):
        job = self._job(job_id)
        job.polls += 1
        delay = self.startup_delays.get(job.info["object"], self.startup_delay)
        if job.state in RUNNING and (not delay or self._org.time() >= job.created_at + delay):
            is_over = job.polls >= self.polls_until_complete
            job.state = "InProgress" if not is_over else "Failed" if job.failure else "JobComplete"
        return json_response({
            **job.info, "state": job.state, "jobType": "V2Query", "retries": 0, "totalProcessingTime": 12,
            "numberRecordsProcessed": len(job.export.rows) if job.state == "JobComplete" else 0,
            "isPkChunkingSupported": True, **({"errorMessage": job.failure} if job.state == "Failed" else {})})

    def abort(self, request, version, job_id):
        job = self._job(job_id)
        if request.json().get("state") != "Aborted" or job.state not in RUNNING:
            raise ApiError(400, "INVALIDJOBSTATE", "Aborting already Completed Job not allowed")
        job.state = "Aborted"
        return json_response({**job.info, "state": job.state})

    def delete(self, request, version, job_id):
        job = self._job(job_id)
        if job.state in RUNNING:
            raise ApiError(400, "API_ERROR", "Error encountered when deleting the job because it is not terminated")
        job.deleted = True
        return Response(204)

    def results(self, request, version, job_id):
        job = self._job(job_id)
        if version != job.version:
            raise ApiError(409, "API_ERROR", f"The job was created with API version {job.version}.0")
        if job.state != "JobComplete":
            raise ApiError(400, "INVALIDJOBSTATE", f"The job is {job.state}; results are not available")
        locator, max_records = request.parameters.get("locator"), request.parameters.get("maxRecords", "0")
        start = self._offsets.get((job_id, locator)) if locator else 0
        if start is None or not max_records.isdigit():
            raise ApiError(400, "INVALID_QUERY_LOCATOR", "Invalid locator or maxRecords")
        total = len(job.export.rows)
        end = min(total, start + min(self.page_size, int(max_records) or self.page_size))
        self._offsets[job_id, _locator(end)] = end
        response = job.export.page(start, end, self.gzip and request.accepts_gzip)
        response.headers["Sforce-Locator"] = _locator(end) if end < total else "null"
        response.headers["Sforce-NumberOfRecords"] = end - start
        return self._org.refusals.page_reply(job.info["object"], end - start, response)

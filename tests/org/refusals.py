"""Reads that are valid, and that the org cannot finish because of their size."""

import dataclasses

from .web import ApiError, html_response

MESSAGES = {
    "OPERATION_TOO_LARGE": "exceeded 100000 distinct ids",
    "QUERY_TIMEOUT": "Your query request was running for too long.",
    "QUERY_TOO_COMPLICATED": "Query is either selecting too many fields or the filter conditions are too complicated."}
PAGE_TIMEOUTS = ("cut", "gateway", "error")


@dataclasses.dataclass
class Refusal:
    """Strikes reads of one object that measure more than `above`, until remove()."""
    above: int
    outcome: str
    limit_helps: bool = True
    hits: int = 0
    is_removed: bool = False

    def strikes(self, size):
        is_struck = not self.is_removed and size > self.above
        self.hits += is_struck
        return is_struck

    def remove(self):
        self.is_removed = True


class Refusals:
    def __init__(self):
        self._by_kind_and_object = {}

    def large_queries(self, object_name, above, code="OPERATION_TOO_LARGE", limit_helps=True):
        return self._set("rows", object_name, Refusal(above, code, limit_helps))

    def bulk_jobs(self, object_name, above=-1, code="QUERY_TIMEOUT"):
        return self._set("job", object_name, Refusal(above, code))

    def formulas(self, object_name, above):
        return self._set("formulas", object_name, Refusal(above, "QUERY_TOO_COMPLICATED"))

    def bulk_pages(self, object_name, above, how="cut"):
        if how not in PAGE_TIMEOUTS:
            raise ValueError(f"a page times out in one of these ways: {PAGE_TIMEOUTS}")
        return self._set("page", object_name, Refusal(above, how))

    def clear(self):
        self._by_kind_and_object = {}

    def check_fields(self, sobject, fields):
        refusal = self._by_kind_and_object.get(("formulas", sobject.name))
        if refusal and refusal.strikes(sum(bool(field.formula) for field in fields)):
            raise ApiError(400, refusal.outcome, MESSAGES[refusal.outcome])

    def check_query(self, query, include_deleted):
        self.check_fields(query.sobject, query.fields)
        self._check_rows("rows", query, include_deleted)

    def job_failure(self, query, include_deleted):
        """The errorMessage with which a Bulk job of this query ends, or None."""
        try:
            self._check_rows("job", query, include_deleted)
            self.check_query(query, include_deleted)
        except ApiError as error:
            return f"InvalidBatch : Failed to process query: {error.code}: {error.message}"
        return None

    def page_reply(self, object_name, row_count, response):
        """What is sent for a page of Bulk results."""
        refusal = self._by_kind_and_object.get(("page", object_name))
        if not refusal or not refusal.strikes(row_count):
            return response
        if refusal.outcome == "cut":
            return dataclasses.replace(response, cut_at=0.5)
        if refusal.outcome == "gateway":
            return html_response(504)
        return ApiError(400, "QUERY_TIMEOUT", MESSAGES["QUERY_TIMEOUT"]).response()

    def _set(self, kind, object_name, refusal):
        self._by_kind_and_object[kind, object_name] = refusal
        return refusal

    def _check_rows(self, kind, query, include_deleted):
        refusal = self._by_kind_and_object.get((kind, query.sobject.name))
        if refusal is None:
            return
        size = len(query.matching(include_deleted))
        if refusal.limit_helps and query.limit is not None:
            size = min(size, query.offset + query.limit)
        if refusal.strikes(size):
            raise ApiError(400, refusal.outcome, MESSAGES[refusal.outcome])

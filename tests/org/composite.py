"""The two resources that carry several requests in one: composite, and composite/batch."""

import dataclasses
import re

from .values import Raw, dumps
from .web import ApiError, Request, json_response

MAX_SUBREQUESTS = 25
MAX_QUERIES = 5
QUERY_OR_COLLECTION = re.compile(r"/services/data/v[\d.]+/(query|queryAll|composite/sobjects)(/|$)")
HALTED = ApiError(400, "PROCESSING_HALTED",
                  "The transaction was rolled back since another operation in the same transaction failed.")


class _Broken(Exception):
    """A scripted fault that no sub-reply could express, so it befalls the whole call."""

    def __init__(self, response):
        self.response = response


def _entries(body, key, *required):
    entries = body.get(key) if isinstance(body, dict) else None
    if not entries or not isinstance(entries, list) or not all(
            isinstance(entry, dict) and all(isinstance(entry.get(name), str) for name in required)
            for entry in entries):
        raise ApiError(400, "JSON_PARSER_ERROR", f"{key} must list subrequests, each with {', '.join(required)}")
    if len(entries) > MAX_SUBREQUESTS:
        raise ApiError(400, "LIMIT_EXCEEDED", f"The request can't contain more than {MAX_SUBREQUESTS} operations.")
    return entries


def _subrequest(outer, method, url, body, headers):
    headers = {name.lower(): value for name, value in headers.items()}
    return Request(method, url, {"content-type": "application/json", **headers},
                   b"" if body is None else dumps(body).encode(), outer=outer)


def _body(response):
    return Raw(response.body.decode()) if response.body else None


class Composite:
    """The org's lock is free between subrequests: they are no snapshot."""

    def __init__(self, org):
        self._org = org

    def handle(self, request, is_batch):
        try:
            body, replies = self._batch(request) if is_batch else self._composite(request)
        except _Broken as broken:
            return broken.response
        torn = next((reply for reply in replies if reply.cut_at is not None or reply.piece_size), None)
        whole = json_response(body)
        return dataclasses.replace(torn, status=200, body=whole.body, headers=whole.headers) if torn else whole

    def _serve(self, request, counts):
        try:
            response = self._org.serve(request, lambda: self._org.rest.answer(request, counts))
        except ApiError as error:
            response = error.response()
        if response is None or response.status == 401 or (
                response.body and "json" not in response.headers.get("Content-Type", "")):
            raise _Broken(response)
        request.status = response.status
        return response

    def _composite(self, request):
        self._org.rest.admit()
        body = request.json()
        entries = _entries(body, "compositeRequest", "method", "url", "referenceId")
        references = [entry["referenceId"] for entry in entries]
        if len(set(references)) < len(references) or not all(
                re.fullmatch(r"[A-Za-z0-9]\w*", reference, re.ASCII) for reference in references):
            raise ApiError(400, "JSON_PARSER_ERROR",
                           "Each referenceId must be unique, and hold only letters, numbers and underscores")
        parts = [_subrequest(request, entry["method"], entry["url"], entry.get("body"), entry.get("httpHeaders", {}))
                 for entry in entries]
        if sum(bool(QUERY_OR_COLLECTION.match(part.path)) for part in parts) > MAX_QUERIES:
            raise ApiError(400, "LIMIT_EXCEEDED",
                           f"The request can't contain more than {MAX_QUERIES} query or collection operations.")
        replies = []
        for part in parts:
            reply = self._serve(part, counts=False)
            if reply.status >= 400 and body.get("allOrNone"):
                replies = [reply if other is part else HALTED.response() for other in parts]
                break
            replies.append(reply)
        return {"compositeResponse": [
            {"body": _body(reply), "httpStatusCode": reply.status, "referenceId": reference,
             "httpHeaders": {name: value for name, value in reply.headers.items() if name != "Content-Type"}}
            for reference, reply in zip(references, replies)]}, replies

    def _batch(self, request):
        self._org.rest.admit(counts=False)
        body = request.json()
        replies, is_halted = [], False
        for entry in _entries(body, "batchRequests", "method", "url"):
            url = "/services/data/" + entry["url"].removeprefix("/services/data").lstrip("/")
            replies.append(
                ApiError(412, "BATCH_PROCESSING_HALTED", "Batch processing halted per request").response() if is_halted
                else self._serve(_subrequest(request, entry["method"], url, entry.get("richInput"), {}), counts=True))
            is_halted = replies[-1].status >= 400 and bool(body.get("haltOnError"))
        return {"hasErrors": any(reply.status >= 400 for reply in replies),
                "results": [{"statusCode": reply.status, "result": _body(reply)} for reply in replies]}, replies

"""Writing to the org from outside: REST's sobjects resources, and SOAP's merge, undelete and emptyRecycleBin."""

import re
from xml.etree import ElementTree

from .ids import long_form
from .model import COMPOUND_TYPES
from .web import ApiError, Response, json_response, not_found

SOAP = "{http://schemas.xmlsoap.org/soap/envelope/}"
PARTNER = "{urn:partner.soap.sforce.com}"
SOBJECT = "{urn:sobject.partner.soap.sforce.com}"
REQUIRED = {"Account": "Name", "Contact": "LastName"}
SYSTEM_FIELDS = {"Id", "IsDeleted", "CreatedDate", "CreatedById", "LastModifiedDate", "LastModifiedById",
                 "SystemModstamp"}
MERGEABLE = ("Account", "Contact", "Lead")


def _envelope(status, body):
    text = (f'<?xml version="1.0" encoding="UTF-8"?><soapenv:Envelope xmlns:soapenv="{SOAP[1:-1]}" '
            f'xmlns="{PARTNER[1:-1]}" xmlns:sf="urn:fault.partner.soap.sforce.com">'
            f"<soapenv:Body>{body}</soapenv:Body></soapenv:Envelope>")
    return Response(status, text.encode(), {"Content-Type": "text/xml; charset=utf-8"})


def _fault(code, message):
    return _envelope(500, f'<soapenv:Fault xmlns=""><faultcode>{code}</faultcode>'
                          f"<faultstring>{message}</faultstring></soapenv:Fault>")


def _result(call, argument):
    """A call fails for each record by itself, in a reply of 200."""
    try:
        return f"<result>{call(argument)}<success>true</success></result>"
    except ApiError as error:
        return (f"<result><errors><message>{error.message}</message><statusCode>{error.code}</statusCode></errors>"
                "<success>false</success></result>")


class Writes:
    def __init__(self, org):
        self._org = org
        self.rest_routes = [("POST", r"sobjects/(\w+)", self._create),
                            ("PATCH", r"sobjects/(\w+)/(\w{15}|\w{18})", self._update),
                            ("DELETE", r"sobjects/(\w+)/(\w{15}|\w{18})", self._delete)]
        self._soap_calls = {"merge": ("request", self._merge), "undelete": ("ids", self._undelete),
                            "emptyRecycleBin": ("ids", self._purge)}

    def _object(self, name):
        sobject = self._org.find_object(name)
        if sobject is None:
            raise not_found()
        return sobject

    def _live_id(self, sobject, record_id):
        row = sobject.rows.get(long_form(record_id))
        if row is None or row.get("IsDeleted"):
            raise ApiError(404, "ENTITY_IS_DELETED", "entity is deleted")
        return row["Id"]

    def _values(self, sobject, request):
        values = request.json()
        for name in values:
            if not sobject.has(name) or name in sobject.hidden:
                raise ApiError(400, "INVALID_FIELD", f"No such column '{name}' on sobject of type {sobject.name}")
            if name in SYSTEM_FIELDS or sobject.field(name).formula or sobject.field(name).type in COMPOUND_TYPES:
                raise ApiError(400, "INVALID_FIELD_FOR_INSERT_UPDATE", f"Unable to create/update fields: {name}.")
        return values

    def _create(self, request, version, name):
        sobject = self._object(name)
        values = self._values(sobject, request)
        if sobject.name in REQUIRED and not values.get(REQUIRED[sobject.name]):
            raise ApiError(400, "REQUIRED_FIELD_MISSING", f"Required fields are missing: [{REQUIRED[sobject.name]}]")
        return json_response({"id": self._org.create(sobject.name, **values), "success": True, "errors": []}, 201)

    def _update(self, request, version, name, record_id):
        sobject = self._object(name)
        self._org.update(self._live_id(sobject, record_id), **self._values(sobject, request))
        return Response(204)

    def _delete(self, request, version, name, record_id):
        self._org.delete(self._live_id(self._object(name), record_id))
        return Response(204)

    def soap(self, request):
        """The partner API, at /services/Soap/u/VERSION."""
        is_xml = request.headers.get("content-type", "").startswith("text/xml")
        if request.method != "POST" or not is_xml or "soapaction" not in request.headers:
            return _fault("soapenv:Client", "POST text/xml, with a SOAPAction header")
        version = re.fullmatch(r"/services/Soap/u/(\d+)\.0(/\w+)?", request.path)
        if not version or int(version[1]) > self._org.rest.newest_version:
            return _fault("sf:UNSUPPORTED_API_VERSION", "UNSUPPORTED_API_VERSION: Invalid Api version specified on URL")
        try:
            envelope = ElementTree.fromstring(request.body)
        except ElementTree.ParseError:
            return _fault("soapenv:Client", "The request is not well-formed XML")
        if not self._org.oauth.is_valid(envelope.findtext(f"{SOAP}Header/{PARTNER}SessionHeader/{PARTNER}sessionId")):
            return _fault("sf:INVALID_SESSION_ID", "INVALID_SESSION_ID: Invalid Session ID found in SessionHeader")
        for name, (argument, call) in self._soap_calls.items():
            if arguments := envelope.findall(f"{SOAP}Body/{PARTNER}{name}/{PARTNER}{argument}"):
                with self._org.lock:
                    self._org.rest.calls += 1
                    results = "".join(_result(call, each) for each in arguments)
                return _envelope(200, f"<{name}Response>{results}</{name}Response>")
        return _fault("soapenv:Client", "No operation available for request")

    def _merge(self, request):
        name, winner = (request.findtext(f"{PARTNER}masterRecord/{SOBJECT}{part}") for part in ("type", "Id"))
        losers = [each.text for each in request.findall(PARTNER + "recordToMergeIds")]
        if name not in MERGEABLE:
            raise ApiError(400, "INVALID_TYPE", "This type cannot be merged")
        if not winner or not 1 <= len(losers) <= 2 or winner in losers:
            raise ApiError(400, "INVALID_FIELD_FOR_INSERT_UPDATE", "A merge takes a master and one or two others")
        winner, *losers = (self._live_id(self._object(name), each) for each in (winner, *losers))
        self._org.merge(winner, losers)
        return f"<id>{winner}</id>" + "".join(f"<mergedRecordIds>{each}</mergedRecordIds>" for each in losers)

    def _in_recycle_bin(self, element, code):
        record_id = long_form(element.text)
        for sobject in self._org.objects.values():
            if sobject.rows.get(record_id, {}).get("IsDeleted"):
                return sobject, record_id
        raise ApiError(400, code, "Entity is not in the recycle bin")

    def _undelete(self, element):
        _, record_id = self._in_recycle_bin(element, "UNDELETE_FAILED")
        self._org.undelete(record_id)
        return f"<id>{record_id}</id>"

    def _purge(self, element):
        sobject, record_id = self._in_recycle_bin(element, "INVALID_ID_FIELD")
        with self._org.transaction(silent=True):
            del sobject.rows[record_id]
        return f"<id>{record_id}</id>"

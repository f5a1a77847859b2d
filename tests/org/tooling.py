"""The Tooling API's channels and channel members."""

import re

from .bus import STANDARD_CHANNEL
from .event_schema import custom_field_id
from .ids import make_id, with_checksum
from .setup_objects import table
from .web import ApiError, json_response, not_found


def _channel_name(channel):
    return channel.removeprefix("/data/")


def _member_name(channel, event_name):
    return f"{_channel_name(channel)}_{event_name}".replace("__", "_")


def _created(record_id):
    return json_response({"id": record_id, "success": True, "errors": [], "warnings": [], "infos": []}, 201)


class Tooling:
    def __init__(self, org):
        self._org = org
        self.object_allowance = 5

    def _channel_id(self, channel):
        return make_id("0YL", list(self._org.bus.channels).index(channel))

    def find_object(self, name):
        if not self._org.permissions.view_setup:
            return None
        tables = {"platformeventchannel": self._channels, "platformeventchannelmember": self._members,
                  "enrichedfield": self._enriched_fields}
        return tables.get(name.lower(), lambda: None)()

    def _channels(self):
        columns = dict.fromkeys(["DeveloperName", "MasterLabel", "ChannelType", "NamespacePrefix", "FullName"],
                                "string")
        names = [_channel_name(channel) for channel in self._org.bus.channels if channel != STANDARD_CHANNEL]
        return table("PlatformEventChannel", "0YL", columns, [
            {"DeveloperName": name.removesuffix("__chn"), "MasterLabel": name.removesuffix("__chn"),
             "ChannelType": "data", "FullName": name} for name in names])

    def _members(self):
        columns = dict.fromkeys(["DeveloperName", "MasterLabel", "EventChannel", "SelectedEntity", "FilterExpression",
                                 "NamespacePrefix", "FullName"], "string")
        rows = []
        for channel, name, expression, enriched in self._selections():
            event_name = self._org.objects[name].event_name
            rows.append({
                **dict.fromkeys(["DeveloperName", "MasterLabel", "FullName"], _member_name(channel, event_name)),
                "EventChannel": "ChangeEvents" if channel == STANDARD_CHANNEL else self._channel_id(channel),
                "SelectedEntity": event_name, "FilterExpression": expression,
                "Metadata": {"enrichedFields": [{"name": field.name} for field in enriched],
                             "eventChannel": _channel_name(channel), "filterExpression": expression,
                             "selectedEntity": event_name}})
        return table("PlatformEventChannelMember", "0v8", {**columns, "Metadata": "complexvalue"}, rows)

    def _enriched_fields(self):
        """A custom field goes by its id."""
        return table("EnrichedField", "0v9", {"ChannelMemberId": "reference", "Field": "picklist"}, [
            {"ChannelMemberId": make_id("0v8", number),
             "Field": with_checksum(custom_field_id(field)) if field.name.endswith("__c") else field.name}
            for number, (*_, enriched) in enumerate(self._selections(), start=1) for field in enriched])

    def _selections(self):
        """Yields (channel, object, filter expression, enriched fields)."""
        for channel, names in self._org.bus.channels.items():
            for name in names:
                member = self._org.bus.members.get((channel, name))
                yield channel, name, member and member.expression, member.enriched if member else []

    def create(self, request, version, kind):
        create = {"PlatformEventChannel": self._create_channel, "PlatformEventChannelMember": self._create_member}
        if kind not in create:
            raise not_found()
        if not self._org.permissions.customize_application:
            raise ApiError(400, "INSUFFICIENT_ACCESS_OR_READONLY", "insufficient access rights on object id")
        body = request.json()
        if not body.get("FullName") or not isinstance(body.get("Metadata"), dict):
            raise ApiError(400, "REQUIRED_FIELD_MISSING", "You must provide FullName and Metadata")
        return create[kind](body["FullName"], body["Metadata"])

    def _create_channel(self, full_name, metadata):
        if not re.fullmatch(r"[A-Za-z]\w*__chn", full_name):
            raise ApiError(400, "FIELD_INTEGRITY_EXCEPTION", "A channel's name must end with __chn")
        if metadata.get("channelType") != "data" or not metadata.get("label"):
            raise ApiError(400, "REQUIRED_FIELD_MISSING", "Required fields are missing: [channelType, label]")
        channel = "/data/" + full_name
        if channel in self._org.bus.channels:
            raise ApiError(400, "DUPLICATE_DEVELOPER_NAME", "This API name already exists or has been previously used")
        self._org.bus.select(channel=channel)
        return _created(self._channel_id(channel))

    def _create_member(self, full_name, metadata):
        bus = self._org.bus
        channel = f"/data/{metadata.get('eventChannel')}"
        sobject = bus.object_of(f"/data/{metadata.get('selectedEntity')}")
        if channel not in bus.channels:
            raise ApiError(400, "INVALID_FIELD", "Unable to find the specified channel")
        if sobject is None:
            raise ApiError(400, "FIELD_INTEGRITY_EXCEPTION",
                           f"Invalid selected entity: {metadata.get('selectedEntity')}")
        if full_name != _member_name(channel, sobject.event_name):
            raise ApiError(400, "FIELD_INTEGRITY_EXCEPTION", f"Invalid full name for the channel member: {full_name}")
        if sobject.name in bus.channels[channel]:
            raise ApiError(400, "DUPLICATE_DEVELOPER_NAME", "This API name already exists or has been previously used")
        if len({sobject.name}.union(*bus.channels.values())) > self.object_allowance:
            raise ApiError(400, "LIMIT_EXCEEDED", (
                f"You can track up to {self.object_allowance} entities with Change Data Capture. "
                "To select more, purchase an add-on license."))
        try:
            bus.select(sobject.name, channel=channel, where=metadata.get("filterExpression"),
                       enriched=[field["name"] for field in metadata.get("enrichedFields") or []])
        except (KeyError, ValueError) as error:
            raise ApiError(400, "FIELD_INTEGRITY_EXCEPTION", error.args[0]) from None
        return _created(make_id("0v8", sum(map(len, bus.channels.values()))))

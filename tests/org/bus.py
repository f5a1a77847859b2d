"""The event bus behind both transports: channels, retention, the delivery allowance and holds."""

import bisect
import dataclasses
import itertools
import threading

from .members import Member

STANDARD_CHANNEL = "/data/ChangeEvents"
REPLAY_ID_SUFFIXES = {8: b"", 10: b"\0\0", 29: b"\0\x13bus.core1.simulated"}


class Bus:
    def __init__(self, org):
        self._org = org
        self.changed = threading.Condition(org.lock)
        self.channels = {STANDARD_CHANNEL: []}
        self.members = {}  # by (channel, object), those with a filter or enriched fields
        self.refuses_unselected = True
        self.events = []
        self.published = 0
        self.delivered = 0
        self.allowance = 10_000_000
        self.used_by_others = 0
        self.monthly_entitlement = None
        self.used_this_month = 0
        self.replay_id_length = 10
        self.head = 1_234_000
        self._oldest_valid = self.head
        self._newest_dropped = 0
        self._hold_at = None

    def select(self, *objects, channel=STANDARD_CHANNEL, where=None, enriched=()):
        """Turns CDC on for objects, creating the channel if need be. Unlike the Tooling API, it knows no limit."""
        if where and channel == STANDARD_CHANNEL:
            raise ValueError("Only a member of a custom channel can have a filter expression")
        with self.changed:
            for name in objects if where or enriched else ():
                self.members[channel, name] = Member(self._org, self._org.objects[name], where, enriched)
            members = self.channels.setdefault(channel, [])
            members += [name for name in objects if name not in members]

    def deselect(self, *objects, channel=STANDARD_CHANNEL):
        with self.changed:
            self.channels[channel] = [name for name in self.channels[channel] if name not in objects]
            for name in objects:
                self.members.pop((channel, name), None)

    def is_selected(self, object_name):
        return any(object_name in members for members in self.channels.values())

    def is_refused_as_unselected(self, channel):
        sobject = self.object_of(channel)
        return self.refuses_unselected and sobject is not None and not self.is_selected(sobject.name)

    def object_of(self, channel):
        """The object whose own channel this is, or None."""
        return next((sobject for sobject in self._org.objects.values()
                     if sobject.cdc and channel == "/data/" + sobject.event_name), None)

    def exists(self, channel):
        return channel in self.channels or self.object_of(channel) is not None

    def may_subscribe(self, channel):
        sobject = self.object_of(channel)
        return sobject is None or self._org.may_view_all(sobject.name)

    def publish(self, event):
        """Returns whether any channel carries the event."""
        with self.changed:
            channels = {channel for channel, members in self.channels.items() if event.entity in members}
            if not channels:
                return False
            event.channels = frozenset(channels | {"/data/" + event.schema.definition["name"]})
            self.head += 1 + self.published % 3
            event.position = self.head
            self.events.append(event)
            self.published += 1
            self.changed.notify_all()
            return True

    def duplicate(self, *events):
        """Publishes events again, under new replay ids."""
        with self.changed:
            for event in events:
                self.publish(dataclasses.replace(event))

    def expire(self, through=None):
        """Drops the events, and refuses the replay ids, up to a position: by default all given out so far."""
        with self.changed:
            through = self.head if through is None else through
            self._newest_dropped = max([self._newest_dropped,
                                        *(event.position for event in self.events if event.position <= through)])
            self.events = [event for event in self.events if event.position > through]
            self._oldest_valid = through + 1
            self.head = max(self.head, self._oldest_valid)

    def destroy_key(self):
        """Shield: the stored events can no longer be decrypted, and are skipped without an error."""
        with self.changed:
            self.events = []

    def is_valid(self, position):
        return self._oldest_valid <= position <= self.head

    def has_dropped_after(self, position):
        """Whether an open subscription would skip expired events if it went on. Position 0 asked for what is left."""
        return 0 < position < self._newest_dropped

    def skip_position(self):
        """Other traffic moves a real bus on, so a keepalive names a position beyond the last event."""
        self.head += 1
        return self.head

    def replay_id(self, position):
        return position.to_bytes(8, "big") + REPLAY_ID_SUFFIXES[self.replay_id_length]

    def position_of(self, replay_id):
        """The position that Pub/Sub's bytes name, or None if they are malformed or expired."""
        position = int.from_bytes(replay_id[:8], "big")
        return position if self.is_valid(position) and replay_id == self.replay_id(position) else None

    def hold(self, after=0):
        """Stops delivery, on both transports, once `after` more events have gone out."""
        with self.changed:
            self._hold_at = self.delivered + after
            self.changed.notify_all()

    def release(self):
        with self.changed:
            self._hold_at = None
            self.changed.notify_all()

    @property
    def remaining(self):
        return max(0, self.allowance - self.used_by_others - self.delivered)

    def spend_allowance(self, leaving=0):
        with self.changed:
            self.used_by_others = self.allowance - self.delivered - leaving
            self.changed.notify_all()

    def restore_allowance(self):
        self.used_by_others = -self.delivered

    def _waiting(self, channel, position):
        first = bisect.bisect_right(self.events, position, key=lambda event: event.position)
        for index in range(first, len(self.events)):
            event = self.events[index]
            if channel not in event.channels or not self._org.may_view_all(event.entity):
                continue
            member = self.members.get((channel, event.entity))
            yield from [piece for piece in member.shape(event) if piece.progress > position] if member else [event]

    def has_waiting(self, channel, position):
        return any(self._waiting(channel, position))

    def take(self, channel, position, limit, fits=bool):
        """Up to `limit` events after `position`, while each `fits`; counted as delivered. The caller holds the lock."""
        limit = min(limit, self.remaining, limit if self._hold_at is None else self._hold_at - self.delivered)
        events = list(itertools.takewhile(fits, itertools.islice(self._waiting(channel, position), limit)))
        self.delivered += len(events)
        return events

    def encode_all(self, transport="pubsub"):
        """Encodes the retained events now, so that a benchmark does not time it."""
        for event in self.events:
            getattr(event, "avro_payload" if transport == "pubsub" else "json_data")

"""Objects and their fields."""

import dataclasses
from typing import Callable, Optional

COMPOUND_TYPES = {"address", "location"}
PER_USER_FIELDS = {"LastViewedDate", "LastReferencedDate"}
AUDIT_FIELDS = ("IsDeleted", "CreatedDate", "CreatedById", "LastModifiedDate", "LastModifiedById", "SystemModstamp")


@dataclasses.dataclass(frozen=True)
class Field:
    name: str
    type: str = "string"                # as describe names it
    length: Optional[int] = None
    formula: Optional[Callable] = None  # formula(org, row), evaluated at every read
    in_events: bool = True              # False for derived fields, which no event carries
    reference_to: tuple = ()
    on_delete: Optional[str] = None     # when the parent is deleted: "master_detail", "cascade" or "clear"
    extra: Optional[str] = None         # describe's extraTypeInfo
    encrypted: bool = False             # by Shield
    label: Optional[str] = None
    help: Optional[str] = None
    formula_text: str = "SIMULATED()"   # what describe shows of `formula`
    picklist: tuple = ()                # each a value, (value, label) or (value, label, active)
    precision: int = 18                 # with `scale`, described only for numbers that have fractions
    scale: int = 2
    read_only: bool = False             # described as neither createable nor updateable; tests may still set it
    nillable: bool = True
    filterable: bool = True
    sortable: bool = True
    generation: int = 0                 # how many fields had this name before
    compound: Optional[str] = None      # the parent's name, on a compound's part
    part: Optional[str] = None          # the part's name inside an event

    @property
    def is_long_text(self):
        return self.type == "textarea" and self.compound is None and (self.length or 32000) > 255

    @property
    def is_person_name(self):
        return self.part is None and self.extra in ("personname", "switchablepersonname")

    @property
    def relationship_name(self):
        if self.type != "reference":
            return None
        return self.name[:-1] + "r" if self.name.endswith("__c") else self.name.removesuffix("Id")

    @property
    def is_sent_in_events(self):
        return self.in_events and self.type != "base64"


def _compound(name, compound_type, parts):
    """`parts` maps each part to its type. A custom compound and a standard one name their parts differently."""
    def flat_name(part):
        return f"{name[:-3]}__{part}__s" if name.endswith("__c") else name.removesuffix("Address") + part
    fields = [Field(flat_name(part), part_type, compound=name, part=part) for part, part_type in parts.items()]
    return fields + [Field(name, compound_type)]


def address(name, codes=False):
    """The fields of an address such as BillingAddress, Address or Site__c. `codes`: state and country picklists."""
    state, country = ("StateCode", "CountryCode") if name.endswith("__c") else ("State", "Country")
    return _compound(name, "address", {
        "Street": "textarea", "City": "string", state: "string", "PostalCode": "string", country: "string",
        **({"StateCode": "picklist", "CountryCode": "picklist"} if codes else {}),
        "Latitude": "double", "Longitude": "double", "GeocodeAccuracy": "picklist"})


def geolocation(name):
    return _compound(name, "location", {"Latitude": "double", "Longitude": "double"})


def person_name(switchable=False):
    """Name and its parts. A switchable one is plain text for a row without a LastName, as on Account."""
    extra = "switchablepersonname" if switchable else "personname"
    parts = [Field(part, part_type, extra=extra, compound="Name", part=part)
             for part, part_type in (("LastName", "string"), ("FirstName", "string"), ("Salutation", "picklist"))]
    return [Field("Name", extra=extra, compound="Name" if switchable else None)] + parts


def flatten(fields):
    """Takes fields and lists of fields, as the functions above return."""
    return [field for item in fields for field in ([item] if isinstance(item, Field) else item)]


def _audit_field(name):
    if name.endswith("ById"):
        return Field(name, "reference", reference_to=("User",), read_only=True, nillable=False)
    return Field(name, "boolean" if name == "IsDeleted" else "datetime", read_only=True, nillable=False,
                 in_events=name not in ("IsDeleted", "SystemModstamp"))


class SObject:
    """An object's definition and rows. A stored row is never changed, only replaced, so snapshots are cheap."""

    def __init__(self, name, fields, prefix=None, cdc=True, bulk=True, without=(), needs_filter=(), has_ids=True,
                 seen_whole_with="view_all_records", needs_view_setup=False, label=None, flags=()):
        self.name = name
        self.label = label
        self.flags = dict(flags)                # keys of the describe, in place of the usual values
        self.prefix = prefix
        self.cdc = cdc
        self.bulk = bulk
        self.needs_filter = needs_filter        # fields of which a query must fix one, by = or IN
        self.has_ids = has_ids                  # without, every row shows the dummy id
        self.seen_whole_with = seen_whole_with  # the least permission that shows `private` rows
        self.needs_view_setup = needs_view_setup
        self.readable = True
        self.rows = {}
        self.unshared = set()
        self.private = set()
        self.hidden = set()
        self.tracked = set()                    # the fields whose changes go to its field-history object
        self.removed = {}
        audit = [_audit_field(name) for name in AUDIT_FIELDS if name not in without]
        self.set_fields([Field("Id", "id", in_events=False)] + flatten(fields) + audit)

    def set_fields(self, fields):
        self.fields = tuple(fields)
        self._by_name = {field.name.lower(): field for field in fields}
        if len(self._by_name) != len(self.fields):
            raise ValueError(f"{self.name} has two fields of one name")
        self.event_schema = None

    @property
    def event_name(self):
        return (self.name[:-1] if self.name.endswith("__c") else self.name) + "ChangeEvent"

    @property
    def is_queryable(self):
        return self.flags.get("queryable", True)

    @property
    def stored_fields(self):
        return [field for field in self.fields if not field.formula and field.type not in COMPOUND_TYPES]

    @property
    def visible_fields(self):
        return [field for field in self.fields if field.name not in self.hidden]

    def has(self, name):
        return name.lower() in self._by_name

    def field(self, name):
        if not self.has(name):
            raise KeyError(f"{self.name} has no field {name}")
        return self._by_name[name.lower()]

    def visible_field(self, name):
        field = self._by_name.get(name.lower())
        return field if field and field.name not in self.hidden else None

    def parts(self, name):
        return [field for field in self.fields if field.part and field.compound == name]

    def with_parts(self, name):
        return self.parts(name) + [self.field(name)]

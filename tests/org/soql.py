"""The part of SOQL that a replication client needs."""

import dataclasses
import operator
import re
from datetime import date, datetime, time
from decimal import Decimal

from .date_literals import days_of
from .describe import is_filterable, is_sortable
from .ids import long_form
from .parents import parent_field
from .values import NUMBER_TYPES
from .web import ApiError

MAX_LENGTH = 100_000
MAX_SEMI_JOINS = 2
ID_TYPES = ("id", "reference")
TOKEN = re.compile(r"\s*('(?:[^'\\]|\\.)*'|[<>!]=|<>|[(),=<>]|[A-Za-z]\w*\s*:\s*\d+|[\w.:+-]+)")
NAME = re.compile(r"[A-Za-z][\w.]*")
LITERALS = {
    "datetime": (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,3})?(Z|[+-]\d\d:?\d\d)", datetime.fromisoformat),
    "date": (r"\d{4}-\d\d-\d\d", date.fromisoformat),
    "time": (r"\d\d:\d\d:\d\d(\.\d{1,3})?Z", lambda text: time.fromisoformat(text[:-1])),
    "boolean": (r"(?i)true|false", lambda text: text.lower() == "true"),
    **dict.fromkeys(NUMBER_TYPES, (r"[+-]?\d+(\.\d+)?", Decimal))}
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\"}
DATE_FUNCTIONS = {
    "CALENDAR_YEAR": ("int", lambda day: day.year), "CALENDAR_QUARTER": ("int", lambda day: (day.month + 2) // 3),
    "CALENDAR_MONTH": ("int", lambda day: day.month), "DAY_IN_MONTH": ("int", lambda day: day.day),
    "DAY_ONLY": ("date", lambda day: date(day.year, day.month, day.day))}
NOT_TOP_LEVEL = ("Semi join sub-selects are only allowed at the top level WHERE expressions and not in nested WHERE "
                 "expressions.")
KEYWORDS = {"SELECT", "FROM", "WHERE", "AND", "OR", "NOT", "IN", "LIMIT", "NULL"}


def malformed(message):
    return ApiError(400, "MALFORMED_QUERY", f"\nERROR at Row:1:Column:1\n{message}")


def require_field(sobject, name):
    field = sobject.visible_field(name)
    if field is None:
        raise ApiError(400, "INVALID_FIELD", (
            f"\nERROR at Row:1:Column:8\nNo such column '{name}' on entity '{sobject.name}'. If you are attempting "
            "to use a custom field, be sure to append the '__c' after the custom field name."))
    return field


def needs_query_all(row):
    return row.get("IsDeleted") or row.get("IsArchived")


class RestrictionError(ApiError):
    """An object that cannot be scanned was queried without the filter it needs."""

    def __init__(self, sobject):
        names = " or ".join(name for name in sobject.needs_filter if name != "Id")
        super().__init__(400, "MALFORMED_QUERY", (
            f"Implementation restriction: {sobject.name} requires a filter by a single Id on {names} using the equals "
            "operator or multiple Id's using the IN operator."))


def _tokenize(text):
    if len(text) > MAX_LENGTH:
        raise malformed(f"SOQL statements can not be longer than {MAX_LENGTH} characters")
    tokens, position, text = [], 0, text.rstrip()
    while position < len(text):
        match = TOKEN.match(text, position)
        if not match:
            raise malformed(f"unexpected token: '{text[position:].lstrip()[0]}'")
        tokens.append(match[1])
        position = match.end()
    return tokens


def _comparable(field, value):
    """Text compares without regard to case; ids compare bytewise."""
    return value.lower() if isinstance(value, str) and field.type not in ID_TYPES else value


def _characters(token):
    """Those of a quoted string, an escape sequence counting as one."""
    return re.findall(r"(?s)\\u[0-9a-fA-F]{4}|\\?.", token[1:-1])


def _unescape(character):
    if len(character) == 2 and character[1].lower() not in ESCAPES:
        raise malformed(f"Invalid string literal. Illegal character sequence '{character}' in string literal.")
    if len(character) > 2:
        return chr(int(character[2:], 16))
    return ESCAPES[character[1].lower()] if len(character) == 2 else character


def _like_pattern(token):
    special = {"%": ".*", "_": ".", r"\%": "%", r"\_": "_"}
    return re.compile("".join(special.get(character) or re.escape(_unescape(character).lower())
                              for character in _characters(token)), re.DOTALL)


def _invalid_operator(message):
    return ApiError(400, "INVALID_QUERY_FILTER_OPERATOR", message)


class Query:
    def __init__(self, org, sobject, fields):
        self._org = org
        self.sobject = sobject
        self.fields = fields  # empty for COUNT()
        self.condition = None
        self.fixed = set()  # the fields that the condition as a whole holds to listed values
        self.semi_joins = []  # for each, the number of ANDs above it
        self.order = []
        self.limit = None
        self.offset = 0

    def reader(self, field):
        return lambda row: _comparable(field, self._org.value(field, row))

    def matching(self, include_deleted):
        """The rows that meet the condition, before any order or limit."""
        unseen = self._org.unseen_ids(self.sobject)
        rows = [row for record_id, row in self.sobject.rows.items()
                if (include_deleted or not needs_query_all(row)) and record_id not in unseen]
        return list(filter(self.condition, rows)) if self.condition else rows

    def rows(self, include_deleted):
        rows = self.matching(include_deleted)
        for field, descending, nulls_last in reversed(self.order):
            read = self.reader(field)
            rows.sort(key=lambda row: (((value := read(row)) is None) == (descending != nulls_last), value),
                      reverse=descending)
        return rows[self.offset:][:self.limit]


class _Parser:
    def __init__(self, org, text, find_object):
        self._org = org
        self._find_object = find_object
        self._tokens = _tokenize(text)[::-1]

    def parse(self):
        query = self._select()
        if self._tokens:
            raise self._unexpected()
        return query

    def parse_condition(self, sobject):
        condition = self._condition(Query(self._org, sobject, []))
        if self._tokens:
            raise self._unexpected()
        return condition

    def _peek(self):
        return self._tokens[-1].upper() if self._tokens else "<EOF>"

    def _unexpected(self):
        return malformed(f"unexpected token: '{self._tokens[-1] if self._tokens else '<EOF>'}'")

    def _take(self, pattern=r"(?s).+"):
        if not self._tokens or not re.fullmatch(pattern, self._tokens[-1]):
            raise self._unexpected()
        return self._tokens.pop()

    def _accept(self, word):
        return self._peek() == word and bool(self._tokens.pop())

    def _expect(self, *words):
        for word in words:
            if not self._accept(word):
                raise self._unexpected()

    def _name(self):
        if self._peek() in KEYWORDS:
            raise self._unexpected()
        return self._take(NAME)

    def _list(self, parse_item):
        items = [parse_item()]
        while self._accept(","):
            items.append(parse_item())
        return items

    def _select(self):
        self._expect("SELECT")
        names = []
        if self._accept("COUNT"):
            self._expect("(", ")")
        else:
            names = self._list(self._name)
        self._expect("FROM")
        object_name = self._name()
        sobject = self._find_object(object_name)
        if sobject is None:
            raise ApiError(400, "INVALID_TYPE", (
                f"\nERROR at Row:1:Column:1\nsObject type '{object_name}' is not supported. If you are attempting to "
                "use a custom object, be sure to append the '__c' after the entity name."))
        if not sobject.is_queryable:
            raise ApiError(400, "INVALID_TYPE_FOR_OPERATION", f"entity type {sobject.name} does not support query")
        query = Query(self._org, sobject, [require_field(sobject, name) for name in names])
        if len({name.lower() for name in names}) < len(names):
            raise malformed("duplicate field selected")
        if self._accept("WHERE"):
            query.condition = self._condition(query)
        if sobject.needs_filter and query.fixed.isdisjoint(sobject.needs_filter):
            raise RestrictionError(sobject)
        if self._accept("ORDER"):
            if not names:
                raise malformed("COUNT() and ORDER BY may not be used together")
            self._expect("BY")
            query.order = self._list(lambda: self._ordering(query))
        if self._accept("LIMIT"):
            query.limit = int(self._take(r"\d+"))
        if self._accept("OFFSET"):
            query.offset = int(self._take(r"\d+"))
            if query.offset > 2000:
                raise ApiError(400, "NUMBER_OUTSIDE_VALID_RANGE", "Maximum SOQL offset allowed is 2000")
        return query

    def _usable_field(self, query, is_usable, verb):
        name = self._name()
        field = (query.sobject.visible_field(name) or parent_field(self._org, query.sobject, name)
                 or require_field(query.sobject, name))
        if not is_usable(field):
            raise ApiError(400, "INVALID_FIELD", f"field '{field.name}' can not be {verb} in a query call")
        return field

    def _ordering(self, query):
        field = self._usable_field(query, is_sortable, "sorted")
        descending = not self._accept("ASC") and self._accept("DESC")
        return field, descending, self._accept("NULLS") and self._take("(?i)FIRST|LAST").upper() == "LAST"

    def _condition(self, query):
        """SOQL has no precedence: mixing AND with OR takes parentheses."""
        fixed_before = set(query.fixed)
        joins_before = len(query.semi_joins)
        terms = [self._term(query)]
        joiner = self._peek()
        while joiner in ("AND", "OR") and self._accept(joiner):
            terms.append(self._term(query))
        if joiner == "OR":
            query.fixed = fixed_before
        if len(terms) > 1 and (joins := query.semi_joins[joins_before:]):
            if joiner == "OR":
                raise malformed("Semi join sub-selects are not allowed with the 'OR' operator")
            if any(joins):
                raise malformed(NOT_TOP_LEVEL)
            query.semi_joins[joins_before:] = [1] * len(joins)
        combine = any if joiner == "OR" else all
        return terms[0] if len(terms) == 1 else lambda row: combine(term(row) for term in terms)

    def _term(self, query):
        if self._accept("NOT"):
            fixed_before = set(query.fixed)
            joins_before = len(query.semi_joins)
            negated = self._term(query)
            if len(query.semi_joins) > joins_before:
                raise malformed(NOT_TOP_LEVEL)
            query.fixed = fixed_before
            return lambda row: not negated(row)
        if self._accept("("):
            condition = self._condition(query)
            self._expect(")")
            return condition
        return self._comparison(query)

    def _operand(self, query):
        if self._peek() not in DATE_FUNCTIONS:
            return self._usable_field(query, is_filterable, "filtered")
        result_type, function = DATE_FUNCTIONS[self._take().upper()]
        self._expect("(")
        field = self._usable_field(query, is_filterable, "filtered")
        self._expect(")")
        if field.type not in ("date", "datetime"):
            raise ApiError(400, "INVALID_FIELD", f"field {field.name} does not support date functions")
        return dataclasses.replace(field, type=result_type, formula=lambda org, row: (
            (value := org.value(field, row)) and function(value)))

    def _comparison(self, query):
        field = self._operand(query)
        read = query.reader(field)
        if self._peek() in ("=", "IN") and "SELECT" not in map(str.upper, self._tokens[-3:]):
            query.fixed.add(field.name)
        if self._accept("LIKE"):
            if field.type in (*LITERALS, *ID_TYPES, "multipicklist"):
                raise _invalid_operator(f"invalid operator on {field.type} field")
            pattern = _like_pattern(self._take(r"(?s)'.*'"))
            return lambda row: (value := read(row)) is not None and bool(pattern.fullmatch(value))
        if self._peek() in ("INCLUDES", "EXCLUDES"):
            return self._selection(field, read)
        if self._peek() in ("IN", "NOT"):
            is_wanted = not self._accept("NOT")
            members = self._members(query, field)
            return lambda row: (read(row) in members) == is_wanted
        comparison = self._take(r"[<>!]?=|<>|<|>")
        if field.type in ("date", "datetime") and (days := self._relative_days()):
            return self._within(read, comparison, *days)
        literal = self._literal(field)
        if comparison not in ORDERINGS:
            return lambda row: (read(row) == literal) == (comparison == "=")
        compare = ORDERINGS[comparison]
        return lambda row: literal is not None and (value := read(row)) is not None and compare(value, literal)

    def _selection(self, field, read):
        """INCLUDES ('A;B', 'C') asks for both A and B, or C."""
        is_wanted = self._take().upper() == "INCLUDES"
        if field.type != "multipicklist":
            raise _invalid_operator("includes or excludes operator only valid on multipicklist field")
        self._expect("(")
        choices = [set((text or "").split(";")) for text in self._list(lambda: self._literal(field))]
        self._expect(")")
        return lambda row: any(choice <= set((read(row) or "").split(";")) for choice in choices) == is_wanted

    def _relative_days(self):
        try:
            days = days_of("".join(self._peek().split()), self._org.now().astimezone(self._org.time_zone).date())
        except (ValueError, OverflowError):
            raise malformed(f"Invalid date: {self._peek()}") from None
        if days:
            self._take()
        return days

    def _within(self, read, comparison, first, after):
        """A relative date is a range: = means inside it, < before its start, and > after its end."""
        def meets(row):
            value = read(row)
            if value is None:
                return comparison in ("!=", "<>")
            day = value.astimezone(self._org.time_zone).date() if isinstance(value, datetime) else value
            side = (day >= after) - (day < first)
            return ORDERINGS[comparison](side, 0) if comparison in ORDERINGS else (side == 0) == (comparison == "=")
        return meets

    def _members(self, query, field):
        self._expect("IN", "(")
        is_join = self._peek() == "SELECT" and self._find_object
        members = self._semi_join(query, field) if is_join else set(self._list(lambda: self._literal(field)))
        self._expect(")")
        return members

    def _semi_join(self, query, field):
        inner = self._select()
        query.semi_joins.append(0)
        if inner.semi_joins:
            raise malformed("Nesting of semi join sub-selects is not supported")
        if len(query.semi_joins) > MAX_SEMI_JOINS:
            raise malformed(f"Maximum {MAX_SEMI_JOINS} semi join sub-selects are allowed")
        if len(inner.fields) != 1 or any(each.type not in ID_TYPES or each.formula for each in (field, *inner.fields)):
            raise malformed("A semi join takes one id or reference field on each side, and no relationship")
        if inner.sobject is query.sobject:
            raise malformed("The inner and outer selects should not be on the same object type")
        if inner.order or inner.limit is not None:
            raise malformed("ORDER BY and LIMIT are not supported in semi join sub-selects")
        return set(map(inner.reader(inner.fields[0]), inner.rows(include_deleted=False))) - {None}

    def _literal(self, field):
        if self._accept("NULL"):
            return False if field.type == "boolean" else None
        token = self._take(r"(?s)[^(),=<>].*")
        pattern, convert = LITERALS.get(field.type, (
            r"(?s)'.*'", lambda text: "".join(map(_unescape, _characters(text))) or None))
        if not re.fullmatch(pattern, token):
            raise ApiError(400, "INVALID_FIELD", (
                f"value of filter criterion for field '{field.name}' must be of type {field.type} and should "
                f"{'not ' if field.type in LITERALS else ''}be enclosed in quotes"))
        try:
            value = convert(token)
        except ValueError:
            raise malformed(f"Invalid {field.type}: {token}") from None
        if field.type not in ID_TYPES:
            return _comparable(field, value)
        if value and not long_form(value):
            raise _invalid_operator(f"invalid ID field: {value}")
        return long_form(value)


def parse(org, text, find_object):
    """`find_object(name)` gives an SObject or None. Raises the ApiError that Salesforce would send."""
    return _Parser(org, text, find_object).parse()


def parse_condition(org, sobject, text):
    """What follows WHERE, as a function of a row."""
    return _Parser(org, text, None).parse_condition(sobject)

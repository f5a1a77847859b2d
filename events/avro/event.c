/* One pass over an Avro payload, led by its schema's slots. Text is borrowed from the payload. */
#include "events/avro/event.h"

#include <assert.h>
#include <stdlib.h>

#include "events/avro/layout.h"
#include "events/avro/reader.h"

typedef struct {
    AvroReader reader;
    const AvroSchema *schema;
    Arena *arena;
    unsigned char *marks; /* for each slot */
    ChangeField *fields;
    size_t field_count;
} Decoder;

static void read_list(AvroReader *reader, Arena *arena, HeaderValue *list)
{
    for (size_t left = avro_read_block(reader); left > 0; left = avro_read_block(reader)) {
        for (; left > 0 && !reader->fault; left--)
            header_add_item(list, avro_read_bytes(reader), arena);
    }
}

static void read_header_field(AvroReader *reader, const AvroType *type, HeaderField field, Arena *arena, Header *header)
{
    HeaderValue value = {.present = true};
    type = avro_read_branch(reader, type);
    bool is_list = header_field_is_list(field);
    bool is_text = header_field_is_text(field);
    bool is_number = !is_list && !is_text;
    if (is_list && type->kind == AVRO_ARRAY && type->items->kind == AVRO_STRING) {
        read_list(reader, arena, &value);
    } else if (is_text && type->kind == AVRO_STRING) {
        value.text = avro_read_bytes(reader);
    } else if (is_text && type->kind == AVRO_ENUM) {
        value.text = avro_read_symbol(reader, type);
    } else if (is_number && (type->kind == AVRO_INT || type->kind == AVRO_LONG)) {
        value.number = avro_read_long(reader);
    } else if (is_number && type->kind == AVRO_BOOLEAN) {
        value.number = avro_read_boolean(reader);
    } else {
        avro_skip(reader, type);
        return;
    }
    if (field != HEADER_OTHER && !reader->fault)
        header->values[field] = value;
}

/* Every schema so far starts like this, so it tells which records to read when the schema cannot be had. */
static void read_standard_header(AvroReader *reader, Arena *arena, Header *header)
{
    static const AvroType text = {.kind = AVRO_STRING};
    static const AvroType number = {.kind = AVRO_LONG};
    static const AvroType list = {.kind = AVRO_ARRAY, .items = &text};
    static const HeaderField after_type[] = {HEADER_CHANGE_ORIGIN,    HEADER_TRANSACTION_KEY, HEADER_SEQUENCE_NUMBER,
                                             HEADER_COMMIT_TIMESTAMP, HEADER_COMMIT_NUMBER,   HEADER_COMMIT_USER};
    read_header_field(reader, &text, HEADER_ENTITY_NAME, arena, header);
    read_header_field(reader, &list, HEADER_RECORD_IDS, arena, header);
    uint64_t symbol = (uint64_t)avro_read_long(reader);
    if (!reader->fault)
        header->values[HEADER_CHANGE_TYPE].text =
            str_of(change_type_name(symbol < CHANGE_UNKNOWN ? (ChangeType)symbol : CHANGE_UNKNOWN));
    for (size_t i = 0; i < COUNT_OF(after_type); i++)
        read_header_field(reader, header_field_is_text(after_type[i]) ? &text : &number, after_type[i], arena, header);
}

static void read_header(Decoder *decoder, Header *header)
{
    const AvroSchema *schema = decoder->schema;
    AvroReader *reader = &decoder->reader;
    for (size_t i = 0; i < schema->header_position; i++)
        avro_skip(reader, schema->slots[i].avro);
    if (avro_read_branch(reader, schema->slots[schema->header_position].avro) != schema->header)
        avro_reader_fail(reader, AVRO_BAD_CHOICE);
    for (size_t i = 0; i < schema->header->count; i++)
        read_header_field(reader, schema->header->members[i].type, schema->header_fields[i], decoder->arena, header);
}

static unsigned char *marks_of(const Decoder *decoder, const AvroSlot *slot)
{
    return &decoder->marks[slot - decoder->schema->slots];
}

static bool mark_entry(Decoder *decoder, Str entry, unsigned mark, Err *err)
{
    if (!bitmap_is_meant(entry)) {
        const AvroSlot *slot = map_get(&decoder->schema->by_path, path_folded(entry, decoder->arena));
        if (slot)
            *marks_of(decoder, slot) |= mark;
        return true;
    }
    Bitmap bitmap;
    if (!bitmap_parse(entry, &bitmap, err))
        return false;
    for (size_t position; bitmap_next(&bitmap, &position);) {
        const AvroSlot *slot = avro_schema_slot_at(decoder->schema, &bitmap, position, err);
        if (!slot)
            return false;
        *marks_of(decoder, slot) |= mark;
    }
    return true;
}

static bool mark_lists(Decoder *decoder, const Header *header, Err *err)
{
    for (HeaderField field = HEADER_NULLED_FIELDS; field <= HEADER_CHANGED_FIELDS; field++) {
        const HeaderValue *list = &header->values[field];
        for (size_t i = 0; i < list->count; i++) {
            if (!mark_entry(decoder, list->items[i], header_list_mark(field), err))
                return err_wrap(err, "%s", header_field_name(field));
        }
    }
    return true;
}

/* Salesforce counts every date and time in milliseconds; Avro's logical types have units of their own. */
static Millis to_millis(int64_t count, const AvroType *avro, FieldType type)
{
    if (type == TYPE_DATE && avro->kind == AVRO_INT)
        return count >= INT32_MIN && count <= INT32_MAX ? DAYS(count) : TIME_NEVER;
    if (!avro->logical)
        return count;
    Str logical = str_of(avro->logical);
    int64_t per_milli = str_ends_with(logical, "-micros") ? 1000 : str_ends_with(logical, "-nanos") ? 1000000 : 1;
    return count / per_milli - (count % per_milli < 0);
}

/* A time that is out of range stays a number, which will not fit its column. */
static Raw raw_from_whole_number(int64_t number, const AvroType *avro, FieldType type, Arena *arena)
{
    char *text = arena_alloc(arena, TIME_TEXT_SIZE);
    if (type_is_temporal(type)) {
        number = to_millis(number, avro, type);
        /* A date field that becomes a datetime keeps its schema id, so a time of day is never cut off here. */
        if ((type == TYPE_DATETIME || (type == TYPE_DATE && number % DAYS(1) != 0)) && time_in_range(number))
            return (Raw){RAW_TEXT, {text, time_format(number, text)}};
        if (type == TYPE_DATE && time_in_range(number))
            return (Raw){RAW_TEXT, {text, time_format_date(number, text)}};
        if (type == TYPE_TIME && number >= 0 && number < DAYS(1))
            return (Raw){RAW_TEXT, {text, time_format_of_day(number, text)}};
    }
    return (Raw){RAW_NUMBER, {text, int64_to_text(number, text)}};
}

static Raw raw_from_real(double number, Arena *arena)
{
    Str text = number_from_double(number, arena);
    return text.len > 0 ? (Raw){RAW_NUMBER, text} : (Raw){RAW_TEXT, str_of("NaN")};
}

static Str read_text(AvroReader *reader, const AvroType *avro)
{
    return avro->kind == AVRO_ENUM ? avro_read_symbol(reader, avro) : avro_read_bytes(reader);
}

static Str read_joined(AvroReader *reader, const AvroType *items, Arena *arena)
{
    Buf joined = {0};
    for (size_t left = avro_read_block(reader); left > 0; left = avro_read_block(reader)) {
        for (; left > 0 && !reader->fault; left--) {
            Str item = read_text(reader, items);
            buf_add(&joined, item.data, item.len);
            buf_add_char(&joined, ';');
            if (joined.len > EVENT_MAX_BYTES)
                avro_reader_fail(reader, AVRO_BAD_LENGTH);
        }
    }
    joined.len -= joined.len > 0;
    Str text = {arena_text(arena, buf_str(&joined)), joined.len};
    buf_free(&joined);
    return text;
}

/* False, with nothing read, if values of this branch are not mirrored. */
static bool read_raw(Decoder *decoder, const AvroSlot *slot, const AvroType *avro, Raw *raw)
{
    AvroReader *reader = &decoder->reader;
    switch (avro->kind) {
    case AVRO_STRING:
    case AVRO_ENUM:
        *raw = (Raw){*marks_of(decoder, slot) & MARK_DIFF ? RAW_DIFF : RAW_TEXT, read_text(reader, avro)};
        *raw = raw_as_declared(*raw, slot->type, decoder->arena);
        return true;
    case AVRO_BOOLEAN:
        *raw = (Raw){RAW_BOOL, str_of(avro_read_boolean(reader) ? "true" : "false")};
        return true;
    case AVRO_INT:
    case AVRO_LONG:
        *raw = raw_from_whole_number(avro_read_long(reader), avro, slot->type, decoder->arena);
        return true;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        *raw = raw_from_real(avro_read_real(reader, avro->kind), decoder->arena);
        return true;
    case AVRO_ARRAY:
        if (avro->items->kind != AVRO_STRING && avro->items->kind != AVRO_ENUM)
            return false;
        *raw = (Raw){RAW_TEXT, read_joined(reader, avro->items, decoder->arena)};
        return true;
    default:
        return false;
    }
}

static inline void add_null_if(Decoder *decoder, const AvroSlot *slot, bool listed)
{
    if (listed && slot->is_leaf)
        decoder->fields[decoder->field_count++] = (ChangeField){slot->path, slot->type, false, {RAW_NULL, {"", 0}}};
}

static inline bool is_named(const Decoder *decoder, const AvroSlot *slot)
{
    return (*marks_of(decoder, slot) & MARK_CLEARS) != 0;
}

static void read_value(Decoder *decoder, const AvroSlot *slot, const AvroType *avro)
{
    Raw raw;
    if (slot->is_leaf && read_raw(decoder, slot, avro, &raw))
        decoder->fields[decoder->field_count++] = (ChangeField){slot->path, slot->type, false, raw};
    else
        avro_skip(&decoder->reader, avro);
}

/* A compound that changedFields names stands for all of its parts, unless the lists go on to say which. */
static bool names_every_part(const Decoder *decoder, const AvroSlot *slot)
{
    if (*marks_of(decoder, slot) & MARK_NULLED)
        return true;
    bool every = is_named(decoder, slot);
    for (size_t i = 0; every && i < slot->part_count; i++)
        every = !is_named(decoder, &slot->parts[i]);
    return every;
}

static void read_parts(Decoder *decoder, const AvroSlot *slot)
{
    bool every = names_every_part(decoder, slot);
    for (const AvroSlot *part = slot->parts; part < slot->parts + slot->part_count; part++) {
        const AvroType *avro = avro_read_branch(&decoder->reader, part->avro);
        if (avro->kind == AVRO_NULL)
            add_null_if(decoder, part, every || is_named(decoder, part));
        else
            read_value(decoder, part, avro);
    }
}

static void read_fields(Decoder *decoder, size_t first)
{
    const AvroSchema *schema = decoder->schema;
    for (const AvroSlot *slot = schema->slots + first; slot < schema->slots + schema->field_count; slot++) {
        const AvroType *avro = avro_read_branch(&decoder->reader, slot->avro);
        if (avro->kind == AVRO_NULL) {
            bool named = is_named(decoder, slot);
            add_null_if(decoder, slot, named);
            for (size_t i = 0; i < slot->part_count; i++)
                add_null_if(decoder, &slot->parts[i], named || is_named(decoder, &slot->parts[i]));
        } else if (avro == slot->record) {
            read_parts(decoder, slot);
        } else {
            read_value(decoder, slot, avro);
        }
    }
    if (decoder->reader.at < decoder->reader.end)
        avro_reader_fail(&decoder->reader, AVRO_LEFT_OVER);
}

static bool read_body(Decoder *decoder, Str payload, const Header *header, Change *change, Err *err)
{
    const AvroSchema *schema = decoder->schema;
    bool is_update = change->type == CHANGE_UPDATE;
    decoder->marks = arena_alloc(decoder->arena, schema->slot_count);
    memset(decoder->marks, is_update ? 0 : MARK_NULLED, schema->slot_count);
    if (is_update && change_has_fields(change) && !mark_lists(decoder, header, err))
        return false;

    /* Callers keep many changes in one arena, so it gets only as many fields as the event has. */
    ChangeField few[256];
    ChangeField *room =
        schema->leaf_count <= COUNT_OF(few) ? few : xmalloc(schema->leaf_count * sizeof *decoder->fields);
    decoder->fields = room;
    if (schema->header_position > 0)
        decoder->reader = avro_reader(payload);
    read_fields(decoder, schema->header_position > 0 ? 0 : 1);
    decoder->fields = NULL;

    bool ok = avro_reader_check(&decoder->reader, err);
    if (ok && change_has_fields(change)) {
        size_t size = decoder->field_count * sizeof *room;
        change->fields = memcpy(arena_alloc(decoder->arena, size), room, size);
        change->field_count = decoder->field_count;
        change->lists_empty_fields = !is_update;
    }
    if (room != few)
        free(room);
    return ok;
}

static bool refuse_without_schema(Str payload, const char *schema_id, Arena *arena, Change *change, Err *err)
{
    AvroReader reader = avro_reader(payload);
    Header header = {0};
    read_standard_header(&reader, arena, &header);
    header_to_change(&header, arena, change, err);
    if (!schema_id)
        return err_set(err, ERR_INPUT, "the event has an Avro payload but no schema id");
    err_record(err, ERR_INPUT, 0, "the event's Avro schema, %.64s, is missing", schema_id);
    return err_hint(err, "for recorded events, pass --schemas with a folder that holds this schema as an .avsc file");
}

bool avro_event_decode(Str payload, const char *schema_id, const AvroSchema *schema, Arena *arena, Change *change,
                       Err *err)
{
    assert(!change->object && change->field_count == 0);
    if (!schema)
        return refuse_without_schema(payload, schema_id, arena, change, err);
    Decoder decoder = {.reader = avro_reader(payload), .schema = schema, .arena = arena};
    Header header = {0};
    read_header(&decoder, &header);
    bool header_ok = header_to_change(&header, arena, change, err);
    return avro_reader_check(&decoder.reader, err) && header_ok && read_body(&decoder, payload, &header, change, err);
}

#include "runtime_model/inspect/value_reader.h"

bool rm_is_dump_full(const rm_value_reader *reader) {
    return reader->values > RM_MAX_DUMP_VALUES || reader->text > RM_MAX_DUMP_TEXT;
}

bool rm_spend(rm_value_reader *reader, const char *ivar_name, uint64_t values, uint64_t text) {
    reader->values += values;
    reader->text += text;
    if (!rm_is_dump_full(reader))
        return true;
    bool has_too_many_values = reader->values > RM_MAX_DUMP_VALUES;
    int limit = has_too_many_values ? RM_MAX_DUMP_VALUES : RM_MAX_DUMP_TEXT;
    return rm_fail(reader->request, RM_OVER_LIMIT, 0,
                   "%.80s takes the dump past its limit of %d %s", ivar_name, limit,
                   has_too_many_values ? "values" : "bytes of text");
}

__int128 rm_decode_integer(const uint8_t *bytes, uint64_t size, bool is_signed) {
    bool is_negative = is_signed && (int8_t)bytes[size - 1] < 0;
    __int128 integer = is_negative ? -1 : 0; // the bytes that are not copied extend the sign
    memcpy(&integer, bytes, size);
    return integer;
}

rm_site rm_new_site(rm_value_reader *reader, const rm_dump *dump, const char *ivar_name) {
    return (rm_site){.ivar_name = ivar_name,
                     .values = rm_alloc(reader->request->arena, 1, sizeof(uint64_t)),
                     .object = dump->object.address};
}

bool rm_read_ivar_value(rm_value_reader *reader, const rm_dump *dump, const rm_ivar *ivar,
                        rm_value *value) {
    const uint8_t *bytes = dump->bytes + ivar->offset;
    *value = (rm_value){.type = ivar->type,
                        .name = ivar->name,
                        .offset = ivar->offset,
                        .size = rm_ivar_end(ivar) - ivar->offset,
                        .bit_offset = ivar->bit_offset};
    uint64_t text = strlen(ivar->name) + strlen(ivar->encoding) + rm_length_of(ivar->type_name) +
                    strlen(ivar->owner->name);
    if (!ivar->is_laid_out ||
        (rm_is_swift_type(ivar->type) && dump->lifetime == RM_FIELDS_DESTROYED)) {
        value->bytes = bytes;
        value->byte_count = value->size;
        return rm_spend(reader, ivar->name, 1, text + value->size);
    }
    if (!rm_spend(reader, ivar->name, 1, text))
        return false;
    if (!rm_is_swift_type(ivar->type))
        return rm_read_c_value(reader, dump, ivar, value);
    rm_site site = rm_new_site(reader, dump, ivar->name);
    rm_swift_value source = {ivar->type, dump->object.address + ivar->offset, bytes};
    if (dump->has_doubtful_types)
        return rm_decode_doubtful_value(reader, site, source, dump->caveat, value);
    return ivar->is_lazy ? rm_decode_lazy_value(reader, site, source, value)
                         : rm_decode_swift_value(reader, site, source, value);
}

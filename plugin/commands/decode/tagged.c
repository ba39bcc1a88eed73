#include "plugin/commands/decode/decode.h"

#include "plugin/views/object.h"

typedef struct tagged_reading {
    uint64_t pointer;
    const rm_tagged *tagged;
    const rm_class *cls;
    rm_text text;
    rm_tagged_values candidates; // when the tag is unknown
} tagged_reading;

static void explain_gaps(invocation *call, const tagged_reading *reading) {
    const rm_tagged *tagged = reading->tagged;
    note(call, "a tagged pointer has no isa, no storage and no retain count");
    if (tagged->has_tag) {
        if (!tagged->value.is_known && !reading->text.bytes)
            note(call, "the payload is in no encoding that isa knows for tag %u", tagged->tag);
        return;
    }
    mark_guess(call,
               "the tag is unknown, because each launch shuffles the basic tags; the readings are "
               "those that the payload fits");
}

static void print_json(output *out, const tagged_reading *reading) {
    const rm_tagged *tagged = reading->tagged;
    json_address(out, "object", reading->pointer);
    json_string(out, "kind", "tagged");
    json_string(out, "scheme", tagged->scheme->name);
    json_word(out, "obfuscator", tagged->obfuscator);
    json_class(out, "class", reading->cls);
    json_superclasses(out, reading->cls);
    json_count_if(out, "tag", tagged->has_tag, tagged->tag);
    json_string(out, "tag_name", tagged->has_tag ? rm_tag_name(tagged->tag) : NULL);
    json_bool(out, "extended", tagged->is_extended);
    json_count(out, "slot", tagged->slot);
    json_address(out, "payload", tagged->payload);
    if (reading->text.bytes) {
        json_text(out, "value", reading->text);
        json_string(out, "value_type", "string");
    } else {
        json_tagged_value(out, "value", &tagged->value);
        json_string(out, "value_type", tagged->value.is_known ? tagged->value.type : NULL);
    }
    if (!tagged->has_tag) {
        json_open_array(out, "readings");
        for (size_t i = 0; i < reading->candidates.count; i++) {
            const rm_tagged_value *value = &reading->candidates.items[i];
            json_open_object(out, NULL);
            json_string(out, "tag_name", rm_tag_name(value->tag));
            json_tagged_value(out, "value", value);
            json_string(out, "value_type", value->type);
            json_close_object(out);
        }
        json_close_array(out);
    }
    json_null(out, "retain_count");
    json_bool(out, "deallocating", false);
}

static void print_text(invocation *call, const tagged_reading *reading) {
    const rm_tagged *tagged = reading->tagged;
    text_styled(&call->out, STYLE_ADDRESS, FORMAT(call, RM_ADDRESS, reading->pointer));
    text(&call->out, "  tagged pointer, %s scheme", tagged->scheme->name);
    if (reading->cls) {
        text(&call->out, "  ");
        text_styled(&call->out, STYLE_NAME, reading->cls->name);
        print_superclasses(call, reading->cls);
    } else {
        text_end_line(&call->out);
    }
    table rows = {.out = &call->out, .indent = 2};
    if (tagged->plain != reading->pointer)
        TABLE_ROW(&rows, "decoded",
                  FORMAT(call, "pointer ^ obfuscator " RM_WORD " = " RM_WORD, tagged->obfuscator,
                         tagged->plain));
    const char *name = tagged->has_tag ? rm_tag_name(tagged->tag) : NULL;
    TABLE_ROW(&rows, "tag",
              FORMAT(call, "%s%s%s, %s slot %u",
                     tagged->has_tag ? FORMAT(call, "%u", tagged->tag) : "unknown", name ? " " : "",
                     name ? name : "", tagged->is_extended ? "extended" : "basic", tagged->slot));
    TABLE_ROW(&rows, "payload",
              FORMAT(call, RM_ADDRESS ", %u bits", tagged->payload, tagged->payload_bits));
    const char *value = reading->text.bytes ? describe_string(call, reading->text)
                                            : describe_tagged_value(call, &tagged->value);
    TABLE_ROW(&rows, "value", value ? value : "unknown");
    for (size_t i = 0; i < reading->candidates.count; i++)
        TABLE_ROW(&rows, FORMAT(call, "if %s", rm_tag_name(reading->candidates.items[i].tag)),
                  describe_tagged_value(call, &reading->candidates.items[i]));
    table_print(&rows);
}

void show_tagged(invocation *call, uint64_t pointer, const rm_tagged *tagged, const rm_class *cls,
                 rm_text text) {
    tagged_reading reading = {.pointer = pointer, .tagged = tagged, .cls = cls, .text = text};
    if (!tagged->has_tag)
        reading.candidates = rm_decode_under_every_tag(tagged->payload);
    explain_gaps(call, &reading);
    if (call->json)
        print_json(&call->out, &reading);
    else
        print_text(call, &reading);
}

#include "plugin/commands/dump/dump.h"

#include "plugin/arguments.h"
#include "plugin/naming/naming.h"
#include "plugin/views/object.h"

// More than the lines of one ivar can show, without --all.
enum { VALUES_TO_FILL_THE_TEXT = 4096 };

static void note_dump(invocation *call, const rm_dump *dump, bool is_root);

static void note_value(invocation *call, const char *name, const rm_value *value) {
    if ((value->kind == RM_VALUE_BYTES || value->kind == RM_VALUE_UNPLACED) && value->problem)
        note(call, "%s: %s", name, value->problem);
    for (size_t i = 0; rm_has_parts(value) && i < value->part_count; i++)
        note_value(call, name, &value->parts[i]);
    if (!rm_referent_of(value))
        return;
    if (value->referent->problem)
        note(call, "%s: %s", name, value->referent->problem);
    if (value->referent->expected_class)
        note(call,
             "%s points to an instance of %s, which is no %s: either what it pointed to was freed "
             "and the address reused, or the wrong object was stored",
             name, value->referent->object.cls->name, value->referent->expected_class);
    if (value->referent->dump)
        note_dump(call, value->referent->dump, false);
}

static void note_block(invocation *call, const rm_dump *dump, bool is_root) {
    rm_range block = dump->block.range;
    if (is_root && dump->malloc_size && dump->why_predicted)
        note(call, "the malloc size is a prediction: %s", dump->why_predicted);
    if (dump->block.state != RM_BLOCK_IN_USE)
        return;
    if (block.start != dump->object.address)
        note(call,
             RM_ADDRESS " is %" PRIu64 " bytes into the malloc block at " RM_ADDRESS
                        ": the object was built in place, or this is a copy of its bytes",
             dump->object.address, dump->object.address - block.start, block.start);
    else if (dump->layout && dump->layout->used > block.size)
        note(call, "the malloc block at " RM_ADDRESS " is too small for the ivars of its class",
             block.start);
}

static void note_lifetime(invocation *call, const rm_dump *dump) {
    const char *name = dump->shape ? dump->shape->name : NULL;
    if (dump->lifetime == RM_FIELDS_BEING_SET)
        mark_guess(call, FORMAT(call,
                                "this thread is in an initializer of %s: a field that is not set "
                                "yet shows leftover bytes as if they were its value",
                                name));
    if (dump->lifetime == RM_FIELDS_BEING_DESTROYED)
        mark_guess(call, FORMAT(call,
                                "the %s at " RM_ADDRESS " seems to be in its deinit: a field that "
                                "is destroyed already shows a stale value",
                                name, dump->object.address));
    if (dump->lifetime == RM_FIELDS_DESTROYED && name && dump->shape->is_swift)
        note(call, "the fields of the deinitialized %s at " RM_ADDRESS " are shown as bytes", name,
             dump->object.address);
}

static void note_dump(invocation *call, const rm_dump *dump, bool is_root) {
    if (is_root)
        note_object(call, &dump->object, &dump->count);
    if (dump->object.kind == RM_TAGGED_POINTER)
        note(call, "a tagged pointer has no storage: its value is in the pointer itself");
    note_block(call, dump, is_root);
    note_lifetime(call, dump);
    if (dump->problem && is_root) // the reference to any other has the note
        note(call, "%s", dump->problem);
    if (dump->caveat && !dump->has_doubtful_types) // each doubtful value has the note
        note(call, "%s", dump->caveat);
    if (dump->layout && dump->layout->unplaced.count && !dump->shape->is_realized)
        note(call, "ivars that Swift places only on the class's first use are not shown");
    for (size_t i = 0; dump->layout && i < dump->layout->ivars.count; i++) {
        const rm_ivar *ivar = &dump->layout->ivars.items[i];
        if (!ivar->is_laid_out && ivar->encoding[0])
            note(call, "%s is shown as bytes: its type encoding %s", ivar->name,
                 ivar->type ? "does not settle its layout" : "cannot be parsed");
        else if (!ivar->is_laid_out && ivar->type && rm_is_swift_type(ivar->type))
            note(call, "%s is shown as bytes: the layout of its type is not known", ivar->name);
        else if (!ivar->is_laid_out && ivar->owner->is_swift &&
                 ivar->owner->swift_kind == RM_SWIFT_INSTANCE)
            note(call, "fields whose types Swift has not recorded are shown as bytes");
        else if (!ivar->is_laid_out)
            note(call, "fields with no type encoding are shown as bytes");
        else if (ivar->type->kind == RM_TYPE_BITFIELD)
            note(call,
                 "the runtime records neither a bitfield's sign nor unnamed bitfields: each is "
                 "read as unsigned, and as following the one before");
        note_value(call, ivar->name, &dump->values[i]);
    }
    if (dump->contents)
        note_value(call, "the elements", dump->contents);
}

static bool run(invocation *call) {
    uint64_t words = 0, depth = 0;
    rm_object object = {0};
    if (!number_option(call, "--words", 1, RM_MAX_DUMP_WORDS, &words) ||
        !number_option(call, "--depth", 0, RM_MAX_DUMP_DEPTH, &depth))
        return false;
    if (!resolve_object(call, joined_operands(call, 0), &object))
        return object.is_freed &&
               fail(call, "%s; `isa owners " RM_ADDRESS "` lists what still points to it",
                    call->error, object.address);
    const char *cut_short;
    rm_dump_options request = {.word_count = words, .depth = (unsigned)depth};
    if (!call->json && !shows_all(call)) {
        request.most_elements = SHOWN_ELEMENTS;
        request.most_values = VALUES_TO_FILL_THE_TEXT;
    }
    const rm_dump *dump = rm_dump_object(call->request, &object, request, &cut_short);
    if (!dump)
        return fail_with_model(call);
    if (cut_short)
        mark_partial(call, cut_short);
    if (dump->layout && dump->word_count < words)
        mark_partial(call, FORMAT(call, "only %zu words are readable", dump->word_count));
    note_dump(call, dump, true);
    if (call->json)
        print_dump_json(call, dump);
    else
        print_dump_text(call, dump);
    return true;
}

const command dump_command = {
    .name = "dump",
    .summary = "Show an object's words, with every byte given to an ivar, padding or malloc slack.",
    .syntax = "isa dump <object> [--words N] [--depth N] [--all]",
    .details = "Values come from the runtime's type encodings and from Swift's reflection data, so "
               "no debug information is needed. "
               "The malloc size comes from the allocator's own records.",
    .example = "isa dump person --depth 1",
    .options =
        (const option[]){
            {"--words", "N", "Show this many words, as x/Ngx would."},
            {"--depth", "N", "Also dump objects up to N references away."},
            {"--all", NULL, "Unfold system superclasses, long collections and long strings."},
            {0},
        },
    .run = run,
};

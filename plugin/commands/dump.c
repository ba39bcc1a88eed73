#include "plugin/commands/dump/dump.h"

#include "plugin/arguments.h"
#include "plugin/naming/naming.h"
#include "plugin/views/object.h"

static void note_dump(invocation *call, const rm_dump *dump, bool is_root);

static void note_value(invocation *call, const rm_ivar *ivar, const rm_value *value) {
    if (value->kind == RM_VALUE_UNPLACED)
        note(call,
             "%s: the encoding omits the types of its bitfields, so some members could be in "
             "more than one place",
             ivar->name);
    if (value->kind == RM_VALUE_LIST || value->kind == RM_VALUE_RECORD)
        for (size_t i = 0; i < value->part_count; i++)
            note_value(call, ivar, &value->parts[i]);
    if (value->kind != RM_VALUE_POINTER || !value->referent)
        return;
    if (value->referent->problem)
        note(call, "%s: %s", ivar->name, value->referent->problem);
    if (value->referent->expected_class)
        note(call,
             "%s points to an instance of %s, which is no %s: what it pointed to may have been "
             "freed, and the address reused",
             ivar->name, value->referent->object.cls->name, value->referent->expected_class);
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

static void note_dump(invocation *call, const rm_dump *dump, bool is_root) {
    if (is_root)
        note_object(call, &dump->object, &dump->count);
    if (dump->object.kind == RM_TAGGED_POINTER)
        note(call, "a tagged pointer has no storage: its value is in the pointer itself");
    note_block(call, dump, is_root);
    if (dump->caveat)
        note(call, "%s", dump->caveat);
    if (dump->layout && dump->layout->unplaced.count && !dump->shape->is_realized)
        note(call, "ivars that Swift places only on the class's first use are not shown");
    for (size_t i = 0; dump->layout && i < dump->layout->ivars.count; i++) {
        const rm_ivar *ivar = &dump->layout->ivars.items[i];
        if (!ivar->is_laid_out && ivar->encoding[0])
            note(call, "%s is shown as bytes: its type encoding %s", ivar->name,
                 ivar->type ? "does not settle its layout" : "cannot be parsed");
        else if (!ivar->is_laid_out)
            note(call, "fields with no type encoding are shown as bytes");
        else if (ivar->type->kind == RM_TYPE_BITFIELD)
            note(call,
                 "the runtime records neither a bitfield's sign nor unnamed bitfields: each is "
                 "read as unsigned, and as following the one before");
        note_value(call, ivar, &dump->values[i]);
    }
}

static bool run(invocation *call) {
    uint64_t words = 0, depth = 0;
    rm_object object;
    if (!number_option(call, "--words", 1, RM_MAX_DUMP_WORDS, &words) ||
        !number_option(call, "--depth", 0, RM_MAX_DUMP_DEPTH, &depth) ||
        !resolve_object(call, joined_operands(call, 0), &object))
        return false;
    const char *cut_short;
    rm_dump_options request = {words, (unsigned)depth};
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
    .details = "Values come from the runtime's type encodings, so no debug information is needed. "
               "The malloc size comes from the allocator's own records.",
    .example = "isa dump person --depth 1",
    .options =
        (const option[]){
            {"--words", "N", "Show this many words, as x/Ngx would."},
            {"--depth", "N", "Also dump objects up to N references away."},
            {"--all", NULL, "Unfold system superclasses and long arrays."},
            {0},
        },
    .run = run,
};

#include "plugin/commands/decode/decode.h"

#include "plugin/arguments.h"
#include "plugin/naming/naming.h"
#include "plugin/target.h"

static void explain_word(invocation *call, uint64_t word) {
    // Where there is no libobjc, a packed isa can only come from another process.
    bool is_of_process = call->request && (call->request->abi->has_objc || !rm_is_nonpointer(word));
    rm_isa_report report = is_of_process ? rm_report_isa(call->request, word)
                                         : rm_report_isa_without_process(word, call->overrides);
    show_word(call, &report);
}

static bool decode_word(invocation *call) {
    uint64_t word;
    // A pasted word may come with words of its own: `--word (uintptr_t) $1 = 0x...`.
    const char *typed =
        FORMAT(call, "%s %s", option_value(call, "--word"), joined_operands(call, 0));
    // This fails when there is no process, or --layout is not the process's. The word is then
    // decoded by itself.
    open_runtime(call);
    if (!resolve_word(call, typed, &word))
        return false;
    explain_word(call, word);
    return true;
}

static bool decode_tagged(invocation *call) {
    const char *names[RM_TAG_SCHEME_COUNT];
    for (size_t i = 0; i < RM_TAG_SCHEME_COUNT; i++)
        names[i] = rm_tag_schemes[i].name;
    size_t scheme = 0;
    uint64_t pointer, obfuscator = 0;
    const char *key = option_value(call, "--obfuscator");
    if (!choice_option(call, "--tagged", names, RM_TAG_SCHEME_COUNT, &scheme) ||
        !resolve_word(call, joined_operands(call, 0), &pointer) ||
        (key && !resolve_word(call, key, &obfuscator)))
        return false;
    rm_tagging tagging = rm_assume_tagging(&rm_tag_schemes[scheme], obfuscator);
    if (!rm_is_tagged(&tagging, pointer))
        return fail(call, RM_ADDRESS " is not a tagged pointer in the %s scheme: bit %d is clear",
                    pointer, names[scheme], __builtin_ctzll(tagging.scheme->basic.mask));
    if (!key)
        mark_guess(call,
                   "this assumes no obfuscation, which apps have had since macOS 10.14 and iOS 12; "
                   "pass that launch's objc_debug_taggedpointer_obfuscator as --obfuscator");
    rm_tagged tagged = rm_untag(&tagging, pointer);
    show_tagged(call, pointer, &tagged, NULL, (rm_text){0});
    return true;
}

// With no runtime to read, only an isa word can be decoded. `problem` is why there is no runtime.
static bool decode_without_runtime(invocation *call, const char *problem) {
    uint64_t word;
    if (!resolve_word(call, joined_operands(call, 0), &word) ||
        !rm_looks_like_isa(call->overrides.layout, word))
        return fail(call, "%s", problem);
    note(call,
         RM_WORD " looks like an isa word, and is decoded as one; for a tagged pointer, use "
                 "--tagged",
         word);
    explain_word(call, word);
    return true;
}

static void decode_tagged_object(invocation *call, uint64_t pointer, const rm_object *object) {
    rm_summary summary;
    if (!rm_summarize(call->request, object, &summary))
        mark_partial(call, call->request->error.message);
    if (rm_has_distinct_magic(call->request->abi->layout, pointer))
        note(call, "the value also has an isa's magic bits; if it is an isa word from another "
                   "launch, use --word");
    show_tagged(call, pointer, &object->tagged, object->cls, summary.text);
}

static void decode_stored_object(invocation *call, const rm_object *object) {
    rm_retain_count count = rm_count_retains(call->request, object);
    rm_summary summary = {0};
    bool has_value = object->decoder->has_value || object->decoder->is_constant;
    if (has_value && !rm_summarize_whole(call->request, object, &summary))
        note(call, "%s", call->request->error.message);
    if (count.home != RM_COUNTED_BY_SWIFT) {
        show_object(call, object, &count, NULL, &summary);
        return;
    }
    rm_swift_header header = rm_read_swift_header(call->request, object, &count);
    show_object(call, object, &count, &header, &summary);
}

static bool decode_pointer(invocation *call, uint64_t pointer) {
    rm_object object;
    // People copy the first word that `x/gx` shows, instead of the address before it.
    bool is_word = rm_is_isa_word(call->request, pointer);
    if (!is_word && !identify_object(call, pointer, &object)) {
        if (!rm_has_distinct_magic(call->request->abi->layout, pointer) &&
            !rm_swift_metadata_at(call->request, pointer))
            return false;
        is_word = true;
    }
    if (is_word) {
        note(call, RM_WORD " is %s, not an object's address, and is decoded as one", pointer,
             rm_is_nonpointer(pointer) ? "an isa word"
                                       : "Swift's metadata, an object's first word");
        explain_word(call, pointer);
    } else if (object.kind == RM_TAGGED_POINTER) {
        decode_tagged_object(call, pointer, &object);
    } else {
        decode_stored_object(call, &object);
    }
    return true;
}

static bool decode_object(invocation *call) {
    if (!open_runtime(call))
        return decode_without_runtime(call, call->error);
    named_pointer pointer;
    if (!resolve_subject(call, joined_operands(call, 0), &pointer))
        return false;
    if (!pointer.is_isa)
        return decode_pointer(call, pointer.address);
    explain_word(call, pointer.isa_word);
    return true;
}

static bool run(invocation *call) {
    bool is_word = has_option(call, "--word"), is_tagged = has_option(call, "--tagged");
    if (is_word && is_tagged)
        return fail(call, "give --word or --tagged, not both");
    if (!is_tagged && has_option(call, "--obfuscator"))
        return fail(call, "--obfuscator goes with --tagged");
    if (is_word)
        return decode_word(call);
    return is_tagged ? decode_tagged(call) : decode_object(call);
}

const command decode_command = {
    .name = "decode",
    .summary = "Explain an object's isa or Swift header: every field, the class and the count.",
    .syntax = "isa decode <object>\n"
              "        isa decode --word <value> [--layout x86_64|arm64|arm64e]\n"
              "        isa decode --tagged lsb|msb|split <value> [--obfuscator <key>]",
    .details = "<object> is a variable path, an LLDB variable, a register, an address, or text "
               "pasted from a log. --word and --tagged need no target.",
    .example = "isa decode self->_delegate",
    .options =
        (const option[]){
            {"--word", "VALUE", "Decode an isa word, as from a crash report."},
            {"--tagged", "SCHEME", "Decode a tagged pointer: lsb, msb or split."},
            {"--obfuscator", "KEY", "The obfuscator of the launch it came from."},
            {0},
        },
    .run = run,
};

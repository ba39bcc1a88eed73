#include "plugin/commands/decode/decode.h"

#include "plugin/arguments.h"
#include "plugin/naming/naming.h"
#include "plugin/target.h"

static bool decode_word(invocation *call) {
    uint64_t word;
    // A pasted word may come with words of its own: `--word (uintptr_t) $1 = 0x...`.
    const char *typed =
        FORMAT(call, "%s %s", option_value(call, "--word"), joined_operands(call, 0));
    // The word stands by itself when there is no process, or --layout says it is from another.
    open_runtime(call);
    if (!resolve_pointer(call, typed, &word))
        return false;
    show_word(call, word);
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
        !resolve_pointer(call, joined_operands(call, 0), &pointer) ||
        (key && !resolve_pointer(call, key, &obfuscator)))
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

// People copy the first word that `x/gx` shows, instead of the address before it.
static bool is_isa_word(rm_runtime *runtime, uint64_t value) {
    return value & 1 && value != rm_strip(runtime, value) && rm_class_of_isa(runtime, value);
}

static bool has_only_the_magic(const rm_runtime *runtime, uint64_t value) {
    return runtime->layout && runtime->layout->fields[RM_MAGIC].width &&
           rm_has_magic(runtime->layout, value);
}

static bool decode_object(invocation *call) {
    uint64_t pointer;
    rm_object object;
    if (!resolve_subject(call, joined_operands(call, 0), &pointer))
        return false;
    rm_runtime *runtime = call->runtime;
    bool is_word = is_isa_word(runtime, pointer);
    if (!is_word && !identify_object(call, pointer, &object)) {
        if (!has_only_the_magic(runtime, pointer))
            return false;
        is_word = true;
    }
    if (is_word) {
        note(call, RM_WORD " is an isa word, not an object's address, and is decoded as one",
             pointer);
        show_word(call, pointer);
    } else if (object.kind == RM_TAGGED_POINTER) {
        rm_text text;
        if (!rm_read_string_object(runtime, &object, &text))
            mark_partial(call, runtime->error.message);
        if (has_only_the_magic(runtime, pointer))
            note(call, "the value also has an isa's magic bits; if it is an isa word from another "
                       "launch, use --word");
        show_tagged(call, pointer, &object.tagged, object.cls, text);
    } else {
        show_object(call, &object);
    }
    return true;
}

static bool run(invocation *call) {
    bool is_word = has_option(call, "--word"), is_tagged = has_option(call, "--tagged");
    if (is_word && is_tagged)
        return fail(call, "give --word or --tagged, not both");
    if (!is_tagged && has_option(call, "--obfuscator"))
        return fail(call, "--obfuscator goes with --tagged");
    return is_word ? decode_word(call) : is_tagged ? decode_tagged(call) : decode_object(call);
}

const command decode_command = {
    .name = "decode",
    .summary = "Explain an object's isa: every field, the class and the retain count.",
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
    .assumes_root = true,
    .run = run,
};

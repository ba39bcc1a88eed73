#include "runtime_model/cxx/destructor.h"

#include "runtime_model/cxx/demangler.h"
#include "runtime_model/cxx/names.h"
#include "runtime_model/cxx/terms.h"
#include "runtime_model/machine/variants.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/target/images.h"

#include <stdlib.h>

enum { DEEPEST_CALL = 16, FARTHEST_MEMBER = 1 << 24 };

typedef struct reader {
    rm_machine machine;
    const rm_processor *processor;
    unsigned steps, depth;
    rm_destructor result;
} reader;

static void add_member(reader *r, rm_term term, rm_term_kind kind, const rm_type *type) {
    if (term.kind != kind || term.number > FARTHEST_MEMBER || term.number % 8) {
        r->machine.has_lost_track |= rm_is_from_this(term);
        return;
    }
    for (size_t i = 0; i < r->result.members.count; i++)
        if (r->result.members.items[i].offset == term.number)
            return;
    RM_PUSH(r->machine.request->arena, r->result.members, (rm_cxx_member_at){term.number, type});
}

static unsigned register_released_by(const reader *r, const char *symbol) {
    if (strcmp(symbol, "objc_release") == 0)
        return r->processor->arguments[0];
    return rm_starts_with(symbol, "objc_release") ? rm_register_of_variant(symbol)
                                                  : RM_ZERO_REGISTER;
}

static const rm_type *class_destroyed_by(rm_request *request, const char *symbol) {
    if (!symbol || !rm_starts_with(symbol, "_ZNSt"))
        return NULL;
    const char *name = rm_demangle_class_of(request->arena, symbol, "D2");
    name = name ? name : rm_demangle_class_of(request->arena, symbol, "D1");
    const rm_type *type = rm_demangled_cxx_type(request, name);
    return type && type->kind == RM_TYPE_CXX ? type : NULL;
}

// Notes the member that the function at `code` lets go of, if its symbol tells that.
static bool apply_known_function(reader *r, uint64_t code) {
    static const rm_type strong = {RM_TYPE_OBJECT, RM_STRONG, .size = 8, .alignment = 8};
    static const rm_type weak = {RM_TYPE_OBJECT, RM_WEAK, .size = 8, .alignment = 8};
    rm_place place;
    if (!rm_locate(r->machine.request, code, &place) || !place.symbol || place.offset != 0)
        return false;
    rm_term argument = r->machine.registers[r->processor->arguments[0]];
    unsigned released = register_released_by(r, place.symbol);
    if (released < RM_GENERAL_REGISTERS) {
        add_member(r, r->machine.registers[released], RM_TERM_MEMBER, &strong);
        return true;
    }
    const rm_type *type = class_destroyed_by(r->machine.request, place.mangled_symbol);
    if (strcmp(place.symbol, "objc_storeStrong") == 0)
        type = &strong;
    else if (strcmp(place.symbol, "objc_destroyWeak") == 0)
        type = &weak;
    if (type)
        add_member(r, argument, RM_TERM_THIS, type);
    return type != NULL;
}

static bool has_argument(const reader *r, const rm_term *registers, rm_term_kind least,
                         rm_term_kind most) {
    for (unsigned i = 0; i < r->processor->argument_count; i++) {
        rm_term_kind kind = registers[r->processor->arguments[i]].kind;
        if (kind >= least && kind <= most)
            return true;
    }
    return false;
}

// Leaves what a call leaves of the registers that it began with.
static void return_blindly(reader *r, const rm_term *before) {
    for (unsigned i = 0; i < RM_GENERAL_REGISTERS; i++)
        r->machine.registers[i] =
            rm_has_register(r->processor->preserved, i) ? before[i] : (rm_term){0};
}

// An unknown function may have retained a member, which a later release would only undo.
static void forget_members(rm_term *terms, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (terms[i].kind == RM_TERM_MEMBER)
            terms[i] = rm_blur_term(terms[i]);
}

static bool run(reader *r, uint64_t code);

// A function that cannot be followed is passed over. Given an address on the stack, it may have
// changed anything there.
static void call(reader *r, rm_term target) {
    rm_machine *machine = &r->machine;
    rm_term before[RM_GENERAL_REGISTERS];
    memcpy(before, machine->registers, sizeof before);
    uint64_t code = rm_strip_code(machine->request, target.number);
    bool is_direct = target.kind == RM_TERM_NUMBER;
    if (is_direct && apply_known_function(r, code)) {
        return_blindly(r, before);
        return;
    }
    bool is_relevant = has_argument(r, before, RM_TERM_STACK, RM_TERM_MIXED);
    rm_term *top = &machine->registers[r->processor->stack_pointer];
    *top = rm_add_terms(*top, rm_number_term(0 - (uint64_t)r->processor->return_address_size));
    r->depth++;
    bool has_returned = is_direct && is_relevant && r->depth <= DEEPEST_CALL && run(r, code);
    r->depth--;
    *top = before[r->processor->stack_pointer];
    if (has_returned)
        return;
    return_blindly(r, before);
    forget_members(machine->registers, RM_GENERAL_REGISTERS);
    forget_members(machine->stack, RM_MACHINE_STACK_WORDS);
    machine->has_lost_track |= is_relevant;
    if (has_argument(r, before, RM_TERM_STACK, RM_TERM_STACK))
        memset(machine->stack, 0, sizeof machine->stack);
}

// False when the function could not be followed to its return.
static bool run(reader *r, uint64_t code) {
    rm_request *request = r->machine.request;
    rm_region segment;
    while (r->steps++ < RM_MAX_DESTRUCTOR_STEPS && rm_segment_at(request, code, &segment)) {
        uint8_t bytes[RM_DECODED_BYTES] = {0};
        size_t wanted = rm_min(sizeof bytes, rm_range_end(segment.range) - code);
        if (rm_read_some(request, code, wanted, bytes) != wanted)
            return false;
        rm_instruction instruction = r->processor->decode(code, bytes);
        if (!instruction.is_exact)
            return false;
        rm_apply_to_terms(&r->machine, &instruction);
        rm_term target = rm_term_of(&r->machine, instruction.target);
        code += instruction.size;
        if (instruction.control == RM_CALLS)
            call(r, target);
        if (instruction.control == RM_CALLS || instruction.control == RM_GOES_ON)
            continue;
        if (instruction.control != RM_JUMPS || target.kind != RM_TERM_NUMBER)
            return instruction.control == RM_RETURNS;
        code = rm_strip_code(request, target.number);
        if (apply_known_function(r, code)) { // a tail call
            return_blindly(r, r->machine.registers);
            return true;
        }
    }
    return false;
}

rm_destructor rm_read_destructor(rm_request *request, uint64_t code) {
    reader r = {.machine.request = request, .processor = rm_processor_of(request->target)};
    r.machine.registers[RM_ZERO_REGISTER] = rm_number_term(0);
    r.machine.registers[r.processor->arguments[0]].kind = RM_TERM_THIS;
    r.machine.registers[r.processor->stack_pointer].kind = RM_TERM_STACK;
    bool has_returned = run(&r, rm_strip_code(request, code));
    r.result.is_whole = has_returned && !r.machine.has_lost_track;
    return r.result;
}

static const rm_destructor *read_once(rm_request *request, rm_destructors *known, uint64_t code) {
    rm_destructor *destructor = rm_map_get(&known->by_code, code);
    if (destructor)
        return destructor;
    rm_arena *results = rm_switch_arena(request, known->arena);
    destructor = rm_alloc(request->arena, 1, sizeof *destructor);
    *destructor = rm_read_destructor(request, code);
    rm_switch_arena(request, results);
    rm_map_put(known->arena, &known->by_code, code, destructor);
    return destructor;
}

const rm_destructor *rm_virtual_destructor(rm_request *request, rm_destructors *known,
                                           uint64_t object, unsigned slot) {
    uint64_t vtable, code;
    bool is_found =
        rm_read_word(request, object, "a C++ object", &vtable) &&
        rm_read_word(request, rm_strip(request, vtable) + UINT64_C(8) * slot, "a vtable", &code);
    return read_once(request, known, is_found ? rm_strip_code(request, code) : 0);
}

// "app::Model" gives "_ZN3app5ModelD2Ev". Null for a name with anything but identifiers in it.
static const char *symbol_of_destructor(rm_arena *arena, const char *name) {
    enum { MOST_SCOPES = 8 };
    const char *symbol = "_ZN";
    for (unsigned scopes = 0; scopes < MOST_SCOPES; scopes++) {
        size_t length = strcspn(name, ":<( *[");
        symbol = rm_format(arena, "%s%zu%.*s", symbol, length, (int)length, name);
        if (!name[length])
            return rm_format(arena, "%sD2Ev", symbol);
        if (!rm_starts_with(name + length, "::"))
            break;
        name += length + strlen("::");
    }
    return NULL;
}

const rm_destructor *rm_destructor_named(rm_request *request, rm_destructors *known,
                                         const char *name, uint64_t origin) {
    rm_place place;
    const char *symbol = origin ? symbol_of_destructor(request->arena, name) : NULL;
    bool is_named = symbol && rm_locate(request, origin, &place);
    return read_once(request, known,
                     is_named ? rm_image_symbol(request, place.image_index, symbol) : 0);
}

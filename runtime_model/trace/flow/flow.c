#include "runtime_model/trace/flow/flow.h"

#include "runtime_model/blocks/layouts.h"
#include "runtime_model/graph/fields.h"
#include "runtime_model/memory/files.h"
#include "runtime_model/memory/memory.h"
#include "runtime_model/trace/flow/callees.h"

enum { FARTHEST_IVAR = 1 << 24, MOST_REMEMBERED_WORDS = 1024 };

// A word that the function has stored. The newest comes first, and paths share the older ones.
typedef struct stored_word {
    rm_location slot, value;
    const struct stored_word *older;
} stored_word;

// One way through the function, so far.
typedef struct path {
    uint64_t pc;
    rm_flow_step **link; // where the step at `pc` belongs
    rm_location registers[RM_REGISTERS];
    const stored_word *memory;
} path;

typedef struct follower {
    rm_code_reader *reader;
    rm_request *request;
    const rm_processor *cpu;
    rm_function_flow *flow;
    rm_map loads; // so that two loads from one place give one pointer
    RM_ARRAY(path) postponed;
    path now;
} follower;

static rm_location new_pointer(follower *f, rm_pointer pointer) {
    rm_pointer *kept = rm_alloc(f->request->arena, 1, sizeof *kept);
    *kept = pointer;
    return (rm_location){.base = kept};
}

static bool is_on_stack(rm_location location) {
    return location.base && location.base->source == RM_FROM_STACK_POINTER;
}

// Null for a number, and for an address on the stack or inside an object.
static rm_pointer *pointer_in(rm_location value) {
    return is_on_stack(value) || value.offset ? NULL : value.base;
}

static bool read_number(follower *f, uint64_t address, size_t size, rm_location *number) {
    *number = (rm_location){0};
    return rm_is_in_image(f->request, address) &&
           rm_read_some(f->request, address, size, &number->offset) == size;
}

// Code finds an ivar by adding a global, which holds the offset, to the object.
static bool read_as_offset(follower *f, rm_location *term) {
    const rm_pointer *loaded = term->base;
    rm_location number;
    if (!loaded || loaded->source != RM_FROM_MEMORY || loaded->slot.base ||
        !read_number(f, loaded->slot.offset, sizeof(uint32_t), &number) ||
        number.offset >= FARTHEST_IVAR)
        return false;
    *term = (rm_location){.offset = term->offset + number.offset};
    return true;
}

// Of an array and an index, the sum keeps the array.
static rm_location add(follower *f, rm_location left, rm_location right) {
    if (left.base && right.base && !read_as_offset(f, &right))
        read_as_offset(f, &left);
    bool is_left_array = !left.base && left.offset >= FARTHEST_IVAR && (int64_t)left.offset > 0;
    bool is_right_array = !right.base && right.offset >= FARTHEST_IVAR && (int64_t)right.offset > 0;
    rm_location sum = {left.base ? left.base : right.base, left.offset + right.offset,
                       left.is_indexed || right.is_indexed || (left.base && right.base)};
    if (sum.base && (is_left_array || is_right_array))
        return (rm_location){NULL, is_left_array ? left.offset : right.offset, true};
    return sum;
}

static rm_location value_of(follower *f, rm_sum sum) {
    const rm_location *registers = f->now.registers;
    rm_location value = add(f, registers[sum.base], registers[sum.index]);
    value.offset += sum.number;
    return value;
}

static const stored_word *word_at(const follower *f, rm_location slot) {
    const stored_word *word = f->now.memory;
    for (size_t i = 0; word && i < MOST_REMEMBERED_WORDS; i++, word = word->older)
        if (rm_is_same_location(word->slot, slot))
            return word;
    return NULL;
}

static rm_location load(follower *f, rm_location slot) {
    const stored_word *word = word_at(f, slot);
    if (word)
        return word->value;
    uint64_t key = rm_mix((uintptr_t)slot.base, slot.offset);
    rm_location value = {.base = rm_map_get(&f->loads, key)};
    if (value.base)
        return value;
    if (!slot.base && rm_is_import_slot(f->request, slot.offset) &&
        read_number(f, slot.offset, sizeof(uint64_t), &value))
        return (rm_location){.offset = rm_strip_code(f->request, value.offset)};
    rm_pointer_source source = is_on_stack(slot) ? RM_FROM_UNKNOWN : RM_FROM_MEMORY;
    value = new_pointer(f, (rm_pointer){.source = source, .slot = slot});
    rm_map_put(f->request->arena, &f->loads, key, value.base);
    return value;
}

static void remember(follower *f, rm_location slot, rm_location value) {
    stored_word *word = rm_alloc(f->request->arena, 1, sizeof *word);
    *word = (stored_word){slot, value, f->now.memory};
    f->now.memory = word;
}

static void use(rm_location value) {
    if (value.base)
        value.base->is_used = true;
}

static void store(follower *f, rm_location slot, rm_location value, unsigned size) {
    use(value);
    if (size < sizeof(uint64_t))
        return;
    remember(f, slot, value);
    if (is_on_stack(slot))
        return;
    if (pointer_in(value))
        value.base->is_stored = true;
    RM_PUSH(f->request->arena, f->flow->stores,
            (rm_flow_store){f->now.pc, slot, pointer_in(value)});
}

// Swift passes many values by their address on the stack.
static rm_pointer *argument_in(follower *f, unsigned reg) {
    rm_location value = f->now.registers[reg];
    const stored_word *word = is_on_stack(value) ? word_at(f, value) : NULL;
    return pointer_in(word ? word->value : value);
}

static void store_strong(follower *f, rm_call *call) {
    rm_location slot = f->now.registers[f->cpu->arguments[0]];
    rm_location value = f->now.registers[f->cpu->arguments[1]];
    call->has_slot = !is_on_stack(slot);
    call->slot = slot;
    if (!call->has_slot) {
        call->retained = pointer_in(value);
        call->released = pointer_in(load(f, slot));
    }
    use(value);
    remember(f, slot, value);
}

// A copy of a block on the stack has the same code, which tells where a call of the copy goes.
static void copy_block(follower *f, rm_location block, rm_location copy) {
    block.offset += RM_BLOCK_INVOKE;
    copy.offset += RM_BLOCK_INVOKE;
    const stored_word *code = is_on_stack(block) ? word_at(f, block) : NULL;
    if (code && !code->value.base)
        remember(f, copy, code->value);
}

static void count_call(const rm_call *call) {
    bool is_store = call->effects & RM_STORES_STRONG;
    if (call->retained && (is_store || call->effects & RM_RETAINS))
        call->retained->retains++;
    if (call->released && (is_store || call->effects & RM_RELEASES))
        call->released->releases++;
    if (call->released && call->effects & RM_AUTORELEASES)
        call->released->autoreleases++;
    if (call->released && call->effects & RM_CLAIMS)
        call->released->is_claimed = true;
    if (call->arguments[0] && call->effects & RM_FREES)
        call->arguments[0]->is_freed = true;
}

static rm_call *new_call(follower *f, const rm_callee *callee, bool is_tail) {
    rm_call *call = rm_alloc(f->request->arena, 1, sizeof *call);
    *call = (rm_call){.pc = f->now.pc,
                      .is_tail = is_tail,
                      .effects = callee->effects,
                      .code = callee->code,
                      .is_to_program = callee->is_in_program,
                      .selector_ref = callee->selector_ref};
    for (size_t i = 0; i < RM_FLOW_ARGUMENTS; i++)
        call->arguments[i] = argument_in(f, f->cpu->arguments[i]);
    if (f->flow->is_swift)
        call->arguments[RM_FLOW_ARGUMENTS] = argument_in(f, f->cpu->swift_self);
    const rm_pointer *selector = call->arguments[1];
    if (call->effects & RM_SENDS && !call->selector_ref && selector &&
        selector->source == RM_FROM_MEMORY && !selector->slot.base)
        call->selector_ref = selector->slot.offset;
    RM_PUSH(f->request->arena, f->flow->calls, call);
    rm_map_put(f->request->arena, &f->flow->calls_by_pc, call->pc, call);
    return call;
}

static void add_result(follower *f, rm_pointer *pointer) {
    if (!pointer)
        return;
    pointer->is_returned = true;
    RM_PUSH(f->request->arena, f->flow->results, pointer);
}

// A small struct or a tuple comes back in several registers, which also carry arguments.
static void leave(follower *f, rm_flow_step *step) {
    step->is_return = true;
    add_result(f, pointer_in(f->now.registers[f->cpu->result]));
    for (size_t i = 1; i < RM_FLOW_ARGUMENTS; i++) {
        rm_pointer *part = pointer_in(f->now.registers[f->cpu->arguments[i]]);
        if (part)
            part->is_in_wide_result = true;
    }
}

static void forget_registers(follower *f, uint32_t kept) {
    rm_location unknown = new_pointer(f, (rm_pointer){0});
    for (unsigned i = 0; i < RM_GENERAL_REGISTERS; i++)
        if (!rm_has_register(kept, i))
            f->now.registers[i] = unknown;
}

static rm_call *make_call(follower *f, rm_location target, bool is_tail) {
    static const rm_callee unknown = {.subject = RM_ZERO_REGISTER};
    const rm_callee *callee = target.base ? &unknown : rm_callee_at(f->reader, target.offset);
    rm_call *call = new_call(f, callee, is_tail);
    rm_location *registers = f->now.registers;
    bool is_on_argument = call->effects & (RM_RETAINS | RM_RELEASES | RM_AUTORELEASES) &&
                          !(call->effects & RM_ON_RESULT);
    unsigned subject = callee->subject == RM_ZERO_REGISTER ? f->cpu->arguments[0] : callee->subject;
    rm_location result = registers[subject];
    if (is_on_argument)
        use(result);
    else
        result = new_pointer(f, (rm_pointer){.source = RM_FROM_RESULT, .call = call});
    call->result = pointer_in(result);
    if (call->effects & (RM_COPIES_BLOCK | RM_SENDS))
        copy_block(f, registers[subject], result);
    if (call->effects & RM_STORES_STRONG) {
        store_strong(f, call);
    } else {
        call->retained = call->result;
        call->released =
            is_on_argument || call->effects & RM_ON_RESULT ? call->result : call->arguments[0];
    }
    if (call->effects & RM_SETS_PROPERTY) { // its arguments: self, _cmd, the value, the offset
        call->has_slot = true;
        call->slot = add(f, registers[f->cpu->arguments[0]], registers[f->cpu->arguments[3]]);
    }
    count_call(call);
    forget_registers(f, f->cpu->preserved);
    registers[f->cpu->result] = result;
    if (is_tail)
        add_result(f, call->result);
    return call;
}

static bool starts_function(follower *f, uint64_t address) {
    rm_place place;
    return !rm_locate(f->request, address, &place) || (place.symbol && place.offset == 0);
}

static bool leaves_function(follower *f, rm_location target) {
    if (target.base)
        return true;
    if (target.offset == f->flow->start)
        return false;
    return starts_function(f, target.offset) || rm_is_stub(f->request, target.offset);
}

// False when the path ends here.
static bool go_to(follower *f, rm_flow_step *step, rm_control control, rm_location target) {
    if (control == RM_CALLS) {
        step->call = make_call(f, target, false);
        // After a call that never returns comes the next function.
        return !starts_function(f, f->now.pc);
    }
    path taken = f->now;
    if (leaves_function(f, target)) {
        step->call = make_call(f, target, true);
        f->now = taken;
    } else {
        taken.pc = target.offset;
        taken.link = &step->next[1];
        RM_PUSH(f->request->arena, f->postponed, taken);
    }
    return control == RM_BRANCHES;
}

// What a vector holds is not followed.
static void store_vector(follower *f, rm_location slot, unsigned size) {
    rm_location unknown = new_pointer(f, (rm_pointer){0});
    for (unsigned done = 0; done < size; done += 8, slot.offset += 8)
        store(f, slot, unknown, size);
}

// A mask or a signature leaves a pointer what it was, as far as its object goes.
static void apply_operation(follower *f, const rm_operation *operation) {
    rm_location *reg = &f->now.registers[operation->reg];
    rm_location sum = value_of(f, operation->sum);
    switch (operation->kind) {
    case RM_DO_SET:
        use(sum);
        *reg = sum;
        break;
    case RM_DO_MASK:
        *reg = sum;
        break;
    case RM_DO_LOAD:
        use(sum);
        *reg = load(f, sum);
        break;
    case RM_DO_STORE:
        if (operation->reg == RM_UNKNOWN_REGISTER)
            store_vector(f, sum, operation->size);
        else
            store(f, sum, *reg, operation->size);
        break;
    case RM_DO_CLOBBER:
        break;
    }
}

// False when the path ends here.
static bool apply(follower *f, rm_flow_step *step, const rm_instruction *instruction) {
    for (unsigned i = 0; i < instruction->operation_count; i++)
        apply_operation(f, &instruction->operations[i]);
    if (instruction->overwritten)
        forget_registers(f, ~instruction->overwritten);
    switch (instruction->control) {
    case RM_GOES_ON:
        // Padding may lie between a call that never returns and the next function.
        return instruction->operation_count || instruction->overwritten ||
               !starts_function(f, f->now.pc);
    case RM_RETURNS:
        leave(f, step);
        return false;
    case RM_TRAPS:
    case RM_IS_UNREAD:
        return false;
    default:
        return go_to(f, step, instruction->control, value_of(f, instruction->target));
    }
}

static bool may_read_more(follower *f) {
    bool is_past_limit = f->reader->instructions++ >= RM_MAX_REPORT_INSTRUCTIONS;
    f->reader->has_failed |= is_past_limit;
    return !is_past_limit && f->flow->steps.count < RM_MAX_FLOW_INSTRUCTIONS;
}

static void follow_path(follower *f) {
    for (bool goes_on = true; goes_on;) {
        *f->now.link = rm_map_get(&f->flow->steps, f->now.pc);
        uint8_t bytes[RM_DECODED_BYTES] = {0};
        if (*f->now.link || !may_read_more(f))
            return;
        rm_prefetch_from_file(f->request, f->now.pc);
        rm_prefetch_from_file(f->request, f->now.pc + sizeof bytes);
        if (!rm_read_some(f->request, f->now.pc, sizeof bytes, bytes)) {
            f->reader->has_failed = true;
            return;
        }
        rm_flow_step *step = rm_alloc(f->request->arena, 1, sizeof *step);
        rm_map_put(f->request->arena, &f->flow->steps, f->now.pc, step);
        *f->now.link = step;
        f->now.link = &step->next[0];
        rm_instruction instruction = f->cpu->decode(f->now.pc, bytes);
        f->now.pc += instruction.size;
        goes_on = apply(f, step, &instruction);
    }
}

static void set_arguments(follower *f) {
    forget_registers(f, 0);
    f->now.registers[RM_UNKNOWN_REGISTER] = new_pointer(f, (rm_pointer){0});
    for (unsigned i = 0; i < RM_FLOW_ARGUMENTS + (unsigned)f->flow->is_swift; i++) {
        rm_location value = new_pointer(f, (rm_pointer){RM_FROM_ARGUMENT, .argument = i});
        f->now.registers[i < RM_FLOW_ARGUMENTS ? f->cpu->arguments[i] : f->cpu->swift_self] = value;
        f->flow->arguments[i] = value.base;
    }
    f->now.registers[f->cpu->stack_pointer] =
        new_pointer(f, (rm_pointer){.source = RM_FROM_STACK_POINTER});
}

const rm_function_flow *rm_flow_of(rm_code_reader *reader, uint64_t start) {
    rm_request *request = reader->request;
    rm_function_flow *flow = rm_map_get(&reader->flows, start);
    if (flow)
        return flow;
    flow = rm_alloc(request->arena, 1, sizeof *flow);
    flow->start = start;
    rm_map_put(request->arena, &reader->flows, start, flow);
    rm_place place;
    if (!rm_locate(request, start, &place))
        return flow;
    const char *symbol = place.mangled_symbol ? place.mangled_symbol : place.symbol;
    flow->is_swift = reader->is_for_swift || (symbol && strncmp(symbol, "$s", 2) == 0);
    follower f = {.reader = reader,
                  .request = request,
                  .cpu = rm_processor_of(request->target),
                  .flow = flow,
                  .now = {.pc = start, .link = &flow->entry}};
    set_arguments(&f);
    follow_path(&f);
    while (f.postponed.count > 0) {
        f.now = f.postponed.items[--f.postponed.count];
        follow_path(&f);
    }
    rm_release(request->arena, f.postponed.items);
    return flow;
}

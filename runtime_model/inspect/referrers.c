#include "runtime_model/inspect/referrers.h"

#include "runtime_model/code/code_name.h"
#include "runtime_model/inspect/identify.h"
#include "runtime_model/inspect/weak_holder.h"
#include "runtime_model/malloc/allocator.h"
#include "runtime_model/objc/tables/weak_table.h"
#include "runtime_model/target/threads.h"

// So many items are fetched together.
enum { BATCH = 1024 };

// What naming one weak variable leaves for the next. All zeros at first.
typedef struct weak_search {
    rm_thread_list threads;
    rm_range searched;
} weak_search;

static const char *real_symbol(const rm_place *place) {
    return place->is_made_up ? NULL : place->symbol;
}

static const char *with_offset(rm_request *request, const char *name, uint64_t offset) {
    return name && offset ? rm_format(request->arena, "%s+%" PRIu64, name, offset) : name;
}

static void name_by_holder(rm_request *request, const rm_weak_holder *holder,
                           rm_weak_referrer *referrer) {
    const rm_object *object = &holder->object;
    referrer->holder = object->address;
    if (object->decoder->is_closure) {
        rm_summary summary;
        referrer->kind = RM_REFERRER_BLOCK;
        if (rm_summarize(request, object, &summary)) {
            referrer->function = summary.symbol;
            referrer->source = summary.source;
        }
        return;
    }
    const char *observed = rm_observed_class(object->cls);
    const char *path =
        rm_path_in_ivar(request->arena, holder->ivar, referrer->address - object->address);
    referrer->kind = RM_REFERRER_IVAR;
    referrer->name =
        rm_format(request->arena, "%s.%s", observed ? observed : object->cls->name, path);
}

// Knowing this spares asking every thread. A larger block may have been given to one as its stack.
static bool is_in_small_block(rm_request *request, uint64_t address) {
    const uint64_t smallest_stack = 8 << 10;
    rm_malloc_block block = {0};
    return rm_block_at_quickly(request, address, &block) && block.state == RM_BLOCK_IN_USE &&
           block.range.size < smallest_stack;
}

static rm_weak_referrer name_weak_variable(rm_request *request, weak_search *search,
                                           const rm_object *object, uint64_t address) {
    rm_weak_referrer referrer = {.address = address};
    rm_place place;
    rm_stack_slot slot;
    rm_weak_holder holder;
    // Stacks come before objects, because they are littered with copies of isas.
    if (rm_locate(request, address, &place)) {
        referrer.kind = RM_REFERRER_GLOBAL;
        referrer.name = with_offset(request, real_symbol(&place), place.offset);
        referrer.image = place.image.name;
    } else if (!is_in_small_block(request, address) &&
               rm_find_stack_slot(request, &search->threads, address, object->address, &slot)) {
        referrer.kind = RM_REFERRER_STACK;
        referrer.name = with_offset(request, slot.variable, slot.offset);
        referrer.function = rm_name_frame(request, slot.function, slot.code);
        referrer.thread = slot.thread;
    } else if (rm_find_weak_holder(request, address, &search->searched, &holder)) {
        name_by_holder(request, &holder, &referrer);
    }
    return referrer;
}

static bool is_printable(rm_text text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] < ' ' || text.bytes[i] > '~')
            return false;
    return true;
}

// Selectors and string literals are common keys, and have no symbols.
static rm_text read_key_text(rm_request *request, uint64_t key) {
    rm_object object;
    rm_summary summary;
    if (rm_identify_quickly(request, key, &object))
        return rm_summarize(request, &object, &summary) ? summary.text : (rm_text){0};
    rm_text text;
    bool is_text = rm_read_text(request, key, RM_MAX_KEY_TEXT, "the key", &text) && !text.is_cut &&
                   text.length > 1 && is_printable(text);
    return is_text ? text : (rm_text){0};
}

static rm_named_association name_association(rm_request *request, rm_association stored) {
    rm_named_association named = {.stored = stored};
    rm_place place;
    if (rm_locate(request, stored.key, &place)) {
        named.key_symbol = place.offset ? NULL : real_symbol(&place);
        if (!named.key_symbol)
            named.key_text = read_key_text(request, stored.key);
    }
    named.is_object = rm_identify_quickly(request, stored.value, &named.value) &&
                      (stored.retains || !rm_isa_is_deallocating(&named.value.isa));
    return named;
}

static void name_weak_variables(rm_request *request, const rm_object *object,
                                const rm_weak_variables *variables, size_t count,
                                rm_table_entries *entries) {
    weak_search search = {0};
    for (size_t i = 0; i < count; i++) {
        if (i % BATCH == 0)
            rm_prefetch_weak_holders(request, variables->items + i, rm_min(count - i, BATCH));
        rm_weak_referrer named = name_weak_variable(request, &search, object, variables->items[i]);
        if (rm_must_stop(request))
            return;
        RM_PUSH(request->arena, entries->weak, named);
    }
}

static void name_associations(rm_request *request, const rm_associations *stored, size_t count,
                              rm_table_entries *entries) {
    uint64_t values[BATCH];
    for (size_t i = 0; i < count; i++) {
        if (i % BATCH == 0) {
            size_t batch_size = rm_min(count - i, BATCH);
            for (size_t j = 0; j < batch_size; j++)
                values[j] = stored->items[i + j].value;
            rm_prefetch_objects(request, values, batch_size);
        }
        rm_named_association named = name_association(request, stored->items[i]);
        if (rm_must_stop(request))
            return;
        RM_PUSH(request->arena, entries->associations, named);
    }
}

static const rm_error *copy_error(rm_request *request) {
    rm_error *copy = rm_alloc(request->arena, 1, sizeof *copy);
    *copy = request->error;
    return copy;
}

rm_table_entries rm_read_table_entries(rm_request *request, const rm_object *object, size_t limit) {
    rm_table_entries entries = {0};
    rm_weak_variables variables = {0};
    rm_associations stored = {0};
    if (object->kind == RM_NIL)
        return entries;
    // A tagged pointer is never deallocated, so the runtime registers no weak variable for it.
    if (object->kind != RM_TAGGED_POINTER &&
        !rm_read_weak_variables(request, object->pointer, &object->isa, &variables))
        entries.weak_error = copy_error(request);
    if (!rm_read_associations(request, object->pointer, &object->isa, &stored))
        entries.association_error = copy_error(request);
    entries.weak_total = variables.count;
    entries.association_total = stored.count;
    name_weak_variables(request, object, &variables, rm_min(variables.count, limit), &entries);
    name_associations(request, &stored, rm_min(stored.count, limit), &entries);
    return entries;
}

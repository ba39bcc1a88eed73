// Says what the model makes of Swift values, one line of JSON for each.
//
// After the target, each line of input is "TYPE CASE ADDRESS". TYPE is a mangling, or the address
// of metadata. Unless CASE is -1, the value's type is the generic argument of that case's payload.
#include "runtime_model/base/bytes.h"
#include "runtime_model/types/swift/value.h"
#include "tests/swift_layouts/target.h"

#include <stdio.h>
#include <stdlib.h>

static void print_value(rm_request *request, rm_swift_value value);

static void print_parts(rm_request *request, rm_swift_value value) {
    rm_swift_part part;
    printf("(");
    for (size_t i = 0; rm_swift_part_of(request, value, i, &part); i++) {
        printf("%s%s%s", i ? " " : "", part.name ? part.name : "", part.name ? ":" : "");
        print_value(request, part.value);
    }
    printf(")");
}

static void print_wrapped(rm_request *request, const char *name, rm_swift_value value) {
    printf(".%s", name);
    if (!value.type)
        return;
    printf("[");
    print_value(request, value);
    printf("]");
}

// "?" is what the model does not know, and "*" what only the list of references shows.
static void print_value(rm_request *request, rm_swift_value value) {
    const rm_swift_layout *layout = rm_swift_layout_of(request, value.type);
    if (!layout || layout->form == RM_SWIFT_FORM_OPAQUE) {
        printf("?");
        return;
    }
    const rm_swift_info *info = value.type->swift;
    bool is_standard = value.type->kind == RM_TYPE_SWIFT_STRUCT && info->is_standard;
    bool has_error = value.type->kind == RM_TYPE_SWIFT_EXISTENTIAL && info->is_error;
    rm_swift_case found;
    rm_swift_value inner;
    if (layout->form == RM_SWIFT_FORM_ENUM) {
        if (rm_swift_case_of(request, value, &found))
            print_wrapped(request, found.name, found.payload);
    } else if (layout->form == RM_SWIFT_FORM_CONTAINER || has_error) {
        if (rm_open_swift_existential(request, value, &inner))
            print_wrapped(request, "any", inner);
    } else if (layout->form == RM_SWIFT_FORM_C_ENUM || (is_standard && !layout->has_references)) {
        // Only 10 bytes of a Float80 are set.
        bool is_float80 = strcmp(value.type->name, "Float80") == 0;
        for (size_t i = 0; i < (is_float80 ? 10 : layout->size.size); i++)
            printf("%02x", value.bytes[i]);
    } else if (layout->form == RM_SWIFT_FORM_RECORD && !is_standard) {
        print_parts(request, value);
    } else {
        printf("*");
    }
}

typedef struct listing {
    rm_request *request;
    rm_swift_value value;
    size_t count;
} listing;

static void print_reference(void *context, rm_swift_reference reference) {
    static const char *const kinds[] = {"object", "context", "entry", "unknown"};
    listing *list = context;
    const char *strength = rm_strength_name(reference.strength);
    printf("%s[\"%s\", \"%s\", \"%s\", %" PRIu64 "]", list->count++ ? ", " : "",
           rm_swift_path_to(list->request, list->value.type, list->value.bytes, reference.offset),
           strength ? strength : "unknown", kinds[reference.kind], reference.pointer);
}

// The addresses that the type alone leads to.
static void print_fixed_references(rm_request *request, rm_swift_value value, uint64_t size) {
    const char *separator = "";
    for (uint64_t offset = 0; offset + 8 <= size; offset += 8) {
        rm_swift_reference fixed;
        if (!rm_fixed_swift_reference(request, value.type, offset, &fixed))
            continue;
        printf("%s%" PRIu64, separator, rm_u64(value.bytes + offset) & fixed.pointer);
        separator = ", ";
    }
}

static void describe(rm_request *request, const rm_type *type, uint64_t address) {
    listing list = {.request = request};
    if (!type || !rm_read_swift_value(request, type, address, &list.value)) {
        printf("null\n");
        return;
    }
    const rm_swift_layout *layout = rm_swift_layout_of(request, type);
    rm_swift_size size = layout->size;
    printf("{\"size\": [%" PRIu64 ", %" PRIu64 ", %" PRIu64 "], \"value\": \"", size.size,
           size.alignment, size.stride);
    print_value(request, list.value);
    printf("\", \"references\": [");
    rm_each_swift_reference(request, type, list.value.bytes, size.size,
                            (rm_swift_visitor){&list, print_reference});
    printf("], \"is_fixed\": %d, \"fixed\": [", layout->has_fixed_references);
    print_fixed_references(request, list.value, size.size);
    printf("]}\n");
}

int main(void) {
    jmp_buf on_exhaustion;
    if (setjmp(on_exhaustion))
        return 1;
    rm_arena arena = {.on_exhaustion = &on_exhaustion};
    rm_target target = read_target(&arena);
    rm_process process = {0};
    rm_request request;
    rm_begin_request(&target, &process, &arena, (rm_monitor){0}, &request);

    char text[256];
    int index;
    uint64_t address;
    while (scanf("%255s %d %" SCNu64, text, &index, &address) == 3) {
        const rm_type *type = text[0] == '$'
                                  ? rm_swift_type_from_text(&request, text)
                                  : rm_swift_type_of_metadata(&request, strtoull(text, NULL, 10));
        if (index >= 0) {
            const rm_swift_field_list *cases = rm_swift_fields_of(&request, type);
            type = cases && (size_t)index < cases->count ? cases->items[index].type : NULL;
            type = type && type->members.count ? type->members.items[0].type : NULL;
        }
        describe(&request, type, address);
    }
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    rm_arena_clear(&arena);
    return 0;
}

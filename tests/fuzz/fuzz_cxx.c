// C++ names, values and destructors. The input is a byte for the platform; a type, as an encoding
// or mangled, which is also the symbol of all code; 64 bytes of code; and the value's memory.
#include "runtime_model/cxx/cxx.h"
#include "runtime_model/cxx/demangler.h"
#include "runtime_model/types/type_layout.h"
#include "tests/fuzz/fuzz.h"

#define BASE UINT64_C(0x100000000)
#define DATA (BASE + RM_PAGE)

enum { SIZE = 2 * RM_PAGE, CODE_SIZE = 64, KNOWN_FUNCTIONS = RM_PAGE / 2, BUDGET = 1000 };
enum { IS_ARM64 = 1, IS_DARWIN = 2, IS_WITHOUT_ARC = 4 };

typedef struct image {
    uint8_t bytes[SIZE];
    const char *symbol;
} image;

static size_t read_image(void *context, uint64_t address, void *buffer, size_t size) {
    const image *forged = context;
    if (address - BASE >= SIZE)
        return 0;
    size = rm_min(size, SIZE - (address - BASE));
    memcpy(buffer, forged->bytes + (address - BASE), size);
    return size;
}

static bool is_answering(void *context) {
    return true;
}

static bool no_region(void *context, uint64_t address, rm_region *region) {
    return false;
}

static bool only_image(void *context, size_t index, rm_image *found) {
    *found = (rm_image){"/", "App", BASE};
    return index == 0;
}

static bool segment(void *context, size_t image_index, size_t index, rm_region *region) {
    *region = (rm_region){{BASE + index * RM_PAGE, RM_PAGE}, true, index == 1};
    return index < 2;
}

static uint64_t any_symbol(void *context, size_t image_index, const char *name) {
    return BASE;
}

static void symbol_at(void *context, uint64_t address, rm_place *place) {
    const char *symbols[] = {"objc_storeStrong", "objc_release", "objc_destroyWeak",
                             "objc_release_x19", ((const image *)context)->symbol};
    if (address - BASE >= KNOWN_FUNCTIONS)
        place->symbol = place->mangled_symbol = symbols[address / 4 % 8 % RM_COUNT_OF(symbols)];
}

static const rm_type *type_from(rm_request *request, const char *name, uint64_t form) {
    if (name[0] != '{')
        return rm_demangled_cxx_type(request, rm_demangle_cxx_type(request->arena, name));
    rm_type *type = rm_parse_type(request->arena, &name);
    if (!type)
        return NULL;
    rm_adopt_cxx_types(request, type, !(form & IS_WITHOUT_ARC), BASE);
    rm_layout_rule rule = {.long_double_size = 16, .max_alignment = 16, .bitfield_size = 8};
    rm_measurement measured = rm_measure_type(type, &rule);
    return measured.alignment ? rm_lay_out_type(type, measured.size, measured.alignment, 16) : NULL;
}

static void take_steps(rm_request *request, rm_cxx_value value) {
    rm_cxx_value part;
    rm_step_to_cxx_part(request, value, "pointee", &part);
    rm_step_to_cxx_part(request, value, "target", &part);
    if (value.type->cxx->is_map)
        rm_step_to_cxx_entry(request, value, "1", &part);
    else if (rm_is_cxx_container(value.type))
        rm_step_to_cxx_element(request, value, 1, &part);
}

static void open_value(rm_request *request, rm_cxx_value value) {
    rm_destructors destructors = {.arena = request->arena};
    rm_cxx_references list = {.budget = BUDGET, .destructors = &destructors};
    rm_list_cxx_references(request, value, "value", &list);
    for (size_t i = 0; i < list.references.count && i < BUDGET; i++) {
        rm_cxx_reference reference = list.references.items[i];
        REQUIRE(reference.pointer && rm_outermost_cxx_value(request->arena, reference.name)[0]);
        rm_control_block control;
        if (reference.referent == RM_CXX_TO_CONTROL &&
            rm_read_control_block(request, reference.pointer, reference.library, NULL, &control))
            rm_list_owned_by_control(request, reference.pointer, &control, &list);
    }
    REQUIRE(list.budget <= BUDGET);
    if (value.type->kind == RM_TYPE_CXX)
        take_steps(request, value);
    rm_text text;
    if (value.type->kind == RM_TYPE_CXX && value.type->cxx->form == RM_CXX_STRING &&
        rm_read_cxx_string(request, value, &text))
        REQUIRE(text.bytes[text.length] == '\0');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static image forged;
    input in = {data, size};
    rm_arena *arena = fresh_arena();
    uint64_t form = take(&in, 1);
    forged = (image){.symbol = take_text(&(input){in.bytes, in.size}, arena)};
    for (size_t i = 0; i <= strlen(forged.symbol); i++)
        take(&in, 1);
    for (size_t i = 0; i < CODE_SIZE + RM_PAGE && in.size; i++)
        forged.bytes[i < CODE_SIZE ? i : RM_PAGE + i - CODE_SIZE] = (uint8_t)take(&in, 1);

    rm_target target = {.context = &forged,
                        .cpu = form & IS_ARM64 ? RM_CPU_ARM64 : RM_CPU_X86_64,
                        .pointer_size = 8,
                        .is_darwin = form & IS_DARWIN,
                        .read = read_image,
                        .is_answering = is_answering,
                        .region = no_region,
                        .image = only_image,
                        .segment = segment,
                        .symbol = any_symbol,
                        .symbol_at = symbol_at};
    rm_process process = {0};
    rm_request request;
    rm_begin_request(&target, &process, arena, (rm_monitor){0}, &request);
    uint64_t mask = (UINT64_C(1) << 47) - 1;
    request.masks = (rm_pointer_masks){mask, mask};

    const rm_type *type = type_from(&request, forged.symbol, form);
    if (type)
        open_value(&request, (rm_cxx_value){type, DATA});
    rm_plain_cxx_class_at(&request, DATA);
    rm_demangle_class_of(arena, forged.symbol, "D2");
    rm_destructor destructor = rm_read_destructor(&request, BASE);
    for (size_t i = 0; i < destructor.members.count; i++)
        REQUIRE(destructor.members.items[i].offset % 8 == 0);
    rm_forget(&process, RM_EVERYTHING_CHANGED);
    return 0;
}

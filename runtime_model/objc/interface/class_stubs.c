#include "runtime_model/objc/interface/class_stubs.h"

#include "runtime_model/memory/memory.h"
#include "runtime_model/types/swift/runtime_name.h"

enum { LAST_STUB_ISA = 15 };

// LLDB drops the prefix in Mach-O. Swift's own symbols for a stub start with `$`, or are sentences
// once demangled.
static const char *class_name_in(const char *symbol) {
    static const char prefix[] = "OBJC_CLASS_$_";
    if (strncmp(symbol, prefix, strlen(prefix)) == 0)
        return symbol + strlen(prefix);
    return strpbrk(symbol, "$ ") ? NULL : symbol;
}

static rm_class_stub *new_stub(rm_request *request, uint64_t address) {
    rm_class_stub *stub = rm_alloc(request->arena, 1, sizeof *stub);
    rm_place place;
    stub->address = address;
    if (rm_locate(request, address, &place) && place.symbol && place.offset == 0)
        stub->runtime_name = class_name_in(place.symbol);
    stub->name = stub->runtime_name
                     ? rm_demangle_swift_name(request->arena, stub->runtime_name)
                     : rm_format(request->arena, "<class stub " RM_ADDRESS ">", address);
    return stub;
}

bool rm_find_class_stubs(rm_request *request, rm_class_stubs *stubs) {
    rm_categories categories = {0};
    rm_map by_address = {0};
    if (!rm_find_stub_categories(request, &categories))
        return false;
    for (size_t i = 0; i < categories.count; i++) {
        uint64_t address = categories.items[i].cls, isa;
        rm_class_stub *stub = rm_map_get(&by_address, address);
        if (!stub) {
            if (!rm_read_word(request, address, "a class stub", &isa))
                return false;
            if (isa == 0 || isa > LAST_STUB_ISA)
                continue;
            stub = new_stub(request, address);
            rm_map_put(request->arena, &by_address, address, stub);
            RM_PUSH(request->arena, *stubs, stub);
        }
        RM_PUSH(request->arena, stub->categories, categories.items[i]);
    }
    return true;
}

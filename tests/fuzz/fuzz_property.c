// A property's attribute string: each attribute, and the declaration. The input is that string.
#include "runtime_model/objc/interface/properties.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rm_arena *arena = fresh_arena();
    rm_property property = {"name", take_text(&(input){data, size}, arena)};
    for (const char *letter = "TVGD"; *letter; letter++) {
        const char *value = rm_property_attribute(arena, &property, *letter);
        if (value)
            REQUIRE(strstr(property.attributes, rm_format(arena, "%c%s", *letter, value)));
    }
    const char *declaration = rm_declare_property(arena, &property, size % 2);
    REQUIRE(strncmp(declaration, "@property ", 10) == 0 && strstr(declaration, "name"));
    return 0;
}

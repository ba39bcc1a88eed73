// What a class's name and place say about it.
#include "runtime_model/objc/classes/class.h"

void rm_copy_class_names(rm_arena *arena, const char **name, const char **runtime_name) {
    bool are_same = *name == *runtime_name;
    *name = rm_copy_string(arena, *name, strlen(*name));
    if (are_same)
        *runtime_name = *name;
    else if (*runtime_name)
        *runtime_name = rm_copy_string(arena, *runtime_name, strlen(*runtime_name));
}

bool rm_inherits_from(const rm_class *cls, const char *name) {
    while (cls && strcmp(cls->name, name) != 0)
        cls = cls->superclass;
    return cls != NULL;
}

// The runtime also clears the superclass of each subclass, once it has read their image.
bool rm_is_disowned(const rm_class *cls) {
    if (cls->is_swift_only)
        return false;
    while (!cls->rw && cls->superclass)
        cls = cls->superclass;
    return !cls->rw && !cls->superclass_address && !(cls->ro_flags & RM_RO_ROOT);
}

static const char *after_prefix(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 && text[length] ? text + length : NULL;
}

const char *rm_zombie_of(const rm_class *cls) {
    return cls->superclass_address ? NULL : after_prefix(cls->name, "_NSZombie_");
}

const char *rm_observed_class(const rm_class *cls) {
    // Foundation puts dots before the prefix when the observed class is a Swift one.
    const char *name = cls->name + strspn(cls->name, ".");
    return cls->superclass && after_prefix(name, "NSKVONotifying_") ? cls->superclass->name : NULL;
}

bool rm_has_swift_name(const rm_class *cls) {
    bool is_observing = strstr(cls->name, "NSKVONotifying_");
    return cls->is_swift && cls->swift_kind == RM_SWIFT_INSTANCE && !cls->is_nameless &&
           !is_observing;
}

uint64_t rm_home_of_class(const rm_class *cls) {
    bool has_descriptor = cls->swift_kind == RM_SWIFT_INSTANCE && cls->swift_record;
    return has_descriptor ? cls->swift_record : cls->address;
}

bool rm_is_system_class(rm_request *request, const rm_class *cls) {
    rm_place place;
    return rm_locate(request, rm_home_of_class(cls), &place) && rm_is_system_image(&place.image);
}

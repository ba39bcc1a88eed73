// Associated objects: a map from each object to a map from key to value.
#include "abi.h"
#include "dense_map.h"
#include "objects.h"
#include "selectors.h"

#include <stdlib.h>

enum {
    SETTER_RETAINS = 1, // set for copies too
    SETTER_COPIES = 2,
    GETTER_RETAINS_AND_AUTORELEASES = 0x300,
};

struct association {
    uintptr_t policy;
    id value;
};

// objc4 never exports this, so debuggers look for the local symbol by its C++ name.
__attribute__((used)) static struct dense_map
    by_object __asm__("_ZN4objc19AssociationsManager11_mapStorageE");
static lock_word associations_lock __asm__("AssociationsManagerLock");

static const struct dense_map_type by_object_type = {.value_size = sizeof(struct dense_map),
                                                     .keys_are_disguised = true};
static const struct dense_map_type by_key_type = {.value_size = sizeof(struct association)};

static void release_value(struct association association) {
    if (association.policy & SETTER_RETAINS)
        objc_release(association.value);
}

static struct association *find(id object, const void *key) {
    struct dense_map *by_key = dense_map_find(&by_object, &by_object_type, object);
    return by_key ? dense_map_find(by_key, &by_key_type, key) : NULL;
}

static void erase(id object, struct association *association) {
    struct dense_map *by_key = dense_map_find(&by_object, &by_object_type, object);
    dense_map_erase(by_key, &by_key_type, association);
    if (by_key->entry_count == 0)
        dense_map_erase(&by_object, &by_object_type, by_key);
}

void objc_setAssociatedObject(id object, const void *key, id value, objc_AssociationPolicy policy) {
    if (!object)
        return;
    if (policy & SETTER_COPIES)
        value = send(value, selectors.copy);
    else if (policy & SETTER_RETAINS)
        value = objc_retain(value);

    lock(&associations_lock);
    struct association *slot = find(object, key);
    struct association old = slot ? *slot : (struct association){0};
    if (value) {
        struct dense_map *by_key = dense_map_insert(&by_object, &by_object_type, object);
        slot = dense_map_insert(by_key, &by_key_type, key);
        *slot = (struct association){policy, value};
    } else if (slot) {
        erase(object, slot);
    }
    unlock(&associations_lock);

    if (value && !is_tagged(object))
        set_isa_flag(object, ISA_HAS_ASSOC);
    release_value(old);
}

id objc_getAssociatedObject(id object, const void *key) {
    lock(&associations_lock);
    const struct association *association = find(object, key);
    id value = association ? association->value : nil;
    bool hold = association && (association->policy & GETTER_RETAINS_AND_AUTORELEASES);
    if (hold)
        objc_retain(value);
    unlock(&associations_lock);
    return hold ? objc_autorelease(value) : value;
}

void objc_removeAssociatedObjects(id object) {
    lock(&associations_lock);
    struct dense_map *found = dense_map_find(&by_object, &by_object_type, object);
    struct dense_map by_key = found ? *found : (struct dense_map){0};
    if (found)
        dense_map_erase(&by_object, &by_object_type, found);
    unlock(&associations_lock);

    // A release can run a dealloc that uses associations, so the lock must be free by now.
    for (uint32_t i = 0; i < by_key.bucket_count; i++) {
        const struct association *association = dense_map_value_at(&by_key, &by_key_type, i);
        if (association)
            release_value(*association);
    }
    free(by_key.buckets);
}

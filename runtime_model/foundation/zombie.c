// With NSZombieEnabled, dealloc leaves the memory allocated and changes the object's class: a User
// becomes a _NSZombie_User. That class has no ivars, so the former one is looked up by name.
#include "runtime_model/foundation/foundation.h"
#include "runtime_model/objc/classes/lookup.h"

static bool claims(rm_request *request, const rm_class *cls) {
    (void)request;
    return rm_zombie_of(cls) != NULL;
}

static rm_retain_count count_retains(rm_request *request, const rm_object *object) {
    (void)request;
    (void)object;
    return rm_no_count("a zombie has been deallocated, and has no count");
}

static bool read_fields(rm_request *request, const rm_object *object, rm_fields *fields) {
    const rm_class *former = rm_only_class_named(request, rm_zombie_of(object->cls));
    rm_object before_dealloc = *object;
    if (former)
        before_dealloc.cls = former;
    if (!rm_read_instance_fields(request, &before_dealloc, fields))
        return false;
    fields->is_allocation_size = former != NULL;
    fields->caveat = former
                         ? "a zombie's ivars are as dealloc left them: what they held is released"
                         : "the zombie's ivars are unknown: its old name is not that of one class";
    return true;
}

const rm_decoder rm_zombie_decoder = {
    .trait = "zombie",
    .is_dead = true,
    .has_hidden_fields = true,
    .claims = claims,
    .count = count_retains,
    .read_fields = read_fields,
};

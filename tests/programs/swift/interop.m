// What Swift's runtime has only on Darwin, as far as mixed programs need it on Linux. With this,
// code compiled with -enable-objc-interop runs on Linux's Swift runtime and any libobjc. Generic
// classes do not: Linux's runtime would instantiate them in its own form. Nor may an Objective-C
// object be passed to the standard library, which would count it as a native one.
#ifdef __linux__

#include <objc/NSObject.h>
#include <objc/runtime.h>
#include <stdbool.h>
#include <stdint.h>

void *swift_retain(void *object);
void swift_release(void *object);
void *swift_weakInit(uintptr_t *reference, void *object);
void *swift_weakLoadStrong(uintptr_t *reference);
void swift_weakDestroy(uintptr_t *reference);

id objc_retain(id object);
void objc_release(id object);
id objc_initWeak(id *location, id object);
id objc_loadWeakRetained(id *location);
void objc_destroyWeak(id *location);

enum {
    LAST_METADATA_KIND = 0x7ff,
    CLASS_IS_SWIFT = 3,
    USES_SWIFT_COUNTS = 2,
    // Darwin's mark on a weak reference to a native object.
#ifdef __x86_64__
    NATIVE_WEAK = 2,
#else
    NATIVE_WEAK = 1,
#endif
};

struct swift_class {
    uintptr_t kind_or_isa, superclass, cache[2], bits;
    uint32_t flags;
};

static bool is_native(void *object) {
    // A nonpointer isa belongs to Objective-C.
    const struct swift_class *cls = *(void **)object;
    if ((uintptr_t)cls & 1)
        return false;
    return cls->kind_or_isa <= LAST_METADATA_KIND ||
           (cls->bits & CLASS_IS_SWIFT && cls->flags & USES_SWIFT_COUNTS);
}

__attribute__((objc_root_class, objc_runtime_name("_TtCs12_SwiftObject")))
@interface SwiftObject {
    Class isa;
    uintptr_t refCounts;
}
@end

@implementation SwiftObject
+ (void)initialize {
}
+ (id)self {
    return self;
}
+ (Class)class {
    return self;
}
- (id)retain {
    return swift_retain(self);
}
- (void)release {
    swift_release(self);
}
@end

void *swift_unknownObjectRetain(void *object) {
    return object && is_native(object) ? swift_retain(object) : objc_retain(object);
}

void swift_unknownObjectRelease(void *object) {
    if (object && is_native(object))
        swift_release(object);
    else
        objc_release(object);
}

void *swift_unknownObjectRetain_n(void *object, int count) {
    while (count--)
        swift_unknownObjectRetain(object);
    return object;
}

void swift_unknownObjectRelease_n(void *object, int count) {
    while (count--)
        swift_unknownObjectRelease(object);
}

uintptr_t *swift_unknownObjectWeakInit(uintptr_t *reference, void *object) {
    if (object && is_native(object)) {
        swift_weakInit(reference, object);
        *reference |= NATIVE_WEAK;
    } else {
        objc_initWeak((id *)reference, object);
    }
    return reference;
}

void swift_unknownObjectWeakDestroy(uintptr_t *reference) {
    if (*reference & NATIVE_WEAK) {
        *reference -= NATIVE_WEAK;
        swift_weakDestroy(reference);
    } else {
        objc_destroyWeak((id *)reference);
    }
}

uintptr_t *swift_unknownObjectWeakAssign(uintptr_t *reference, void *object) {
    swift_unknownObjectWeakDestroy(reference);
    return swift_unknownObjectWeakInit(reference, object);
}

void *swift_unknownObjectWeakLoadStrong(uintptr_t *reference) {
    if (!(*reference & NATIVE_WEAK))
        return objc_loadWeakRetained((id *)reference);
    uintptr_t native = *reference - NATIVE_WEAK;
    return swift_weakLoadStrong(&native);
}

Class swift_getObjectType(id object) {
    return object_getClass(object);
}

// Darwin wraps an Objective-C class in metadata. Nothing here looks inside such a wrapper.
Class swift_getObjCClassMetadata(Class cls) {
    return cls;
}

Class swift_getObjCClassFromMetadata(Class metadata) {
    return metadata;
}

#endif

// Exported functions that no public header declares: the compiler's entry points and objc4's SPI.
#ifndef STAND_IN_ABI_H
#define STAND_IN_ABI_H

#include <objc/runtime.h>

OBJC_EXPORT id objc_alloc(Class cls);
OBJC_EXPORT id objc_allocWithZone(Class cls);
OBJC_EXPORT id objc_alloc_init(Class cls);
OBJC_EXPORT id objc_opt_self(id object); // how Swift has a class realized

OBJC_EXPORT id objc_retain(id object);
OBJC_EXPORT void objc_release(id object);
OBJC_EXPORT id objc_autorelease(id object);
OBJC_EXPORT id objc_retainBlock(id block);
OBJC_EXPORT void objc_storeStrong(id *location, id object);
OBJC_EXPORT id objc_retainAutorelease(id object);
OBJC_EXPORT id objc_autoreleaseReturnValue(id object);
OBJC_EXPORT id objc_retainAutoreleaseReturnValue(id object);
OBJC_EXPORT id objc_retainAutoreleasedReturnValue(id object);
OBJC_EXPORT id objc_unsafeClaimAutoreleasedReturnValue(id object);
OBJC_EXPORT void *objc_autoreleasePoolPush(void);
OBJC_EXPORT void objc_autoreleasePoolPop(void *token);

OBJC_EXPORT id objc_initWeak(id *location, id object);
OBJC_EXPORT id objc_loadWeakRetained(id *location);
OBJC_EXPORT void objc_destroyWeak(id *location);
OBJC_EXPORT void objc_copyWeak(id *to, id *from);
OBJC_EXPORT void objc_moveWeak(id *to, id *from);

OBJC_EXPORT id objc_getProperty(id self, SEL selector, ptrdiff_t offset, BOOL atomic);
OBJC_EXPORT void objc_setProperty_atomic(id self, SEL selector, id value, ptrdiff_t offset);
OBJC_EXPORT void objc_setProperty_nonatomic(id self, SEL selector, id value, ptrdiff_t offset);
OBJC_EXPORT void objc_setProperty_atomic_copy(id self, SEL selector, id value, ptrdiff_t offset);
OBJC_EXPORT void objc_setProperty_nonatomic_copy(id self, SEL selector, id value, ptrdiff_t offset);
OBJC_EXPORT void objc_copyStruct(void *to, const void *from, ptrdiff_t size, BOOL atomic,
                                 BOOL has_strong);
OBJC_EXPORT int objc_sync_enter(id object);
OBJC_EXPORT int objc_sync_exit(id object);

// What NSObject's methods do, whatever a subclass overrides.
OBJC_EXPORT id _objc_rootAllocWithZone(Class cls, void *zone);
OBJC_EXPORT id _objc_rootRetain(id object);
OBJC_EXPORT void _objc_rootRelease(id object);
OBJC_EXPORT id _objc_rootAutorelease(id object);
OBJC_EXPORT uintptr_t _objc_rootRetainCount(id object);
OBJC_EXPORT void _objc_rootDealloc(id object);
// The weak-reference code calls these two with the object's side table locked.
OBJC_EXPORT bool _objc_rootTryRetain(id object);
OBJC_EXPORT bool _objc_rootIsDeallocating(id object);

OBJC_EXPORT Class _objc_realizeClassFromSwift(Class cls, void *stub);
OBJC_EXPORT void _objc_msgForward(id receiver, SEL selector);
OBJC_EXPORT void _objc_registerTaggedPointerClass(uint16_t tag, Class cls);
OBJC_EXPORT Class _objc_getClassForTag(uint16_t tag);

OBJC_EXPORT bool _Block_tryRetain(const void *block);
OBJC_EXPORT bool _Block_isDeallocating(const void *block);

#endif

// Constants that objc4 exports for debuggers. Symbols that expose a table are beside that table.
#include "layout.h"

#include <objc/objc.h>

OBJC_VISIBLE const uintptr_t objc_debug_isa_class_mask = ISA_CLASS_MASK;
OBJC_VISIBLE const uintptr_t objc_debug_isa_magic_mask = ISA_MAGIC_MASK;
OBJC_VISIBLE const uintptr_t objc_debug_isa_magic_value = ISA_MAGIC_VALUE;
OBJC_VISIBLE const uintptr_t objc_debug_class_rw_data_mask = CLASS_DATA_MASK;
OBJC_VISIBLE const uintptr_t objc_debug_swift_stable_abi_bit = 2;
OBJC_VISIBLE const uint32_t objc_class_abi_version = 1;

// The indexed isa is for 32-bit watches, so these are zero.
OBJC_VISIBLE const uintptr_t objc_debug_indexed_isa_magic_mask = 0;
OBJC_VISIBLE const uintptr_t objc_debug_indexed_isa_magic_value = 0;
OBJC_VISIBLE const uintptr_t objc_debug_indexed_isa_index_mask = 0;
OBJC_VISIBLE const uintptr_t objc_debug_indexed_isa_index_shift = 0;
OBJC_VISIBLE Class objc_indexed_classes[1];
OBJC_VISIBLE uintptr_t objc_indexed_classes_count;

// There are no future classes, but debuggers date a runtime by this name.
static void *future_named_classes;
OBJC_VISIBLE void *const objc_debug_future_named_class_map = &future_named_classes;

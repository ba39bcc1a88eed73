#include "plugin/lldb_bridge/globals.h"

#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBSymbol.h>
#include <lldb/API/SBType.h>

constexpr uint32_t most_namesakes = 64;
constexpr int deepest_member = 16;

static lldb::SBType member_at(lldb::SBType type, uint64_t *offset) {
    if (type.IsArrayType()) {
        lldb::SBType element = type.GetArrayElementType();
        *offset = element.GetByteSize() ? *offset % element.GetByteSize() : 0;
        return element;
    }
    for (uint32_t i = 0; i < type.GetNumberOfFields(); i++) {
        lldb::SBTypeMember field = type.GetFieldAtIndex(i);
        if (*offset - field.GetOffsetInBytes() < field.GetType().GetByteSize()) {
            *offset -= field.GetOffsetInBytes();
            return field.GetType();
        }
    }
    return {};
}

// Not valid if there is no pointer.
static lldb::SBType pointer_at(lldb::SBType type, uint64_t offset) {
    for (int depth = 0; type.IsValid() && depth < deepest_member; depth++) {
        if (type.GetCanonicalType().IsPointerType())
            return type;
        type = member_at(type.GetCanonicalType(), &offset);
    }
    return {};
}

static bool is_void_pointer(lldb::SBType pointer, const uint64_t *field) {
    lldb::SBType pointee = pointer.GetCanonicalType().GetPointeeType();
    // LLDB prints a warning and its own backtrace when asked for the size of an Objective-C class.
    if (pointer.GetCanonicalType().GetTypeClass() == lldb::eTypeClassObjCObjectPointer)
        return false;
    if (field)
        return pointee.GetByteSize() &&
               is_void_pointer(pointer_at(pointee, *field % pointee.GetByteSize()), nullptr);
    const char *name = pointer.GetName();
    return pointee.GetBasicType() == lldb::eBasicTypeVoid && !(name && strncmp(name, "CF", 2) == 0);
}

bool bridge_is_void_pointer(bridge *lldb, uint64_t address, const uint64_t *field) {
    lldb::SBAddress resolved = lldb->target.ResolveLoadAddress(address);
    const char *symbol = resolved.GetSymbol().GetName();
    if (!symbol)
        return false;
    // A function's static is "function.name" to the linker.
    const char *dot = strrchr(symbol, '.');
    lldb::SBValueList found = resolved.GetModule().FindGlobalVariables(
        lldb->target, dot ? dot + 1 : symbol, most_namesakes);
    for (uint32_t i = 0; i < found.GetSize(); i++) {
        lldb::SBValue global = as_stored(found.GetValueAtIndex(i));
        uint64_t offset = address - global.GetLoadAddress();
        if (offset < global.GetByteSize())
            return is_void_pointer(pointer_at(global.GetType(), offset), field);
    }
    return false;
}

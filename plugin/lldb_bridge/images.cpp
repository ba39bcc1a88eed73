#include "plugin/lldb_bridge/context.h"

#include <lldb/API/SBData.h>
#include <lldb/API/SBLineEntry.h>
#include <lldb/API/SBModule.h>
#include <lldb/API/SBSection.h>
#include <lldb/API/SBStream.h>
#include <lldb/API/SBSymbol.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

static uint64_t load_address(bridge *lldb, const lldb::SBAddress &address) {
    lldb::addr_t loaded = address.GetLoadAddress(lldb->target);
    return loaded == LLDB_INVALID_ADDRESS ? 0 : loaded;
}

static lldb::SBModule &module_at(bridge *lldb, size_t index) {
    if (lldb->module_index != index)
        lldb->module = lldb->target.GetModuleAtIndex(static_cast<uint32_t>(index));
    lldb->module_index = index;
    return lldb->module;
}

static bool describe(bridge *lldb, const lldb::SBModule &module, rm_image *image) {
    if (!module.IsValid())
        return false;
    lldb::SBFileSpec file = module.GetFileSpec();
    const char *directory = file.GetDirectory(), *name = file.GetFilename();
    *image = {directory ? directory : "", name ? name : "",
              load_address(lldb, module.GetObjectFileHeaderAddress())};
    return true;
}

bool bridge_image(bridge *lldb, size_t index, rm_image *image) {
    return describe(lldb, module_at(lldb, index), image);
}

uint64_t bridge_symbol(bridge *lldb, size_t image_index, const char *name) {
    return load_address(lldb, module_at(lldb, image_index).FindSymbol(name).GetStartAddress());
}

bool bridge_section(bridge *lldb, size_t image_index, const char *name, rm_range *range) {
    lldb::SBSection section = module_at(lldb, image_index).FindSection(name);
    *range = {section.GetLoadAddress(lldb->target), section.GetByteSize()};
    return range->start != LLDB_INVALID_ADDRESS;
}

void bridge_symbol_at(bridge *lldb, uint64_t address, rm_place *place) {
    lldb::SBSymbol symbol = lldb->target.ResolveLoadAddress(address).GetSymbol();
    place->symbol = symbol.GetName();
    if (!place->symbol)
        return;
    place->mangled_symbol = symbol.GetMangledName();
    place->offset = address - load_address(lldb, symbol.GetStartAddress());
    // SBSymbol::IsSynthetic is true of stubs too, whose names are real.
    place->is_made_up = strncmp(place->symbol, "___lldb_unnamed", 15) == 0;
}

rm_source_line bridge_source_at(bridge *lldb, uint64_t address) {
    lldb::SBLineEntry entry = lldb->target.ResolveLoadAddress(address).GetLineEntry();
    lldb::SBFileSpec file = entry.GetFileSpec();
    return {file.GetDirectory(), file.GetFilename(), entry.GetLine()};
}

// Not through SBValue: any use of one sizes its type, which may load Swift's compiler.
bool bridge_has_parameter(bridge *lldb, uint64_t code, const char *name) {
    lldb::SBFunction function = lldb->target.ResolveLoadAddress(code).GetFunction();
    for (uint32_t i = 0; const char *parameter = function.GetArgumentName(i); i++)
        if (!name || strcmp(parameter, name) == 0)
            return true;
    return false;
}

static bool describe_segment(bridge *lldb, lldb::SBSection &section, rm_region *segment) {
    uint32_t permissions = section.GetPermissions();
    *segment = {};
    if (!(permissions & lldb::ePermissionsReadable))
        return section.IsValid();
    // LLDB 14 gives the thread-local template an address, on top of the library's data.
    const char *name = section.GetName();
    lldb::addr_t start = section.GetLoadAddress(lldb->target);
    if (start != LLDB_INVALID_ADDRESS && !(name && strstr(name, "PT_TLS")))
        *segment = {
            {start, section.GetByteSize()}, true, (permissions & lldb::ePermissionsWritable) != 0};
    return true;
}

bool bridge_segment(bridge *lldb, size_t image_index, size_t index, rm_region *segment) {
    lldb::SBSection section = module_at(lldb, image_index).GetSectionAtIndex(index);
    return describe_segment(lldb, section, segment);
}

// Before 19, LLDB may resolve no address in the data that it has put that template on top of.
static bool resolves_all_data(bridge *lldb) {
    const char *version = strstr(lldb::SBDebugger::GetVersionString(), "version ");
    if (version && atoi(version + 8) >= 19)
        return true;
    const char *triple = lldb->target.GetTriple();
    return triple && strstr(triple, "-apple");
}

bool bridge_segment_at(bridge *lldb, uint64_t address, rm_region *segment) {
    if (!resolves_all_data(lldb))
        return false;
    lldb::SBSection section = lldb->target.ResolveLoadAddress(address).GetSection();
    for (lldb::SBSection parent; (parent = section.GetParent()).IsValid();)
        section = parent;
    // A section that is valid but does not have the address is the template.
    return !describe_segment(lldb, section, segment) || rm_range_has(segment->range, address);
}

// LLDB describes such a module by its address: "(arm64) libobjc.A.dylib(0x0000000180090000)".
// Asking whether the file exists would not do, since a Mac's own libraries are only in the shared
// cache.
static bool was_read_from_process(lldb::SBModule module) {
    lldb::SBStream description;
    return module.GetDescription(description) && strstr(description.GetData(), "(0x");
}

size_t bridge_read_file(bridge *lldb, uint64_t address, void *buffer, size_t size) {
    lldb::SBAddress resolved = lldb->target.ResolveLoadAddress(address);
    lldb::SBSection section = resolved.GetSection();
    if (!section.IsValid())
        return 0;
    size = std::min<size_t>(size, section.GetByteSize() - resolved.GetOffset());
    lldb::SBError error;
    // This falls back on the file as LLDB loaded it, but only after asking the process, whose
    // writable sections have changed since.
    if (bridge_is_core(lldb) && !(section.GetPermissions() & lldb::ePermissionsWritable))
        return lldb->target.ReadMemory(resolved, buffer, size, error);
    // LLDB would fetch the whole section from the process, at each call.
    if (was_read_from_process(resolved.GetModule()))
        return 0;
    lldb::SBData data = section.GetSectionData(resolved.GetOffset(), size);
    return data.ReadRawData(error, 0, buffer, std::min(size, data.GetByteSize()));
}

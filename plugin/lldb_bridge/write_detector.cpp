#include "plugin/lldb_bridge/write_detector.h"

#include <lldb/API/SBModule.h>
#include <lldb/API/SBStream.h>
#include <lldb/API/SBTypeCategory.h>
#include <lldb/API/SBTypeNameSpecifier.h>
#include <lldb/API/SBTypeSummary.h>

#include <atomic>

namespace {

std::atomic<unsigned> write_commands;

bool count_write_command(void *, const char **) {
    write_commands++;
    return false; // LLDB goes on with the command
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the callback's type is LLDB's
bool print_serial(lldb::SBValue, lldb::SBTypeSummaryOptions, lldb::SBStream &summary) {
    static std::atomic<unsigned> serial;
    summary.Printf("%u", ++serial);
    return true;
}

lldb::SBValue make_value(bridge *lldb) {
    // From a module, since the target's own basic types would load every language's compiler.
    lldb::SBType type = lldb->target.GetModuleAtIndex(0).GetBasicType(lldb::eBasicTypeBool);
    // A type that no program has, so that no variable of the user's gets this summary.
    type = type.GetArrayType(271828183);
    lldb::SBTypeCategory category = lldb->debugger.CreateCategory("isa");
    if (category.GetNumSummaries() == 0)
        category.AddTypeSummary(lldb::SBTypeNameSpecifier(type.GetName()),
                                lldb::SBTypeSummary::CreateWithCallback(print_serial));
    if (!category.GetEnabled())
        category.SetEnabled(true);
    // LLDB reads no memory for an array's own value, so any address will do.
    const lldb::addr_t address = 8;
    lldb::SBValue value =
        lldb->target.CreateValueFromAddress("isa", lldb::SBAddress(address, lldb->target), type);
    // Otherwise each use would search all of LLDB's formatters again.
    value.SetPreferDynamicValue(lldb::eNoDynamicValues);
    value.SetPreferSyntheticValue(false);
    return value;
}

} // namespace

bool write_detector::has_changed(bridge *lldb) {
    const char *summary = value.GetSummary();
    // The user may have turned the category off, or the module may be gone.
    if (!summary) {
        value = make_value(lldb);
        summary = value.GetSummary();
    }
    bool is_same = summary && serial == summary;
    serial = summary ? summary : "";
    return !is_same;
}

void count_write_commands(lldb::SBCommandInterpreter &interpreter) {
    interpreter.SetCommandOverrideCallback("memory write", count_write_command, nullptr);
}

unsigned write_commands_so_far() {
    return write_commands;
}

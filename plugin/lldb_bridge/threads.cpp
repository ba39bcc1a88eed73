#include "plugin/lldb_bridge/threads.h"

#include "plugin/lldb_bridge/context.h"

#include <cstring>
#include <lldb/API/SBInstruction.h>
#include <lldb/API/SBInstructionList.h>
#include <lldb/API/SBThread.h>
#include <lldb/API/SBValueList.h>

size_t bridge_thread_count(bridge *lldb, size_t *selected) {
    size_t count = lldb->process.GetNumThreads();
    uint32_t number = lldb->process.GetSelectedThread().GetIndexID();
    *selected = 0;
    for (size_t i = 0; i < count; i++)
        if (lldb->process.GetThreadAtIndex(i).GetIndexID() == number)
            *selected = i;
    return count;
}

bool bridge_thread(bridge *lldb, size_t index, rm_thread *thread) {
    lldb::SBThread found = lldb->process.GetThreadAtIndex(index);
    lldb::SBFrame innermost = found.GetFrameAtIndex(0);
    *thread = {found.GetIndexID(), found.GetThreadID(), innermost.GetSP(), innermost.GetPC()};
    return found.IsValid();
}

// By name: going through a register set's children takes fifty times as long.
uint64_t bridge_thread_register(bridge *lldb, uint32_t thread_number, const char *name) {
    lldb::SBFrame frame = lldb->process.GetThreadByIndexID(thread_number).GetFrameAtIndex(0);
    return as_stored(frame.FindRegister(name)).GetValueAsUnsigned();
}

bool bridge_stack_frame(bridge *lldb, uint32_t thread_number, uint32_t index,
                        rm_stack_frame *frame) {
    lldb::SBFrame found = lldb->process.GetThreadByIndexID(thread_number).GetFrameAtIndex(index);
    lldb::addr_t end = found.GetCFA();
    *frame = {found.GetSP(), end == LLDB_INVALID_ADDRESS ? 0 : end, found.GetFunctionName()};
    return found.IsValid();
}

bool bridge_function_has_mnemonic(bridge *lldb, uint32_t thread_number, const char *prefix) {
    lldb::SBFrame frame = lldb->process.GetThreadByIndexID(thread_number).GetFrameAtIndex(0);
    lldb::SBTarget target = lldb->process.GetTarget();
    lldb::SBInstructionList instructions = frame.GetSymbol().GetInstructions(target);
    for (uint32_t i = 0; i < instructions.GetSize(); i++) {
        const char *mnemonic = instructions.GetInstructionAtIndex(i).GetMnemonic(target);
        if (mnemonic && strncmp(mnemonic, prefix, strlen(prefix)) == 0)
            return true;
    }
    return false;
}

// Any use of an SBValue sizes its type, and for some types Swift's LLDB loads the compiler to do
// that. So of a Swift frame's variables, only those that the command was given are looked at.
static lldb::SBValueList variables_of(bridge *lldb, lldb::SBFrame frame) {
    if (frame.GuessLanguage() != lldb::eLanguageTypeSwift)
        return frame.GetVariables(true, true, false, true, lldb::eNoDynamicValues);
    lldb::SBValueList named;
    for (lldb::SBValue &value : lldb->values)
        if (value.GetFrame() == frame && is_in_memory(value))
            named.Append(value);
    return named;
}

const char *bridge_variable_at(bridge *lldb, uint32_t thread_number, uint32_t frame_index,
                               uint64_t address, uint64_t *offset) {
    lldb::SBThread thread = lldb->process.GetThreadByIndexID(thread_number);
    lldb::SBValueList variables = variables_of(lldb, thread.GetFrameAtIndex(frame_index));
    for (uint32_t i = 0; i < variables.GetSize(); i++) {
        lldb::SBValue variable = as_stored(variables.GetValueAtIndex(i));
        uint64_t start = variable.GetLoadAddress();
        *offset = address - start;
        if (start <= address && *offset < variable.GetByteSize())
            return variable.GetName();
    }
    return nullptr;
}

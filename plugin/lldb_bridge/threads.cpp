#include "plugin/lldb_bridge/threads.h"

#include "plugin/lldb_bridge/context.h"

#include <cstdlib>
#include <cstring>
#include <lldb/API/SBInstruction.h>
#include <lldb/API/SBInstructionList.h>
#include <lldb/API/SBStream.h>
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

bool bridge_thread_ids(bridge *lldb, size_t index, rm_thread *thread) {
    lldb::SBThread found = lldb->process.GetThreadAtIndex(index);
    *thread = {found.GetIndexID(), found.GetThreadID(), 0, 0};
    return found.IsValid();
}

// debugserver has it in its answer to jThreadExtendedInfo. Its "tsd_address" is there only if LLDB
// has found libpthread's layout.
uint64_t bridge_pthread_of(bridge *lldb, uint32_t thread_number) {
    lldb::SBThread thread = lldb->process.GetThreadByIndexID(thread_number);
    lldb::SBStream text;
    if (!thread.GetInfoItemByPathAsString("pthread_t", text) || !text.GetData())
        return 0;
    return strtoull(text.GetData(), nullptr, 0);
}

// By name: going through a register set's children takes fifty times as long.
bool bridge_read_register(bridge *lldb, uint32_t thread_number, const char *name, uint64_t *value) {
    lldb::SBFrame frame = lldb->process.GetThreadByIndexID(thread_number).GetFrameAtIndex(0);
    lldb::SBError error;
    *value = as_stored(frame.FindRegister(name)).GetValueAsUnsigned(error);
    return error.Success();
}

uint64_t bridge_thread_register(bridge *lldb, uint32_t thread_number, const char *name) {
    uint64_t value;
    return bridge_read_register(lldb, thread_number, name, &value) ? value : 0;
}

bool bridge_stack_frame(bridge *lldb, uint32_t thread_number, uint32_t index,
                        rm_stack_frame *frame) {
    lldb::SBFrame found = lldb->process.GetThreadByIndexID(thread_number).GetFrameAtIndex(index);
    lldb::addr_t end = found.GetCFA();
    *frame = {found.GetSP(), end == LLDB_INVALID_ADDRESS ? 0 : end, found.GetFunctionName(),
              found.GetPC()};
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

#include "plugin/lldb_bridge/context.h"
#include "plugin/lldb_bridge/write_detector.h"

#include <lldb/API/SBCommandInterpreter.h>

#include <cstdio>
#include <cstring>
#include <vector>

#include <dlfcn.h>

namespace {

class Command : public lldb::SBCommandPluginInterface {
  public:
    // `subcommand` is null for a command that has none.
    Command(size_t index, const char *subcommand) : index(index), subcommand(subcommand) {
    }

    bool DoExecute(lldb::SBDebugger debugger, char **words,
                   lldb::SBCommandReturnObject &result) override {
        std::vector<char *> all;
        if (subcommand)
            all.push_back(const_cast<char *>(subcommand));
        for (; words && *words; words++)
            all.push_back(*words);
        all.push_back(nullptr);
        bridge lldb(debugger, result);
        plugin_run_command(index, &lldb, all.data());
        return result.Succeeded();
    }

  private:
    size_t index;
    const char *subcommand;
};

void add_leaf(lldb::SBCommand &parent, const bridge_command &description, Command *runner) {
    // A null has LLDB repeat the line as it was typed.
    const char *repeated = description.repeats ? nullptr : "";
    lldb::SBCommand command = parent.AddCommand(description.name, runner, description.summary,
                                                description.syntax, repeated);
    command.SetHelpLong(description.details);
    // One command at a time for each target, so that its session needs no lock.
    command.SetFlags(lldb::eCommandTryTargetAPILock);
}

void add_command(lldb::SBCommand &isa, size_t index, const bridge_command &description) {
    if (!description.has_subcommands) {
        add_leaf(isa, description, new Command(index, nullptr));
        return;
    }
    lldb::SBCommand group = isa.AddMultiwordCommand(description.name, description.summary);
    group.SetHelpLong(description.details);
    bridge_command subcommand;
    for (size_t i = 0; plugin_describe_subcommand(index, i, &subcommand); i++)
        add_leaf(group, subcommand, new Command(index, subcommand.name));
}

// Python's `import lldb` loads liblldb privately, which would leave every SB call unbound.
void share_symbols_of(void *caller) {
    Dl_info library;
    if (dladdr(caller, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

// LLDB unloads its plugins as it exits, when a trace's thread and signal handler may still be
// there.
void stay_loaded() {
    Dl_info plugin;
    if (dladdr(reinterpret_cast<void *>(stay_loaded), &plugin))
        dlopen(plugin.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

// LLDB will not replace a regex command, and crashes when a plugin's command replaces a script's.
// LLDB 14 has no call that finds a script's command, so this reads the list.
bool name_is_taken(lldb::SBCommandInterpreter &interpreter) {
    lldb::SBCommandReturnObject scripts;
    interpreter.HandleCommand("command script list", scripts);
    return interpreter.CommandExists("isa") ||
           (scripts.GetOutputSize() && strstr(scripts.GetOutput(), "\n  isa "));
}

} // namespace

namespace lldb {

// NOLINTNEXTLINE(performance-unnecessary-value-param): LLDB looks for this very signature
bool PluginInitialize(SBDebugger debugger) {
    share_symbols_of(__builtin_return_address(0));
    stay_loaded();
    SBCommandInterpreter interpreter = debugger.GetCommandInterpreter();
    if (name_is_taken(interpreter)) {
        if (FILE *errors = debugger.GetErrorFileHandle())
            fputs("error: you already have a command named 'isa'; rename it to use this plugin\n",
                  errors);
        return false;
    }
    count_write_commands(interpreter);
    SBCommand isa = interpreter.AddMultiwordCommand(
        "isa", "Explain Objective-C objects by reading memory; nothing runs in the target.");
    bridge_command description;
    for (size_t i = 0; plugin_describe_command(i, &description); i++)
        add_command(isa, i, description);
    return true;
}

} // namespace lldb

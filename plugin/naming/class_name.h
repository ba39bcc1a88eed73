// From the user's words to a class.
#pragma once

#include "plugin/command.h"

// A class by its name (in either Swift spelling), by its address, or by anything that names one of
// its instances. Opens the runtime. `found` gets at least one class from rm_class_at: more when
// several have the name, those in use first. An address may give a metaclass.
bool resolve_classes(invocation *call, const char *typed, rm_class_set *found);

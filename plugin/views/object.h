// How every command shows an object, its class and its count.
#pragma once

#include "plugin/command.h"

// "Person", "class Person", "tagged NSNumber", "zombie that was a Person" or "nil".
const char *describe_object(invocation *call, const rm_object *object);
// "3", "at least 172", "unknown" or "none".
const char *describe_count(invocation *call, const rm_retain_count *count);
// "(int)42", "@\"Lee\"" or a date; null when the value is not known.
const char *describe_tagged_value(invocation *call, const rm_tagged_value *value);
// "@\"Lee\"", cut to fit a column.
const char *describe_string(invocation *call, rm_text text);

// The address and the description, with the line left open.
void print_object_heading(invocation *call, const rm_object *object);
// Notes what is unusual about the object: a zombie, KVO, an unrealized class, being deallocated.
void note_object(invocation *call, const rm_object *object, const rm_retain_count *count);

// {"address", "name"}, or null.
void json_class(output *out, const char *key, const rm_class *cls);
// The names of the superclasses, nearest first.
void json_superclasses(output *out, const rm_class *cls);
// "retain_count", and "retain_count_at_least" where only that is known.
void json_retain_count(output *out, const rm_retain_count *count);
// A number, a string, or null.
void json_tagged_value(output *out, const char *key, const rm_tagged_value *value);
// Says so of a subclass that key-value observing made.
void note_observing(invocation *call, const rm_class *cls);
// Says so, and returns true, for a class whose weak-linked superclass is missing.
bool note_disowned(invocation *call, const rm_class *cls);

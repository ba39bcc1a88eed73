// Turns ivars' bytes into values. Private to the dump.
//
// It works in steps, so that each takes few round trips: first what lies in the objects' own bytes,
// then the contents of Swift's values a level at a time, and last what all pointers lead to.
#pragma once

#include "runtime_model/inspect/dump.h"
#include "runtime_model/types/swift/value.h"

// A pointer whose referent has not been read yet.
typedef struct rm_unfollowed {
    const rm_value *value;
    const char *ivar_name; // that it is part of
} rm_unfollowed;

// The storage, contexts and boxes that lead to a value, innermost first.
typedef struct rm_enclosure {
    uint64_t address;
    const struct rm_enclosure *outer;
} rm_enclosure;

// Where in a dump a Swift value is.
typedef struct rm_site {
    const char *ivar_name;
    size_t path_length; // of the names that lead to the value
    unsigned nesting;
    uint64_t *values;              // in the whole ivar, so far
    uint64_t object;               // that is being dumped
    const rm_enclosure *enclosure; // null while the value is inside that object
} rm_site;

// A Swift value whose contents are elsewhere in memory. Until it is opened, `value` is its bytes.
typedef struct rm_unopened {
    rm_site site;
    rm_swift_value source;
    rm_value *value;
} rm_unopened;

typedef struct rm_value_reader {
    rm_request *request;
    rm_dump_options options;
    uint64_t values, text, bytes;       // so far
    size_t objects;                     // that references have led to
    uint64_t contents;                  // how many of the values are outside their objects
    const char *cut_short;              // why something was left out, or null
    RM_ARRAY(rm_referent *) references; // every object met, in order
    RM_ARRAY(rm_unfollowed) unfollowed;
    RM_ARRAY(rm_unopened) unopened;
    rm_map type_names;
    rm_map forwarders; // for rm_expected_class
} rm_value_reader;

// value_reader.c

// Whether the dump has passed its limit of values or of text. Every later value then fails.
bool rm_is_dump_full(const rm_value_reader *reader);
// Counts values and text against those limits. A limit on bytes is not enough: arrays and unions
// can turn a few bytes into any number of values, each with its own name.
bool rm_spend(rm_value_reader *reader, const char *ivar_name, uint64_t values, uint64_t text);
rm_site rm_new_site(rm_value_reader *reader, const rm_dump *dump, const char *ivar_name);
bool rm_read_ivar_value(rm_value_reader *reader, const rm_dump *dump, const rm_ivar *ivar,
                        rm_value *value);
__int128 rm_decode_integer(const uint8_t *bytes, uint64_t size, bool is_signed);

static inline size_t rm_length_of(const char *text) {
    return text ? strlen(text) : 0;
}

// c_value.c

// Fills in a value whose type and position are set.
bool rm_read_c_value(rm_value_reader *reader, const rm_dump *dump, const rm_ivar *ivar,
                     rm_value *value);

// The same for a number or a pointer outside any object, which is held as its type says.
bool rm_read_c_scalar(rm_value_reader *reader, const char *ivar_name, const uint8_t *bytes,
                      rm_value *value);

// cxx_value.c

// As rm_read_c_value, for an RM_TYPE_CXX.
bool rm_read_cxx_value(rm_value_reader *reader, const rm_dump *dump, const rm_ivar *ivar,
                       rm_value *value);
// Gives a C pointer the class in its pointee's vtable. One to a __block variable of a standard
// class becomes that variable's value.
bool rm_read_cxx_pointee(rm_value_reader *reader, const rm_dump *dump, const rm_ivar *ivar,
                         rm_value *value);

// swift_value.c: these fail only when the dump is full. What does not decode stays bytes.

// Fills in a value, which is new or else is what held the source.
bool rm_decode_swift_value(rm_value_reader *reader, rm_site site, rm_swift_value source,
                           rm_value *value);
// The same for the storage of a lazy property.
bool rm_decode_lazy_value(rm_value_reader *reader, rm_site site, rm_swift_value source,
                          rm_value *value);
// The same where the source may be of another type, for the reason `doubt`.
bool rm_decode_doubtful_value(rm_value_reader *reader, rm_site site, rm_swift_value source,
                              const char *doubt, rm_value *value);
// For an enum or an optional, whatever that reads.
bool rm_decode_swift_case(rm_value_reader *reader, rm_site site, rm_swift_value source,
                          rm_value *value);
// Gives `whole` room for parts. Null when the dump is full.
rm_value *rm_add_parts(rm_value_reader *reader, rm_site site, size_t count, rm_value *whole);
// Makes the value a reference.
void rm_set_reference(rm_value_reader *reader, rm_site site, uint64_t pointer, rm_strength strength,
                      rm_value *value);
// Leaves the value as bytes, with the request's error as the reason; or as unread, if that
// error is a limit.
bool rm_leave_undecoded(rm_value_reader *reader, rm_site site, rm_swift_value source,
                        rm_value *value);
// The type's name, spelled once for the whole dump; null when it is unknown.
const char *rm_name_type_once(rm_value_reader *reader, const rm_type *type);

// swift_contents.c

// Moves the site into the storage, the context or the box at `address`. Fails where the site is
// inside that already.
bool rm_enter(rm_value_reader *reader, rm_site *site, uint64_t address);
bool rm_is_inside(rm_site site, uint64_t address);
bool rm_set_text(rm_value_reader *reader, rm_site site, rm_text text, rm_value *value);
// Fails once the dump has all the contents that its limits allow.
bool rm_has_room(rm_value_reader *reader);
// As rm_leave_undecoded, for an object that could not be opened.
bool rm_leave_as_reference(rm_value_reader *reader, rm_site site, const rm_object *object,
                           rm_value *value);
// Reads the contents of the `unopened` values, and of those found inside them.
bool rm_open_swift_values(rm_value_reader *reader);
// The elements in a collection's storage object.
bool rm_open_swift_storage(rm_value_reader *reader, rm_site site, const rm_object *storage,
                           rm_value *value);

// swift_captures.c

bool rm_open_closure(rm_value_reader *reader, rm_unopened closure);
// A reference of no declared class. A box stands for the value in it, and a collection's storage
// for its elements.
bool rm_open_object(rm_value_reader *reader, rm_site site, uint64_t pointer, rm_value *value);
// The same for one of a builtin type.
bool rm_open_builtin_reference(rm_value_reader *reader, rm_unopened reference, uint64_t pointer);

// elements.c

// The elements of an object whose decoder has them. It fails only when the dump is full.
bool rm_open_elements(rm_value_reader *reader, rm_site site, const rm_object *collection,
                      rm_value *value);

// held_values.c

// Fills in `held`. Fails only when the dump is full.
bool rm_read_held_values(rm_value_reader *reader, rm_dump *dump);

// referents.c

// Gives a pointer a referent, to be filled in by rm_follow_pointers.
rm_referent *rm_add_referent(rm_value_reader *reader, const char *ivar_name, rm_pointee pointee,
                             rm_value *value);
// Finds what the `unfollowed` pointers lead to.
bool rm_follow_pointers(rm_value_reader *reader);

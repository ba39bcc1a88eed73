// The Objective-C sections of the ELF images in this process.
#ifndef STAND_IN_IMAGES_H
#define STAND_IN_IMAGES_H

#include <stddef.h>

enum section_kind {
    SECTION_CLASSES,
    SECTION_EAGER_CLASSES,
    SECTION_CATEGORIES,
    SECTION_STUB_CATEGORIES,
    SECTION_EAGER_CATEGORIES,
    SECTION_CLASS_REFERENCES,
    SECTION_PROTOCOLS,
    SECTION_PROTOCOL_REFERENCES,
    SECTION_SELECTOR_REFERENCES,
    SECTION_KIND_COUNT,
};

// Covers the images loaded so far. Call it once.
void find_sections(void);

// Calls visit with the address of each pointer in every section of that kind, libraries first.
void visit_section_entries(enum section_kind kind, void (*visit)(void **entry));

#endif

#include "runtime_model/inspect/weak_holder.h"

#include "runtime_model/inspect/identify.h"
#include "runtime_model/malloc/layouts.h"
#include "runtime_model/objc/interface/property_strength.h"

// How far the search goes on after a raw isa, which may be just a word inside a larger object.
enum { SEARCH_PAST_RAW_ISA = 1024 };

typedef enum verdict { NO_OBJECT, ENDS_BEFORE, COVERS, HOLDER } verdict;

// The weak table has said that this word is weak; the question is whether the object agrees.
static bool may_be_weak(rm_request *request, const rm_object *object,
                        const rm_instance_layout *layout, const rm_ivar *ivar, uint64_t offset) {
    if (object->decoder->is_closure)
        return ivar->label != NULL; // any capture
    // A Swift class may record no strengths.
    if (ivar->owner->is_swift)
        return offset == ivar->offset;
    // Without ARC, a handwritten setter may register an ivar whose property does not retain.
    rm_strength declared = rm_strength_by_property(request, ivar);
    return declared == RM_WEAK || declared == RM_UNRETAINED ||
           rm_strength_at(layout, ivar, offset) == RM_WEAK;
}

static verdict judge(rm_request *request, uint64_t address, uint64_t variable,
                     rm_weak_holder *holder) {
    *holder = (rm_weak_holder){0};
    const rm_object *object = &holder->object;
    if (!rm_identify_quickly(request, address, &holder->object) || !object->decoder->looks_alive ||
        !object->decoder->looks_alive(request, object))
        return NO_OBJECT;
    uint64_t offset = variable - address;
    // Where the class gives the size, the ivars need not be read.
    if (!object->decoder->is_closure && offset >= object->cls->unaligned_size)
        return ENDS_BEFORE;
    rm_fields fields;
    if (!object->decoder->read_fields(request, object, &fields))
        return COVERS;
    if (offset >= fields.size)
        return ENDS_BEFORE;
    holder->ivar = rm_ivar_at(fields.layout, offset);
    return holder->ivar && may_be_weak(request, object, fields.layout, holder->ivar, offset)
               ? HOLDER
               : COVERS;
}

// Following every pointer would cost a read each. malloc aligns objects, and a raw isa's class is
// in an image, except where classes made at run time have raw isas too.
static bool may_be_isa(rm_request *request, uint64_t address, uint64_t word) {
    uint64_t cls = word & request->abi->class_mask;
    if (cls < RM_PAGE || !rm_has_isa_form(request->abi, word))
        return false;
    if (word & 1)
        return true;
    rm_region segment;
    if (address % RM_MALLOC_ALIGNMENT)
        return false;
    return request->abi->is_raw_only ||
           (rm_segment_at(request, cls, &segment) && segment.is_writable);
}

// Takes in the words from `lowest` to `highest`, if they come right before the range.
static void extend_down(rm_range *range, uint64_t highest, uint64_t lowest) {
    if (highest + 8 == range->start)
        *range = (rm_range){lowest, rm_range_end(*range) - lowest};
}

// Objects do not overlap, so the nearest packed isa before the variable ends the search.
bool rm_find_weak_holder(rm_request *request, uint64_t variable, rm_range *searched,
                         rm_weak_holder *holder) {
    if (variable % 8 || variable < RM_MAX_WEAK_IVAR_OFFSET + RM_PAGE)
        return false;
    uint64_t lowest = variable - RM_MAX_WEAK_IVAR_OFFSET;
    bool has_holder = false;
    rm_range known_empty = *searched;
    *searched = (rm_range){variable, 0};
    for (uint64_t at = variable - 8; at >= lowest; at -= 8) {
        if (rm_range_has(known_empty, at)) {
            extend_down(searched, at, known_empty.start);
            at = known_empty.start;
            continue;
        }
        uint64_t word;
        if (rm_read_some(request, at, sizeof word, &word) != sizeof word)
            break;
        rm_weak_holder candidate;
        verdict found =
            may_be_isa(request, at, word) ? judge(request, at, variable, &candidate) : NO_OBJECT;
        if (found == NO_OBJECT) {
            extend_down(searched, at, at);
            continue;
        }
        bool is_raw = candidate.object.isa.is_raw;
        if (found != ENDS_BEFORE) {
            if (is_raw && has_holder) // either of the two could be the false one
                return false;
            has_holder = found == HOLDER;
            *holder = candidate;
        }
        if (!is_raw)
            break;
        lowest = rm_max(lowest, at - SEARCH_PAST_RAW_ISA);
    }
    return has_holder;
}

void rm_prefetch_weak_holders(rm_request *request, const uint64_t *variables, size_t count) {
    rm_batch batch = {0};
    for (size_t i = 0; i < count; i++) {
        // Most objects are small. The page before may not be mapped.
        uint64_t size = rm_min(RM_CACHE_LINE, variables[i] % RM_PAGE);
        rm_region segment;
        if (!rm_segment_at(request, variables[i], &segment))
            rm_want(request, &batch, variables[i] - size, size);
    }
    rm_fetch(request, &batch);
}

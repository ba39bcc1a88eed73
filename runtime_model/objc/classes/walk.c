#include "runtime_model/objc/classes/walk.h"

// So many classes' records fit in the page cache.
enum { CLASSES_IN_A_BATCH = 4096 };

typedef struct walk {
    rm_request *request;
    rm_arena *results;
    rm_class_visitor *visit;
    void *context;
    rm_class *classes;
    rm_listed_class *listed;
    size_t count;       // in the batch
    rm_map run_time_ro; // the class_ro_t of each class that is in no image's list
    size_t damaged;
    const char *first_damage;
} walk;

static void count_damage(walk *w, uint64_t address) {
    rm_class again;
    if (w->damaged++ == 0 && !rm_read_class(w->request, address, &again))
        w->first_damage = rm_format(w->results, "%s", w->request->error.message);
}

// CoreFoundation reserves addresses for its bridged classes before they load: "future" classes.
// The runtime copies each compiled class there, and leaves the original in the class list, unused.
static bool is_in_use(walk *w, const rm_class *cls, size_t image_index) {
    if (cls->is_metaclass)
        return false;
    if (image_index != RM_NO_IMAGE)
        return cls->is_realized || !rm_map_get(&w->run_time_ro, cls->ro);
    rm_map_put(w->results, &w->run_time_ro, cls->ro, w);
    bool is_only_reserved = !cls->is_realized && cls->rw && !cls->metaclass_address;
    return !is_only_reserved;
}

static void visit_batch(walk *w) {
    rm_read_classes(w->request, w->classes, w->count);
    size_t kept = 0;
    for (size_t i = 0; i < w->count; i++) {
        if (!w->classes[i].name) {
            count_damage(w, w->classes[i].address);
        } else if (is_in_use(w, &w->classes[i], w->listed[i].image_index)) {
            w->classes[kept] = w->classes[i];
            w->listed[kept++] = w->listed[i];
        }
    }
    w->visit(w->request, w->context, w->classes, w->listed, kept);
    rm_arena_clear(w->request->arena);
    w->count = 0;
}

static void visit_classes(walk *w, const rm_class_list *list, bool are_compiled) {
    for (size_t i = 0; i < list->classes.count; i++) {
        rm_listed_class listed = list->classes.items[i];
        if ((listed.image_index != RM_NO_IMAGE) != are_compiled)
            continue;
        w->classes[w->count].address = listed.address;
        w->listed[w->count++] = listed;
        if (w->count < CLASSES_IN_A_BATCH)
            continue;
        if (!rm_report_progress(w->request, "reading classes", i, list->classes.count))
            return;
        visit_batch(w);
    }
    visit_batch(w);
}

bool rm_walk_classes(rm_request *request, rm_class_list *list, rm_class_visitor *visit,
                     void *context) {
    rm_arena *results = request->arena;
    size_t batch_size = rm_min(list->classes.count, CLASSES_IN_A_BATCH);
    walk w = {.request = request,
              .results = results,
              .visit = visit,
              .context = context,
              .classes = rm_alloc(results, batch_size, sizeof(rm_class)),
              .listed = rm_alloc(results, batch_size, sizeof(rm_listed_class))};
    rm_switch_arena(request, &request->process->scratch);
    visit_classes(&w, list, false);
    if (!rm_must_stop(request))
        visit_classes(&w, list, true);
    rm_switch_arena(request, results);
    rm_release(results, w.classes);
    rm_release(results, w.listed);
    if (rm_must_stop(request))
        return rm_fail_read(request, 0, "all the classes");
    if (w.damaged)
        list->problem = rm_format(results, "%zu %s not be read (%s)%s%s", w.damaged,
                                  w.damaged == 1 ? "class could" : "classes could",
                                  w.first_damage ? w.first_damage : "a read failed",
                                  list->problem ? "; " : "", list->problem ? list->problem : "");
    return true;
}

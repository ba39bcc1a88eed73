#include "runtime_model/target/process.h"

void rm_clear_cache(rm_cache *cache) {
    rm_arena_clear(&cache->arena);
    *cache = (rm_cache){.arena = cache->arena};
}

void rm_forget_class_names(rm_class_names *names) {
    rm_clear_cache(&names->compiled);
    rm_clear_cache(&names->made_at_run_time);
    *names =
        (rm_class_names){.compiled = names->compiled, .made_at_run_time = names->made_at_run_time};
}

void rm_forget(rm_process *process, unsigned changes) {
    if (changes == RM_EVERYTHING_CHANGED) {
        rm_clear_cache(&process->code_indexes);
        process->latency = (rm_latency){0};
    }
    if (changes & RM_IMAGES_LOADED) {
        rm_arena_clear(&process->segment_arena);
        process->segments = NULL;
        rm_forget_class_names(&process->class_names);
    }
    if (changes & (RM_IMAGES_LOADED | RM_MEMORY_WRITTEN)) {
        rm_clear_cache(&process->symbols);
        process->abi = NULL;
        process->glibc = NULL;
        process->libdispatch = NULL;
        process->size_classes = NULL;
    }
    if (changes & RM_MEMORY_WRITTEN) {
        rm_clear_cache(&process->constant_pages);
        rm_clear_cache(&process->classes);
        rm_clear_cache(&process->method_lists);
        rm_clear_cache(&process->selectors);
        rm_clear_cache(&process->swift_types);
        process->swift_store = NULL;
        process->is_stale = false;
    }
    if (changes) {
        rm_clear_cache(&process->snapshot.pages);
        rm_clear_cache(&process->snapshot.classes);
        rm_arena_clear(&process->snapshot.arena);
        process->snapshot.mappings = NULL;
        process->snapshot.zones = NULL;
        process->snapshot.serial++;
        rm_arena_clear(&process->scratch);
    }
}

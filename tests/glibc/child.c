#define _GNU_SOURCE // getline, pipe2
#include "tests/glibc/child.h"

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(bool condition, const char *what) {
    if (!condition) {
        perror(what);
        abort();
    }
}

static size_t read_memory(void *context, uint64_t address, void *buffer, size_t size) {
    child *self = context;
    self->reads++;
    ssize_t got = pread(self->memory, buffer, size, (off_t)address);
    size = got < 0 ? 0 : (size_t)got;
    return self->filter ? self->filter(self, address, buffer, size) : size;
}

static bool is_answering(void *context) {
    return context != NULL;
}

static bool region_at(void *context, uint64_t address, rm_region *region) {
    const child *self = context;
    *region = (rm_region){.range = {address, UINT64_MAX - address}};
    for (size_t i = self->regions.count; i-- > 0;) {
        rm_range range = self->regions.items[i].range;
        if (rm_range_has(range, address))
            *region = self->regions.items[i];
        else if (range.start > address)
            region->range.size = range.start - address;
    }
    return !self->hides_regions;
}

// The back end asks about threads only where there is just one, which test_glibc.py covers.
static size_t thread_count(void *context, size_t *selected) {
    (void)context;
    *selected = 0;
    return 0;
}

static bool image_at(void *context, size_t index, rm_image *image) {
    *image = (rm_image){"/lib", "libc.so.6", ((const child *)context)->libc_base};
    return index == 0;
}

static const Elf64_Ehdr *libc_header(const child *self) {
    return (const void *)self->libc_file;
}

static const Elf64_Shdr *libc_section(const child *self, const char *name) {
    const Elf64_Shdr *sections = (const void *)(self->libc_file + libc_header(self)->e_shoff);
    const uint8_t *names = self->libc_file + sections[libc_header(self)->e_shstrndx].sh_offset;
    for (size_t i = 0; i < libc_header(self)->e_shnum; i++)
        if (strcmp((const char *)names + sections[i].sh_name, name) == 0)
            return &sections[i];
    abort();
}

static uint64_t find_symbol(void *context, size_t image_index, const char *name) {
    (void)image_index;
    const child *self = context;
    const Elf64_Shdr *table = libc_section(self, ".dynsym");
    const Elf64_Sym *symbols = (const void *)(self->libc_file + table->sh_offset);
    const char *names = (const char *)self->libc_file + libc_section(self, ".dynstr")->sh_offset;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
        if (symbols[i].st_shndx && strcmp(names + symbols[i].st_name, name) == 0)
            return self->libc_base + symbols[i].st_value;
    return 0;
}

static bool find_section(void *context, size_t image_index, const char *name, rm_range *range) {
    (void)image_index;
    const child *self = context;
    const Elf64_Shdr *section = libc_section(self, name);
    *range = (rm_range){self->libc_base + section->sh_addr, section->sh_size};
    return true;
}

static bool segment_at(void *context, size_t image_index, size_t index, rm_region *segment) {
    (void)image_index;
    const child *self = context;
    const Elf64_Phdr *headers = (const void *)(self->libc_file + libc_header(self)->e_phoff);
    if (index >= libc_header(self)->e_phnum)
        return false;
    const Elf64_Phdr *header = &headers[index];
    rm_range range = {self->libc_base + header->p_vaddr,
                      header->p_type == PT_LOAD ? header->p_memsz : 0};
    *segment = (rm_region){range, true, header->p_flags & PF_W};
    return true;
}

static void map_libc(child *self, const char *path) {
    int file = open(path, O_RDONLY);
    require(file >= 0, path);
    self->libc_file_size = (size_t)lseek(file, 0, SEEK_END);
    self->libc_file = mmap(NULL, self->libc_file_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
}

static void read_regions(child *self) {
    FILE *maps = fopen(rm_format(self->arena, "/proc/%d/maps", self->pid), "r");
    require(maps, "the child's maps");
    self->regions.count = 0;
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        uint64_t end = strtoull(rest + 1, &rest, 16);
        RM_PUSH(self->arena, self->regions,
                (rm_region){{start, end - start}, rest[1] == 'r', rest[2] == 'w'});
        line[strcspn(line, "\n")] = '\0';
        if (!self->libc_file && strstr(line, "/libc.so")) {
            self->libc_base = start;
            map_libc(self, strchr(line, '/'));
        }
    }
    fclose(maps);
}

static void resume(child *self, int how) {
    require(ptrace(how, self->pid, NULL, NULL) == 0, "ptrace");
}

static void wait_for_stop(child *self) {
    int status;
    require(waitpid(self->pid, &status, 0) == self->pid && WIFSTOPPED(status), "the child's stop");
}

child *start_child(rm_arena *arena, const char *scene, unsigned seed) {
    child *self = rm_alloc(arena, 1, sizeof *self);
    self->arena = arena;
    bool is_traced = strcmp(scene, "stepped") == 0;
    const char *seed_text = rm_format(arena, "%u", seed);
    int ends[2];
    require(pipe2(ends, O_CLOEXEC) == 0, "pipe");
    self->pid = fork();
    require(self->pid >= 0, "fork");
    if (self->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (is_traced)
            ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        dup2(ends[1], STDOUT_FILENO);
        execl(CHURN_PATH, CHURN_PATH, scene, seed_text, NULL);
        _exit(1);
    }
    close(ends[1]);
    if (is_traced) {
        wait_for_stop(self);
        resume(self, PTRACE_CONT);
        wait_for_stop(self);
    }
    require(read(ends[0], &self->log, 8) == 8, "the child's output");
    close(ends[0]);
    self->memory = open(rm_format(arena, "/proc/%d/mem", self->pid), O_RDONLY);
    require(self->memory >= 0, "the child's memory");
    read_regions(self);
    self->target = (rm_target){.context = self,
                               .pointer_size = 8,
                               .read = read_memory,
                               .is_answering = is_answering,
                               .region = region_at,
                               .thread_count = thread_count,
                               .image = image_at,
                               .symbol = find_symbol,
                               .section = find_section,
                               .segment = segment_at};
    self->target.cpu = libc_header(self)->e_machine == EM_AARCH64 ? RM_CPU_ARM64 : RM_CPU_X86_64;
    return self;
}

void end_child(child *self) {
    kill(self->pid, SIGKILL);
    waitpid(self->pid, NULL, 0);
    close(self->memory);
    munmap((void *)self->libc_file, self->libc_file_size);
}

void step_child(child *self) {
    resume(self, PTRACE_SINGLESTEP);
    wait_for_stop(self);
    read_regions(self);
}

static int by_start(const void *left, const void *right) {
    return RM_ORDER(((const rm_range *)left)->start, ((const rm_range *)right)->start);
}

static void sort_blocks(block_list *list) {
    if (list->count)
        qsort(list->items, list->count, sizeof(rm_range), by_start);
}

child_record read_record(child *self, rm_arena *arena) {
    uint64_t count;
    require(pread(self->memory, &count, 8, (off_t)self->log) == 8, "the child's log");
    churn_event *events = rm_alloc(arena, count, sizeof *events);
    off_t address = (off_t)(self->log + offsetof(churn_log, events));
    require(pread(self->memory, events, count * sizeof *events, address) > 0, "the child's log");
    child_record record = {0};
    rm_map seen = {0};
    for (const churn_event *event = events + count; event-- > events;) {
        if (!event->address || rm_map_get(&seen, event->address))
            continue;
        rm_map_put(arena, &seen, event->address, event);
        block_list *list = event->size ? &record.live : &record.freed;
        RM_PUSH(arena, *list, (rm_range){event->address, event->size});
    }
    sort_blocks(&record.live);
    return record;
}

typedef struct collector {
    rm_arena *arena;
    block_list *blocks;
    rm_range region;
    uint64_t end; // of the last block
} collector;

// Whatever the heap holds, blocks come in order and lie in their region.
static bool collect(void *context, rm_block_run run) {
    collector *found = context;
    for (uint64_t i = 0; i < run.count; i++) {
        rm_range block = {run.address + i * run.stride, run.size};
        require(block.start >= found->end && rm_range_has(found->region, block.start) &&
                    rm_range_has(found->region, rm_range_end(block) - 1),
                "a block is out of place");
        found->end = rm_range_end(block);
        RM_PUSH(found->arena, *found->blocks, block);
    }
    return true;
}

walk_result walk_zones(rm_request *request) {
    const rm_zones *zones = rm_find_zones(request);
    walk_result result = {.problem = zones->problem};
    rm_zone_regions regions = {0};
    for (size_t i = 0; i < zones->zones.count; i++) {
        const rm_zone *zone = &zones->zones.items[i];
        if (!zone->allocator->list_regions(request, zone, &regions))
            result.problem = rm_keep_error(request);
    }
    rm_stream stream = rm_open_stream(request);
    for (size_t i = 0; i < regions.count; i++) {
        const rm_zone_region *region = &regions.items[i];
        collector found = {request->arena, &result.blocks, region->range, 0};
        size_t count = result.blocks.count;
        if (region->zone->allocator->each_block(request, region, &stream,
                                                (rm_block_visitor){&found, collect}))
            continue;
        result.blocks.count = count;
        if (!result.problem)
            result.problem = rm_keep_error(request);
    }
    rm_close_stream(&stream);
    result.regions = regions.count;
    sort_blocks(&result.blocks);
    return result;
}

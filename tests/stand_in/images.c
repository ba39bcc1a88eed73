#include "images.h"

#include "support.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const section_names[SECTION_KIND_COUNT] = {
    [SECTION_CLASSES] = "objc_classlist",
    [SECTION_EAGER_CLASSES] = "objc_nlclslist",
    [SECTION_CATEGORIES] = "objc_catlist",
    [SECTION_STUB_CATEGORIES] = "objc_catlist2",
    [SECTION_EAGER_CATEGORIES] = "objc_nlcatlist",
    [SECTION_CLASS_REFERENCES] = "objc_classrefs",
    [SECTION_PROTOCOLS] = "objc_protolist",
    [SECTION_PROTOCOL_REFERENCES] = "objc_protorefs",
    [SECTION_SELECTOR_REFERENCES] = "objc_selrefs",
};

struct section {
    struct section *next;
    void **entries;
    size_t count;
};

// The loader lists the program first, so prepending puts it after its libraries.
static struct section *sections[SECTION_KIND_COUNT];

static void record_sections(const char *file, uintptr_t load_bias) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *table = (const Elf64_Shdr *)(file + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++) {
        const char *name = file + table[header->e_shstrndx].sh_offset + table[i].sh_name;
        for (size_t kind = 0; kind < SECTION_KIND_COUNT; kind++) {
            if (strcmp(name, section_names[kind]) != 0)
                continue;
            struct section *section = allocate_zeroed(1, sizeof *section);
            *section = (struct section){sections[kind], as_pointer(load_bias + table[i].sh_addr),
                                        table[i].sh_size / sizeof(void *)};
            sections[kind] = section;
        }
    }
}

// Section headers are not loaded into memory, so they come from the file.
static int read_image(struct dl_phdr_info *image, size_t info_size, void *context) {
    (void)info_size;
    (void)context;
    const char *path = *image->dlpi_name ? image->dlpi_name : "/proc/self/exe";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0; // the vDSO has no file
    size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED) // NOLINT(performance-no-int-to-ptr): libc's macro
        fatal("cannot map %s", path);
    record_sections(file, image->dlpi_addr);
    munmap(file, size);
    return 0;
}

void find_sections(void) {
    dl_iterate_phdr(read_image, NULL);
}

void visit_section_entries(enum section_kind kind, void (*visit)(void **entry)) {
    for (const struct section *section = sections[kind]; section; section = section->next)
        for (size_t i = 0; i < section->count; i++)
            visit(&section->entries[i]);
}

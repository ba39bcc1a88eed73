#define _GNU_SOURCE // dl_iterate_phdr, process_vm_readv
#include "tests/reflection/own_process.h"

#include "tests/reflection/runtime.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_IMAGES = 64 };

static struct loaded_image {
    struct dl_phdr_info info;
    const uint8_t *file;
} images[MAX_IMAGES];
static size_t image_count;

static int add_image(struct dl_phdr_info *info, size_t size, void *context) {
    int file = open(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", O_RDONLY);
    if (file < 0) // the kernel's own
        return 0;
    if (image_count == MAX_IMAGES)
        abort();
    size_t length = (size_t)lseek(file, 0, SEEK_END);
    images[image_count].info = *info;
    images[image_count++].file = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return 0;
}

static size_t read_memory(void *context, uint64_t address, void *buffer, size_t size) {
    struct iovec to = {buffer, size}, from = {(void *)at_address(address), size};
    ssize_t got = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}

static bool is_answering(void *context) {
    return true;
}

static bool no_region(void *context, uint64_t address, rm_region *region) {
    return false;
}

static bool image_at(void *context, size_t index, rm_image *image) {
    if (index >= image_count)
        return false;
    const struct dl_phdr_info *info = &images[index].info;
    const char *slash = strrchr(info->dlpi_name, '/');
    *image = (rm_image){index ? "/usr/lib" : "/app", slash ? slash + 1 : "App", info->dlpi_addr};
    return true;
}

static const Elf64_Shdr *section_named(const uint8_t *file, const char *name) {
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    const char *names = (const char *)file + sections[header->e_shstrndx].sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++)
        if (strcmp(names + sections[i].sh_name, name) == 0)
            return &sections[i];
    return NULL;
}

static bool find_section(void *context, size_t image_index, const char *name, rm_range *range) {
    const Elf64_Shdr *section = section_named(images[image_index].file, name);
    if (section)
        *range =
            (rm_range){images[image_index].info.dlpi_addr + section->sh_addr, section->sh_size};
    return section != NULL;
}

static bool segment_at(void *context, size_t image_index, size_t index, rm_region *segment) {
    const struct dl_phdr_info *info = &images[image_index].info;
    if (index >= info->dlpi_phnum)
        return false;
    const Elf64_Phdr *header = &info->dlpi_phdr[index];
    uint64_t size = header->p_type == PT_LOAD ? header->p_memsz : 0;
    *segment = (rm_region){{info->dlpi_addr + header->p_vaddr, size}, true, header->p_flags & PF_W};
    return true;
}

static void no_symbol(void *context, uint64_t address, rm_place *place) {
}

const rm_target *own_process(void) {
    static rm_target target = {.pointer_size = 8,
                               .read = read_memory,
                               .read_file = read_memory,
                               .is_answering = is_answering,
                               .region = no_region,
                               .image = image_at,
                               .section = find_section,
                               .segment = segment_at,
                               .symbol_at = no_symbol};
    dl_iterate_phdr(add_image, NULL);
    const Elf64_Ehdr *header = (const void *)images[0].file;
    target.cpu = header->e_machine == EM_AARCH64 ? RM_CPU_ARM64 : RM_CPU_X86_64;
    return &target;
}

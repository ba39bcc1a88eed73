// Executes itself once for each argument.
#include "checkpoint.h"

#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv) {
    id object = [NSObject new];
    NOTE(object);
    checkpoint("started");
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    if (library)
        dlclose(library);
    checkpoint("unloaded a library");
    if (argc > 1) {
        argv[argc - 1] = NULL;
        execv(argv[0], argv);
    }
    return 0;
}

#include "plugin/output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NEW_FILE_MODE = 0666, PERMISSION_BITS = 0777, TEMPORARY_NAMES_TRIED = 100 };

// `user` is empty for the current user. Null when there is no such user.
static const char *home_folder(rm_arena *arena, const char *user) {
    const char *home = getenv("HOME");
    if (!user[0] && home && home[0])
        return home;
    struct passwd entry, *found = NULL;
    char strings[4096];
    if (user[0])
        getpwnam_r(user, &entry, strings, sizeof strings, &found);
    else
        getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
    return found ? rm_format(arena, "%s", found->pw_dir) : NULL;
}

// No shell stands between the user and LLDB to do this.
static const char *expand_tilde(output_file *file) {
    if (file->path[0] != '~')
        return NULL;
    size_t length = strcspn(file->path, "/");
    const char *user = rm_copy_string(file->arena, file->path + 1, length - 1);
    const char *home = home_folder(file->arena, user);
    if (!home)
        return rm_format(file->arena, "~%s is no user's home folder", user);
    file->path = rm_format(file->arena, "%s%s", home, file->path + length);
    return NULL;
}

// Renaming over a symbolic link would replace the link, and not the file that it points to.
static const char *find_real_path(output_file *file) {
    char resolved[PATH_MAX];
    if (realpath(file->path, resolved)) {
        file->real_path = rm_format(file->arena, "%s", resolved);
        return NULL;
    }
    if (errno != ENOENT)
        return strerror(errno);
    struct stat link;
    if (lstat(file->path, &link) == 0)
        return "it is a symbolic link that leads to no file";

    const char *slash = strrchr(file->path, '/');
    const char *name = slash ? slash + 1 : file->path;
    const char *folder = rm_format(file->arena, "%.*s.", (int)(name - file->path), file->path);
    if (!realpath(folder, resolved))
        return errno == ENOENT ? "its folder does not exist" : strerror(errno);
    const char *separator = strcmp(resolved, "/") == 0 ? "" : "/";
    file->real_path = rm_format(file->arena, "%s%s%s", resolved, separator, name);
    return NULL;
}

static bool has_bytes_at(FILE *stream, off_t offset, const char *expected) {
    if (offset < 0 || fseeko(stream, offset, SEEK_SET) != 0)
        return false;
    for (; *expected; expected++)
        if (getc(stream) != (unsigned char)*expected)
            return false;
    return true;
}

static bool is_of_kind(const char *path, off_t size, const file_kind *kind) {
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return false;
    bool matches = kind->opening && has_bytes_at(stream, 0, kind->opening);
    for (size_t i = 0; !matches && i < RM_COUNT_OF(kind->endings); i++) {
        const char *ending = kind->endings[i];
        matches = ending && has_bytes_at(stream, size - (off_t)strlen(ending), ending);
    }
    fclose(stream);
    return matches;
}

// `existing` is all zeros when nothing is at the path.
static const char *check_existing(const output_file *file, struct stat *existing) {
    if (lstat(file->real_path, existing) != 0) {
        *existing = (struct stat){0};
        return errno == ENOENT ? NULL : strerror(errno);
    }
    if (S_ISDIR(existing->st_mode))
        return "it is a folder; name a file in it";
    if (!S_ISREG(existing->st_mode))
        return "it is not a regular file";
    if (file->is_forced)
        return NULL;
    // A rename would succeed all the same: it asks only whether the folder is writable.
    if (!(existing->st_mode & S_IWUSR) || access(file->real_path, W_OK) != 0)
        return "it is read-only; --force replaces it";
    if (existing->st_size == 0 || is_of_kind(file->real_path, existing->st_size, file->kind))
        return NULL;
    return rm_format(file->arena, "it exists, and is not %s; --force replaces it",
                     file->kind->name);
}

// Not mkstemp, which ignores the umask; and the umask cannot be read without changing it for all
// of LLDB's threads.
static const char *create_temporary(output_file *file, mode_t mode) {
    int folder_length = (int)(strrchr(file->real_path, '/') - file->real_path);
    for (int attempt = 0; attempt < TEMPORARY_NAMES_TRIED; attempt++) {
        const char *path = rm_format(file->arena, "%.*s/.isa-%d-%d.tmp", folder_length,
                                     file->real_path, (int)getpid(), attempt);
        int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor < 0 && errno == EEXIST)
            continue;
        if (descriptor < 0)
            break;
        file->temporary_path = path;
        file->stream = fdopen(descriptor, "wb");
        if (file->stream)
            return NULL;
        close(descriptor);
        break;
    }
    return strerror(errno);
}

const char *file_open(output_file *file, const char *typed_path) {
    file->path = typed_path;
    if (strcmp(typed_path, "-") == 0)
        return "isa writes only to files; for one of that name, say ./-";
    struct stat existing;
    const char *problem = expand_tilde(file);
    if (!problem)
        problem = find_real_path(file);
    if (!problem)
        problem = check_existing(file, &existing);
    if (problem)
        return problem;
    // What replaces a private file is private from the start.
    mode_t mode = existing.st_mode ? existing.st_mode & PERMISSION_BITS : NEW_FILE_MODE;
    return create_temporary(file, mode);
}

void file_write(output_file *file, const char *bytes, size_t length) {
    if (length > 0 && !file->write_error && fwrite(bytes, length, 1, file->stream) != 1)
        file->write_error = errno;
}

const char *file_close(output_file *file) {
    struct stat existing;
    const char *problem = check_existing(file, &existing);
    if (problem)
        return problem;
    // The umask may have taken away some of the old file's permissions. A file system that has no
    // permissions refuses this, which is no reason to lose the answer.
    if (existing.st_mode)
        fchmod(fileno(file->stream), existing.st_mode & PERMISSION_BITS);
    if (fclose(file->stream) != 0 && !file->write_error)
        file->write_error = errno;
    file->stream = NULL;
    return file->write_error ? strerror(file->write_error) : NULL;
}

const char *file_commit(output_file *file) {
    if (rename(file->temporary_path, file->real_path) != 0)
        return strerror(errno);
    file->temporary_path = NULL;
    return NULL;
}

void file_discard(output_file *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    file->stream = NULL;
    file->temporary_path = NULL;
}

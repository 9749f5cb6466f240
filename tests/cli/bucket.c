// A library for LD_PRELOAD, which makes the files under any folder named `bucket` behave as they
// do on a mounted cloud bucket.
//
// A file is written once, from start to end, and cannot be read until it is closed. With
// BUCKET_REFUSES=TEXT, closing a file that starts with TEXT fails, as a refused upload does.
// With BUCKET_STREAMS=1, files cannot be read out of order either. With BUCKET_FOLDS=1, letter
// case is folded, but each spelling of a file has an inode number of its own.

#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS = 64, PATH_BYTES = 4096 };

static int fail(int code) {
    errno = code;
    return -1;
}

// Returns whether `fd` is a file in the bucket, and writes its path to `path`.
static int is_in_bucket(int fd, char *path) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    memset(path, 0, PATH_BYTES);
    return readlink(link, path, PATH_BYTES - 1) > 0 && strstr(path, "/bucket/");
}

static int is_writing(int fd) {
    int flags = fcntl(fd, F_GETFL);
    return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

static int is_being_written(const char *path) {
    char other[PATH_BYTES];
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++) {
        if (is_in_bucket(fd, other) && !strcmp(path, other) && is_writing(fd)) return 1;
    }
    return 0;
}

int open64(const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    int fd = syscall(SYS_openat, AT_FDCWD, name, flags, mode);
    char path[PATH_BYTES];
    if (fd < 0 || !is_in_bucket(fd, path)) return fd;

    int access = flags & O_ACCMODE;
    int writes_afresh = access == O_WRONLY && (flags & (O_EXCL | O_TRUNC)) && !(flags & O_APPEND);
    if (writes_afresh || (access == O_RDONLY && !is_being_written(path))) return fd;
    syscall(SYS_close, fd);
    return fail(EPERM);
}

int ftruncate64(int fd, off64_t len) {
    char path[PATH_BYTES];
    return is_in_bucket(fd, path) ? fail(EPERM) : syscall(SYS_ftruncate, fd, len);
}

ssize_t pread64(int fd, void *into, size_t len, off64_t offset) {
    char path[PATH_BYTES];
    if (getenv("BUCKET_STREAMS") && is_in_bucket(fd, path)) return fail(ESPIPE);
    return syscall(SYS_pread64, fd, into, len, offset);
}

static int starts_with(const char *path, const char *text) {
    char head[64] = "";
    int fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
    int len = read(fd, head, sizeof head - 1);
    syscall(SYS_close, fd);
    return len > 0 && !strncmp(head, text, strlen(text));
}

int close(int fd) {
    char path[PATH_BYTES];
    const char *refused = getenv("BUCKET_REFUSES");
    int fails = refused && is_in_bucket(fd, path) && is_writing(fd) && starts_with(path, refused);
    int status = syscall(SYS_close, fd);
    // A broken pipe is the error that could most easily pass for success.
    return fails ? fail(EPIPE) : status;
}

// Returns the name under which a file is stored. If case is folded, that is written to `copy`.
static const char *stored(const char *name, char *copy) {
    const char *inside = strstr(name, "bucket/");
    if (!getenv("BUCKET_FOLDS") || !inside || strstr(name, ".candymill")) return name;
    strcpy(copy, name);
    for (char *letter = copy + (inside - name); *letter; letter++) *letter = tolower(*letter);
    return copy;
}

int statx(int folder, const char *name, int flags, unsigned mask, struct statx *file) {
    char copy[PATH_BYTES];
    // Rust passes null to learn whether the call exists.
    if (name == NULL) return fail(EFAULT);
    // Temporary files keep their random letters, and answer to their name in capitals.
    if (getenv("BUCKET_FOLDS") && strstr(name, "bucket/") && strstr(name, ".CANDYMILL")) name = ".";
    int status = syscall(SYS_statx, folder, stored(name, copy), flags, mask, file);
    if (status == 0 && stored(name, copy) == copy) {
        for (const char *letter = strstr(name, "bucket/"); *letter; letter++) {
            if (isupper(*letter)) file->stx_ino += 1ULL << 40;
        }
    }
    return status;
}

int rename(const char *from, const char *to) {
    char copy[PATH_BYTES];
    return renameat(AT_FDCWD, from, AT_FDCWD, stored(to, copy));
}

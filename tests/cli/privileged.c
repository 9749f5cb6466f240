// A library for LD_PRELOAD, which shows a process a situation that takes privileges to set up.
//
// SIMULATE=mount-point  Hard links fail, as they do for a file that is a mount point.
// SIMULATE=other-user   Open files belong to another user, as if that user had created them.
// SIMULATE=process-1    The process has the id 1, as the first process of a container does.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int simulates(const char *situation) {
    const char *chosen = getenv("SIMULATE");
    return chosen && !strcmp(chosen, situation);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    if (simulates("mount-point")) {
        errno = EXDEV;
        return -1;
    }
    return syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int statx(int folder, const char *name, int flags, unsigned mask, struct statx *file) {
    int status = syscall(SYS_statx, folder, name, flags, mask, file);
    // An empty name asks about the descriptor itself.
    if (status == 0 && simulates("other-user") && name[0] == 0) file->stx_uid += 1;
    return status;
}

pid_t getpid(void) {
    return simulates("process-1") ? 1 : syscall(SYS_getpid);
}

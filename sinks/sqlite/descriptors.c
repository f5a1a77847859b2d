/* The process's spare descriptors, and its count of connections. */
#include "sinks/sqlite/descriptors.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for what follows */
static size_t connections;
static int *spares;
static size_t spare_count, spare_capacity;

bool descriptors_enter(void)
{
    pthread_mutex_lock(&lock);
    bool has_company = connections++ > 0;
    pthread_mutex_unlock(&lock);
    return has_company;
}

void descriptors_leave(void)
{
    pthread_mutex_lock(&lock);
    if (--connections == 0) {
        while (spare_count > 0)
            close(spares[--spare_count]);
        free(spares);
        spares = NULL;
        spare_capacity = 0;
    }
    pthread_mutex_unlock(&lock);
}

static bool serves(int fd, const struct stat *wanted, int flags)
{
    struct stat file;
    return fstat(fd, &file) == 0 && file.st_dev == wanted->st_dev && file.st_ino == wanted->st_ino &&
           (fcntl(fd, F_GETFL) & O_ACCMODE) == (flags & O_ACCMODE);
}

static int take_spare(const struct stat *wanted, int flags)
{
    int fd = -1;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < spare_count && fd < 0; i++) {
        if (serves(spares[i], wanted, flags)) {
            fd = spares[i];
            spares[i] = spares[--spare_count];
        }
    }
    pthread_mutex_unlock(&lock);
    return fd;
}

int descriptor_take(const char *path, int flags)
{
    struct stat file;
    int fd = stat(path, &file) == 0 ? take_spare(&file, flags) : -1;
    return fd >= 0 ? fd : open(path, flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

void descriptor_give_back(int fd)
{
    if (fd < 0)
        return;
    flock(fd, LOCK_UN);
    pthread_mutex_lock(&lock);
    spares = xgrow(spares, &spare_capacity, spare_count + 1, sizeof *spares);
    spares[spare_count++] = fd;
    pthread_mutex_unlock(&lock);
}

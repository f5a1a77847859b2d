/* Preloaded into sfmirror, this makes chosen allocations or writes to files fail. FAILING_CALLS names a file that holds
 * a Plan, which machine.py shares while the program runs. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    _Atomic int64_t calls; /* so far, of the kind that `error` goes with */
    int64_t first, last;   /* the calls that fail, counting from 1 */
    int64_t error;         /* ENOMEM for allocations; any other for writes */
    int64_t callers;       /* if not 0, only the first allocation from each chain of so many callers counts */
} Plan;

static Plan *plan;

__attribute__((constructor)) static void map_plan(void)
{
    const char *path = getenv("FAILING_CALLS");
    int file = path ? open(path, O_RDWR) : -1;
    void *mapped = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

    if (mapped == MAP_FAILED)
        abort();
    close(file);
    backtrace((void *[1]){0}, 1); /* the first call loads a library, and allocates */
    plan = mapped;
}

static int is_due(void)
{
    int64_t call = ++plan->calls;

    if (call < plan->first || call > plan->last)
        return 0;
    errno = (int)plan->error;
    return 1;
}

/* An address is known by its place in its page, which is the same in every run. */
static bool has_new_callers(void)
{
    enum { OWN_FRAMES = 3, MOST_FRAMES = 32, PAGE_BYTES = 4096, CHAIN_BITS = 22 };
    static atomic_bool seen[1 << CHAIN_BITS];
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    uint64_t chain = 0;

    for (int i = OWN_FRAMES; i < count && i < OWN_FRAMES + plan->callers; i++)
        chain = (chain + (uintptr_t)frames[i] % PAGE_BYTES) * UINT64_C(0x9e3779b97f4a7c15);
    return !atomic_exchange(&seen[chain >> (64 - CHAIN_BITS)], true);
}

static int allocation_fails(void)
{
    return plan && plan->error == ENOMEM && (plan->callers == 0 || has_new_callers()) && is_due();
}

static int disk_fails(void)
{
    return plan && plan->error != ENOMEM && is_due();
}

/* The log, sockets and pipes go on working. */
static int file_fails(int file)
{
    struct stat facts;

    return file > STDERR_FILENO && fstat(file, &facts) == 0 && (S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode)) &&
           disk_fails();
}

/* dlsym allocates, so these go by the C library's other names. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

void *malloc(size_t size)
{
    return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return size > 0 && allocation_fails() ? NULL : __libc_realloc(block, size);
}

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

ssize_t write(int file, const void *bytes, size_t size)
{
    return file_fails(file) ? -1 : NEXT(write)(file, bytes, size);
}

/* What a failed write leaves behind is half of it. */
ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    if (!file_fails(file))
        return NEXT(pwrite64)(file, bytes, size, offset);
    NEXT(pwrite64)(file, bytes, size / 2, offset);
    errno = (int)plan->error;
    return -1;
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset)
{
    return pwrite64(file, bytes, size, offset);
}

int fsync(int file)
{
    return file_fails(file) ? -1 : NEXT(fsync)(file);
}

int fdatasync(int file)
{
    return file_fails(file) ? -1 : NEXT(fdatasync)(file);
}

int ftruncate64(int file, off64_t size)
{
    return file_fails(file) ? -1 : NEXT(ftruncate64)(file, size);
}

int ftruncate(int file, off_t size)
{
    return ftruncate64(file, size);
}

int posix_fallocate(int file, off_t offset, off_t size)
{
    return file_fails(file) ? errno : NEXT(posix_fallocate)(file, offset, size);
}

int rename(const char *from, const char *to)
{
    return disk_fails() ? -1 : NEXT(rename)(from, to);
}

int link(const char *from, const char *to)
{
    return disk_fails() ? -1 : NEXT(link)(from, to);
}

/* Runs plugins whose files go away, or whose code moves.
 *
 *   host HOW SECONDS ROUNDS FIRST.so SECOND.so
 *
 * Each round runs `first` from the one and `other` from the other, each under a caller of its own.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define REAL __attribute__((noinline))
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)

static const char *how;

static int is(const char *word)
{
    return strstr(how, word) != NULL;
}

static void copy_file(const char *from, int to)
{
    int in = open(from, O_RDONLY);
    while (sendfile(to, in, NULL, 1 << 20) > 0)
        continue;
    close(in);
}

static void *load(const char *file, const char *impostor)
{
    char path[64];
    if (!is("unlinked") && !is("replaced") && !is("memfd"))
        return dlopen(file, RTLD_NOW);
    sprintf(path, "./unpacked-%d.so", getpid());
    unlink(path);
    int copy = is("memfd") ? memfd_create("plugin", 0) : open(path, O_CREAT | O_RDWR, 0700);
    if (is("memfd"))
        sprintf(path, "/proc/self/fd/%d", copy);
    copy_file(file, copy);
    void *library = dlopen(path, RTLD_NOW);
    if (!is("open"))
        close(copy);
    unlink(path);
    if (is("replaced")) {
        copy = open(path, O_CREAT | O_RDWR, 0700);
        copy_file(impostor, copy);
        close(copy);
    }
    return library;
}

static int move_text(struct dl_phdr_info *object, size_t size, void *function)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (uintptr_t)function - start >= segment->p_memsz)
            continue;
        char *text = (char *)(start & -4096);
        size = (start + segment->p_memsz + 4095 & -4096) - (uintptr_t)text;
        char *copy = mmap(NULL, size, RWX, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(copy, text, size);
        /* The code at the segment's start has run already. */
        if (is("altered"))
            copy[start % 4096] ^= 1;
        if (is("mremap"))
            return mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text) != MAP_FAILED;
        text = mmap(text, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                    0);
        memcpy(text, copy, size);
        return !mprotect(text, size, PROT_READ | PROT_EXEC);
    }
    return 0;
}

static inline __attribute__((always_inline)) void run(void *library, const char *name,
                                                      double seconds)
{
    void (*function)(double) = (void (*)(double))dlsym(library, name);
    if (is("moved") && !dl_iterate_phdr(move_text, function))
        exit(1);
    if (is("announce") && write(1, "\n", 1) != 1)
        exit(1);
    function(seconds);
    dlclose(library);
}

REAL void run_first(char **files, double seconds)
{
    run(load(files[0], files[1]), "first", seconds);
    __asm__ volatile("");
}

REAL void run_other(char **files, double seconds)
{
    run(load(files[1], files[0]), "other", seconds);
    __asm__ volatile("");
}

int main(int count, char **words)
{
    how = words[1];
    for (int i = 0; is("crowded") && i < 5000; i++)
        if (mmap(NULL, 4096, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
            MAP_FAILED)
            return 1;
    for (int rounds = atoi(words[3]); count == 6 && rounds--;) {
        run_first(words + 4, atof(words[2]));
        run_other(words + 4, atof(words[2]));
    }
    return count != 6;
}

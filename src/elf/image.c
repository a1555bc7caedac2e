#include "elf/image.h"

#include "base/clock.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Freshly built programs are the ones that get overwritten, and most of them are small. */
    LARGEST_COPY = 1 << 20,
    MAX_MAPPED = 1 << 14,
};

/* Reading a mapped file past its end raises SIGBUS, and anyone may shorten a file. */
static struct {
    _Atomic(uint8_t *) start;
    _Atomic size_t size;
} guarded[MAX_MAPPED];
static struct sigaction earlier_action;
static size_t page_size;

static void replace_lost_page(int number, siginfo_t *info, void *context)
{
    (void)context;
    for (size_t i = 0; i < MAX_MAPPED && info->si_code == BUS_ADRERR; i++) {
        uint8_t *start = guarded[i].start;
        size_t offset = (uintptr_t)info->si_addr - (uintptr_t)start;
        if (start && offset < guarded[i].size &&
            mmap(start + offset - offset % page_size, page_size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            return;
    }
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

static void install_guard(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, &earlier_action);
}

static bool map_guarded(int descriptor, struct file_image *image)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_guard);
    uint8_t *bytes =
        mmap(NULL, image->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return false;
    for (size_t i = 0; i < MAX_MAPPED; i++) {
        uint8_t *none = NULL;
        if (!guarded[i].start && atomic_compare_exchange_strong(&guarded[i].start, &none, bytes)) {
            guarded[i].size = image->size;
            image->bytes = bytes;
            image->mapped = true;
            return true;
        }
    }
    munmap(bytes, image->size);
    errno = EMFILE;
    return false;
}

static bool copy_whole(int descriptor, struct file_image *image)
{
    void *pin = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, descriptor, 0);
    image->pin = pin == MAP_FAILED ? NULL : pin;
    image->bytes = xmalloc(image->size + 1);
    ssize_t got = pread(descriptor, image->bytes, image->size, 0);
    if (got >= 0)
        errno = EIO;
    return got == (ssize_t)image->size;
}

static struct file_identity identity_of(const struct stat *status)
{
    return (struct file_identity){status->st_dev,
                                  status->st_ino,
                                  (uint64_t)status->st_size,
                                  timespec_ns(status->st_mtim),
                                  timespec_ns(status->st_ctim),
                                  status->st_uid};
}

bool file_identify(const char *path, struct file_identity *identity)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return false;
    *identity = identity_of(&status);
    return true;
}

static int open_regular_file(const char *path, struct file_identity *identity)
{
    struct stat status;
    if (stat(path, &status))
        return -1;
    if (S_ISREG(status.st_mode)) {
        int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (descriptor < 0)
            return -1;
        if (!fstat(descriptor, &status) && S_ISREG(status.st_mode)) {
            *identity = identity_of(&status);
            return descriptor;
        }
        close(descriptor);
    }
    errno = EINVAL;
    return -1;
}

bool elf_has_magic(const char *path)
{
    struct file_identity identity;
    char magic[SELFMAG];
    AUTO_CLOSE int descriptor = open_regular_file(path, &identity);
    return descriptor >= 0 && read(descriptor, magic, sizeof magic) == sizeof magic &&
           !memcmp(magic, ELFMAG, sizeof magic);
}

bool elf_file_has_section(const char *path, const char *name)
{
    struct file_identity identity;
    AUTO_CLOSE int descriptor = open_regular_file(path, &identity);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    size_t names = 0;
    bool found = false;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *at = NULL; !found && (at = elf_nextscn(elf, at));) {
        const char *text =
            gelf_getshdr(at, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        found = text && !strcmp(text, name);
    }
    elf_end(elf);
    return found;
}

struct error *image_open(const char *path, struct file_image *image)
{
    *image = (struct file_image){0};
    AUTO_CLOSE int descriptor = open_regular_file(path, &image->identity);
    if (descriptor < 0)
        return errno == EINVAL ? error_new("%s is not a regular file", path)
                               : error_errno("cannot open %s", path);
    image->size = image->identity.size;
    if (image->size > LARGEST_COPY ? map_guarded(descriptor, image) : copy_whole(descriptor, image))
        return NULL;
    struct error *error = error_errno("cannot read %s", path);
    image_close(image);
    return error;
}

void image_close(struct file_image *image)
{
    if (image->mapped) {
        size_t i = 0;
        while (guarded[i].start != image->bytes)
            i++;
        guarded[i].size = 0;
        guarded[i].start = NULL;
        munmap(image->bytes, image->size);
    } else {
        free(image->bytes);
    }
    if (image->pin)
        munmap(image->pin, 1);
    *image = (struct file_image){0};
}

bool image_overwritten(const struct file_image *image, const char *path)
{
    struct file_identity now;
    if (!image->mapped || !file_identify(path, &now))
        return false;
    const struct file_identity *then = &image->identity;
    return now.device == then->device && now.inode == then->inode &&
           (now.size != then->size || now.modified_ns != then->modified_ns);
}

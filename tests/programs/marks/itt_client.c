/* Finds its collector as the ITT stub that is linked into a program does, and makes its calls. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct id {
    unsigned long long words[3];
};

static void *(*domain_create)(const char *), *(*string_create)(const char *);
static void (*frame_begin)(void *, struct id *), (*frame_end)(void *, struct id *);
static void (*task_begin)(void *, struct id, struct id, void *), (*task_end)(void *);
static void (*set_name)(const char *), (*unknown)(void) = abort;
static void (*pause_collection)(void), (*resume_collection)(void);

static struct entry {
    const char *name;
    void *pointer, *initial, *none;
    int group;
} entries[] = {
    {"__itt_domain_create", &domain_create},
    {"__itt_string_handle_create", &string_create},
    {"__itt_frame_begin_v3", &frame_begin},
    {"__itt_frame_end_v3", &frame_end},
    {"__itt_task_begin", &task_begin},
    {"__itt_task_end", &task_end},
    {"__itt_thread_set_name", &set_name},
    {"__itt_pause", &pause_collection},
    {"__itt_resume", &resume_collection},
    {"__itt_of_a_later_release", &unknown},
    {NULL},
};

static struct {
    unsigned char magic[8];
    long numbers[6];
    pthread_mutex_t mutex;
    void *pointers[3];
    struct entry *entries;
} global = {.entries = entries};

static void mark_rounds(void *domain, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        frame_begin(domain, NULL);
        task_begin(domain, (struct id){0}, (struct id){0}, string_create("decode"));
        usleep(1000);
        task_end(domain);
    }
    frame_end(domain, NULL);
}

int main(void)
{
    void *library = dlopen(getenv("INTEL_LIBITTNOTIFY64"), RTLD_LAZY);
    void (*initialise)(void *, int) = (void (*)(void *, int))dlsym(library, "__itt_api_init");
    initialise(&global, -1);
    initialise(&global, -1);
    void *domain = domain_create("video");
    if (unknown || !*(int *)domain || domain != domain_create("video"))
        return 1;
    set_name("the decoding thread");
    mark_rounds(domain, 5);
    pause_collection();
    mark_rounds(domain, 100);
    resume_collection();
    mark_rounds(domain, 3);
    return 0;
}

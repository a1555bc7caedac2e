#include "cli/sweep/build.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "cli/benchmark.h"
#include "store/file/output_file.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define GCC_REMARKS " -g -fopt-info-optimized-missed"
#define CLANG_REMARKS " -g -Rpass=. -Rpass-missed=loop -Rpass-analysis=loop-vectorize"

enum {
    SHOWN_OF_LOG = 2000,
    LARGEST_LOG = 1 << 30,
};

static struct error *with_log(struct error *error, const char *log)
{
    AUTO_ERROR struct error *failure = error;
    AUTO(buffer_free) struct buffer text = {0};
    TRY(file_read(log, LARGEST_LOG, &text));
    while (text.size && text.data[text.size - 1] == '\n')
        text.size--;
    const char *tail =
        buffer_text(&text) + (text.size > SHOWN_OF_LOG ? text.size - SHOWN_OF_LOG : 0);
    return error_new("the build %s%s%s", failure->message, *tail ? ":\n" : "", tail);
}

/* Files are stamped by a coarse clock. Once that has ticked, older files have older stamps. */
static uint64_t next_file_time(void)
{
    uint64_t now = clock_read(CLOCK_REALTIME), coarse;
    while ((coarse = clock_read(CLOCK_REALTIME_COARSE)) <= now && now - coarse < SECOND)
        usleep(1000);
    return coarse;
}

/* A command such as make does not say which compiler it runs, so each one's flags are tried. */
static struct error *compile(const struct sweep_plan *plan, size_t variant, const char *command,
                             bool wants_remarks)
{
    const char *flags = plan->variants.items[variant].flags;
    AUTO_FREE char *plain = sweep_plan_expand(plan, variant, command, "");
    AUTO_FREE char *log = xformat("%s/" BUILD_LOG, plan->variants.items[variant].folder);
    bool is_clang = strstr(plain, "clang");
    const char *attempts[] = {is_clang ? CLANG_REMARKS : GCC_REMARKS,
                              is_clang ? GCC_REMARKS : CLANG_REMARKS};
    for (size_t i = 0; wants_remarks && flags && (!*flags || *flags == '-') && i < LENGTH(attempts);
         i++) {
        AUTO_FREE char *line = sweep_plan_expand(plan, variant, command, attempts[i]);
        AUTO_ERROR struct error *refusal = shell_line_run(line, log);
        if (!refusal)
            return NULL;
    }
    struct error *error = shell_line_run(plain, log);
    return error ? with_log(error, log) : NULL;
}

struct error *build_run(struct build *build, const struct sweep_plan *plan, size_t variant,
                        const char *command, bool wants_remarks)
{
    build->started_ns = next_file_time();
    TRY(compile(plan, variant, command, wants_remarks));
    build->ended_ns = next_file_time();
    return NULL;
}

struct error *file_copy(const char *from, const char *to)
{
    struct stat status;
    AUTO_CLOSE int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0 || fstat(source, &status))
        return error_errno("cannot read %s", from);
    AUTO(output_file_close) struct output_file copy = {.descriptor = -1};
    TRY(output_file_create(&copy, to));
    ssize_t sent;
    while ((sent = sendfile(copy.descriptor, source, NULL, 1 << 30)) > 0)
        continue;
    if (sent < 0 || fchmod(copy.descriptor, status.st_mode & 0777) ||
        futimens(copy.descriptor, (struct timespec[]){status.st_atim, status.st_mtim}))
        return error_errno("cannot write %s", to);
    return output_file_publish(&copy, false);
}

static struct error *keep_if_built(struct build *build, const char *folder, const char *name)
{
    struct stat status;
    AUTO_FREE char *path = realpath(name, NULL);
    if (!path || stat(path, &status) || !S_ISREG(status.st_mode) ||
        timespec_ns(status.st_ctim) < build->started_ns ||
        timespec_ns(status.st_ctim) >= build->ended_ns)
        return NULL;
    vector_for_each (product, &build->products)
        if (!strcmp(product->path, path))
            return NULL;
    char *copy = xformat("%s/built-%zu-%s", folder, build->products.count + 1, path_base(path));
    vector_push(&build->products, (struct product){TAKE(path), copy});
    return file_copy(vector_last(&build->products)->path, copy);
}

struct error *build_keep(struct build *build, const char *folder, char *const *command,
                         const struct store *run)
{
    for (char *const *word = command; *word; word++)
        TRY(keep_if_built(build, folder, *word));
    table_for_each (module, module, run)
        if (module->kind == MODULE_FILE)
            TRY(keep_if_built(build, folder, text_at(run, module->path)));
    return NULL;
}

struct error *build_restore(const struct build *build)
{
    vector_for_each (product, &build->products)
        TRY(file_copy(product->copy, product->path));
    return NULL;
}

void build_free(struct build *build)
{
    vector_for_each (product, &build->products) {
        free(product->path);
        free(product->copy);
    }
    vector_free(&build->products);
}

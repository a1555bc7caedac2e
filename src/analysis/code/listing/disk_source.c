#include "analysis/code/listing/disk_source.h"

#include "process/source_files.h"

static bool lies_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_inside(const char *real_path, const char *folder)
{
    AUTO_FREE char *real_folder = realpath(folder, NULL);
    return real_folder && lies_under(real_path, real_folder);
}

/* A map without '=' only allows its folder. */
static const char *new_folder(const char *map)
{
    const char *sign = strchr(map, '=');
    return !sign ? map : sign[1] ? sign + 1 : ".";
}

static char *mapped_path(const char *path, const struct source_search *search)
{
    for (size_t i = 0; i < search->map_count; i++) {
        const char *map = search->maps[i];
        AUTO_FREE char *old = xstrndup(map, strcspn(map, "="));
        if (strchr(map, '=') && lies_under(path, old))
            return xformat("%s%s%s", new_folder(map), path[strlen(old)] ? "/" : "",
                           path + strlen(old));
    }
    return xstrdup(path);
}

/* A recording may come from anyone, so its paths alone never decide what is read. */
static bool may_read(const char *real_path, const struct source_search *search)
{
    for (size_t i = 0; i < search->map_count; i++)
        if (is_inside(real_path, new_folder(search->maps[i])))
            return true;
    return is_inside(real_path, ".");
}

void disk_source_read(struct disk_source *source, const char *recorded_path,
                      const struct module *module, const struct source_file *recorded,
                      const struct source_search *search)
{
    if (search->recorded_only) {
        source->doubt = xformat("The recording lacks some lines of %s.", recorded_path);
        return;
    }
    AUTO_FREE char *path = mapped_path(recorded_path, search);
    AUTO_FREE char *real_path = realpath(path, NULL);
    if (!real_path || !may_read(real_path, search)) {
        source->doubt = xformat(
            real_path ? "%s lies outside the current folder. To let dwell read it, name its folder "
                        "with --source-map FOLDER."
                      : "%s was not found. Say where it is now with --source-map OLD=NEW.",
            path);
        return;
    }
    AUTO(source_contents_free) struct source_contents contents = {0};
    AUTO_ERROR struct error *error = source_contents_read(real_path, &contents);
    if (error) {
        source->doubt = xformat("%s.", error->message);
        return;
    }
    source->lines = contents.lines;
    contents.lines = (struct strings){0};
    if (recorded && recorded->checksum != contents.checksum)
        source->doubt =
            xformat("%s has changed since the recording, so its lines may not match.", path);
    else if (recorded ? recorded->newer_than_module
                      : module->modified_ns && contents.modified_ns > module->modified_ns)
        source->doubt = xformat(
            "%s is newer than the program. If it has changed, its lines may not match.", path);
}

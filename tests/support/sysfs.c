#include "support/sysfs.h"

#include "support/unit.h"

#include <string.h>
#include <sys/stat.h>

#define INTEL_FORMAT(pmu)                                                                          \
    pmu "/format/event config:0-7\n" pmu "/format/umask config:8-15\n" pmu                         \
        "/format/inv config:23\n" pmu "/format/cmask config:24-31\n" pmu                           \
        "/format/ldlat config1:0-15\n"

/* Each line is a file's path and its text. */
static const char *const layouts[] = {
    [PROCESSOR_WITHOUT_PMU] = "software/type 1\n",
    [PROCESSOR_SKYLAKE] = INTEL_FORMAT("cpu") /**/
    "cpu/type 4\n"
    "cpu/events/mem-loads event=0xcd,umask=0x1,ldlat=3\n"
    "cpu/events/mem-stores event=0xd0,umask=0x82\n"
    "cpu/events/topdown-total-slots event=0x3c,umask=0x0\n"
    "cpu/events/topdown-total-slots.scale 4\n"
    "cpu/events/topdown-slots-issued event=0xe,umask=0x1\n"
    "cpu/events/topdown-slots-retired event=0xc2,umask=0x2\n"
    "cpu/events/topdown-fetch-bubbles event=0x9c,umask=0x1\n"
    "cpu/events/topdown-recovery-bubbles event=0xd,umask=0x3,cmask=1\n"
    "cpu/events/topdown-recovery-bubbles.scale 4\n"
    "power/type 12\n"
    "power/cpumask 0\n"
    "power/format/event config:0-7\n"
    "power/events/energy-pkg event=0x02\n"
    "power/events/energy-pkg.unit Joules\n",
    [PROCESSOR_ALDER_LAKE] = INTEL_FORMAT("cpu_core") INTEL_FORMAT("cpu_atom") /**/
    "cpu_core/type 4\n"
    "cpu_core/cpus 0-7\n"
    "cpu_core/events/slots event=0x00,umask=0x4\n"
    "cpu_core/events/topdown-retiring event=0x00,umask=0x80\n"
    "cpu_core/events/topdown-bad-spec event=0x00,umask=0x81\n"
    "cpu_core/events/topdown-fe-bound event=0x00,umask=0x82\n"
    "cpu_core/events/topdown-be-bound event=0x00,umask=0x83\n"
    "cpu_core/events/mem-loads event=0xcd,umask=0x1,ldlat=3\n"
    "cpu_core/events/mem-loads-aux event=0x03,umask=0x82\n"
    "cpu_atom/type 10\n"
    "cpu_atom/cpus 8-15\n"
    "cpu_atom/events/mem-loads event=0xd0,umask=0x5,ldlat=3\n",
    [PROCESSOR_ZEN] = "cpu/type 4\n"
                      "cpu/format/event config:0-7,32-35\n"
                      "cpu/format/umask config:8-15\n"
                      "ibs_op/type 11\n"
                      "ibs_op/cpumask 0-15\n"
                      "ibs_op/format/cnt_ctl config:19\n",
};

static void write_file(char *path, const char *text)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    AUTO_FCLOSE FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
}

struct pmus sysfs_fixture(enum processor processor)
{
    AUTO_FREE char *name = xformat("sys-%d", processor);
    AUTO_FREE char *root = scratch_path(name);
    AUTO_FREE char *layout = xstrdup(layouts[processor]);
    for (char *rest = layout, *line; *(line = strsep(&rest, "\n"));) {
        AUTO_FREE char *path = xformat("%s/bus/event_source/devices/%s", root, strsep(&line, " "));
        write_file(path, line);
    }
    return pmus_read(root);
}

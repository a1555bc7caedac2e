#include "cli/stat/verdict.h"

#include "base/clock.h"

#include <math.h>

/* Rough costs on current processors. They only decide whether a cause can account for the time. */
enum {
    FAULT_NS = 1000,
    CALL_NS = 300,
    SMALL_TRANSFER_BYTES = 512,
    MEMORY_LOAD_CYCLES = 200,
    MISPREDICTION_CYCLES = 15,
};

#define EXPLAIN "then `dwell explain`"

/* Comparisons with what was not measured are false, so such a finding is passed over. */
struct stat_finding {
    char *meaning;
    const char *options, *then;
};

static struct stat_finding find_waiting(const struct figures *figures)
{
    double busy = figures_value(figures, "cpu-per-wall");
    if (!(busy < 0.6))
        return (struct stat_finding){0};
    double preempted =
        figures_value(figures, "preemptions") / figures_value(figures, "context-switches");
    return (struct stat_finding){
        xformat("The program was on a core for only %.0f%% of the time%s", 100 * busy,
                preempted > 0.8 && busy > 0.02 ? ", and mostly left it because other work took it"
                                               : ", so it mostly waits"),
        "", "then `dwell report --view waits`"};
}

static struct stat_finding find_kernel(const struct figures *figures)
{
    double system = figures_value(figures, "sys");
    double share = 100 * system / (system + figures_value(figures, "user"));
    if (!(share > 35))
        return (struct stat_finding){0};
    double faults = figures_value(figures, "page-faults");
    double calls = figures_value(figures, "read-calls") + figures_value(figures, "write-calls");
    double bytes = figures_value(figures, "read-bytes") + figures_value(figures, "write-bytes");
    if (calls * CALL_NS > system / 4 && bytes / calls < SMALL_TRANSFER_BYTES)
        return (struct stat_finding){
            xformat("The kernel took %.0f%% of the CPU time, with %.0f reads "
                    "and writes that average %.1f bytes",
                    share, calls, bytes / calls),
            "", EXPLAIN};
    if (faults * FAULT_NS > system / 4)
        return (struct stat_finding){
            xformat("The kernel took %.0f%% of the CPU time, with %.0f page faults", share, faults),
            "-e page-faults ", "then `dwell report --metric page-faults`"};
    return (struct stat_finding){xformat("The kernel took %.0f%% of the CPU time", share), "",
                                 EXPLAIN};
}

static struct stat_finding find_stalls(const struct figures *figures)
{
    double ipc = figures_value(figures, "ipc"), cycles = figures_value(figures, "cycles");
    double misses = figures_value(figures, "LLC-load-misses");
    double wrong = figures_value(figures, "branch-misses");
    double per_thousand = 1000 / figures_value(figures, "instructions");
    double starved = figures_value(figures, "front-end-bound");
    if (ipc < 1 && misses * MEMORY_LOAD_CYCLES > cycles / 2)
        return (struct stat_finding){
            xformat("With an IPC of %.2f and %.1f last-level cache misses for "
                    "each 1,000 instructions, the processor probably waits "
                    "for memory",
                    ipc, misses * per_thousand),
            "", EXPLAIN};
    if (wrong * MISPREDICTION_CYCLES > cycles / 5)
        return (struct stat_finding){xformat("With %.1f mispredicted branches for each 1,000 "
                                             "instructions, much of the time goes to wrong guesses",
                                             wrong * per_thousand),
                                     "", EXPLAIN};
    if (starved > 35)
        return (struct stat_finding){
            xformat("The processor lacked instructions for %.0f%% of its "
                    "slots, as it does when the hot code is large or scattered",
                    starved),
            "", "then `dwell report`"};
    if (ipc < 1)
        return (struct stat_finding){
            xformat("An IPC of %.2f is low, but that alone does not prove a "
                    "memory problem, since divisions and chains of dependent "
                    "instructions look the same",
                    ipc),
            "", EXPLAIN};
    return (struct stat_finding){0};
}

static struct stat_finding find_computing(const struct figures *figures)
{
    double ipc = figures_value(figures, "ipc"), busy = figures_value(figures, "cpu-per-wall");
    if (isnan(ipc))
        return (struct stat_finding){xformat("The program kept %.1f cores busy, and these figures "
                                             "cannot tell computing from waiting for memory",
                                             busy),
                                     "", EXPLAIN};
    return (struct stat_finding){
        xformat("The program computes, on %.1f cores at an IPC of %.2f, so "
                "the gain lies in doing less work",
                busy, ipc),
        "", "then `dwell report`"};
}

char *stat_verdict(const struct figures *figures, const char *target)
{
    if (figures_value(figures, "wall") < 10 * MILLISECOND)
        return xformat("The run is so short that these figures mostly show its start-up; for a "
                       "profile, run `dwell record --repeat 100 %s`.",
                       target);
    static struct stat_finding (*const finders[])(const struct figures *) = {
        find_waiting, find_kernel, find_stalls, find_computing};
    struct stat_finding finding = {0};
    for (size_t i = 0; i < LENGTH(finders) && !finding.meaning; i++)
        finding = finders[i](figures);
    AUTO_FREE char *meaning = finding.meaning;
    return xformat("%s; next, run `dwell record %s%s`, %s.", meaning, finding.options, target,
                   finding.then);
}

#include "analysis/causes/machine/long_tail.h"

#include "analysis/causes/words/draft.h"
#include "analysis/causes/words/shares.h"
#include "base/buffer.h"
#include "query/own_code.h"

#include <math.h>

enum {
    FEWEST_POOLED = 5,
    /* A shorter trace has met too few of the loads and branches that hold such code up. */
    TELLING_LENGTH = 100,
    CHIEF_MEMBERS = 5,
    /* The hot code of so many functions is far more than an instruction cache holds. */
    SPRAWLING = 300,
    /* A function with samples in so many places, such as an interpreter, is flat in itself. */
    MANY_PLACES = 60,
};

/* Of the elapsed time. A hotspot with more than LARGEST_MEMBER need not be like the rest. */
#define WORTH_POOLING 0.1
#define LARGEST_MEMBER 0.2

static bool may_belong(const struct attribution *attribution, const struct hotspot *hotspot)
{
    /* Nor need code that is never emulated, such as generated code. */
    module_id module = function_at(attribution->store, hotspot->function)->module;
    size_t usable = 0;
    vector_for_each (probe, &hotspot->probes)
        usable += probe_weight(*probe) > 0;
    return module && module_at(attribution->store, module)->kind == MODULE_FILE &&
           usable < FEWEST_PROBES &&
           (hotspot->cpu_effect_ns <= LARGEST_MEMBER * attribution->effect_ns ||
            hotspot->locations.count >= MANY_PLACES);
}

/* Probes of code that was seldom emulated count too, since such code has no others. They may
 * overstate mispredictions, but the processor's own predictor is also colder there. */
void long_tail_find(struct long_tail *tail, const struct attribution *attribution)
{
    *tail = (struct long_tail){0};
    double weights = 0, squares = 0, effect_ns = 0;
    size_t count = 0;
    vector_for_each (hotspot, &attribution->hotspots) {
        if (!may_belong(attribution, hotspot))
            continue;
        effect_ns += hotspot->cpu_effect_ns;
        vector_for_each (probe, &hotspot->probes) {
            struct cause_cycles cycles = probe_split(*probe, &recorded_parameters);
            double weight = cycles.all > 0 ? LESSER((*probe)->instructions, TELLING_LENGTH) : 0;
            for (enum cause cause = 0; weight > 0 && cause < CAUSE_COUNT; cause++)
                tail->user[cause] += weight * cycles.of[cause] / cycles.all;
            weights += weight;
            squares += weight * weight;
            count += weight > 0;
        }
    }
    if (count < FEWEST_POOLED || effect_ns < WORTH_POOLING * attribution->effect_ns)
        return;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        tail->user[cause] /= weights;
    tail->probes = count;
    tail->margin = 1.645 * 0.5 * sqrt(squares) / weights;
}

void long_tail_free(struct long_tail *tail)
{
    vector_free(&tail->members);
}

const double *long_tail_typical(const struct long_tail *tail, const struct attribution *attribution,
                                const struct hotspot *hotspot)
{
    return tail->probes && may_belong(attribution, hotspot) ? tail->user : NULL;
}

void long_tail_add(struct long_tail *tail, const struct hotspot *hotspot,
                   const struct assessment *assessment, double share)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        tail->shares[cause] += share * assessment->shares[cause];
    vector_push(&tail->members, hotspot);
}

static int greatest_effect_first(const void *left, const void *right)
{
    const struct hotspot *a = *(const struct hotspot *const *)left,
                         *b = *(const struct hotspot *const *)right;
    return COMPARE(hotspot_effect(b), hotspot_effect(a)) ?: COMPARE(a->function, b->function);
}

static void list_members(const struct long_tail *tail, struct finding_draft *draft)
{
    const struct store *store = draft->store;
    AUTO(buffer_free) struct buffer list = {0};
    for (size_t i = 0; i < LESSER(tail->members.count, CHIEF_MEMBERS); i++) {
        const struct hotspot *hotspot = tail->members.items[i];
        const struct site *site = site_at(store, hotspot_site(store, hotspot));
        double share = hotspot_effect(hotspot) / draft->attribution->effect_ns;
        AUTO_FREE char *name = function_in_sentence(store, hotspot->function, hotspot->stack);
        buffer_printf(&list, "%s%s (%.1f%%)", i ? ", " : "", name, 100 * share);
        vector_push(&draft->finding->lines,
                    (struct finding_line){function_name(store, hotspot->function),
                                          text_at(store, site->file), site->line, share});
    }
    add_evidence(draft, BASIS_MEASURED, "The largest are %s", buffer_text(&list));
}

bool long_tail_describe(struct long_tail *tail, struct attribution *attribution,
                        struct finding *finding)
{
    *finding = (struct finding){.name = MANY_FUNCTIONS, .file = "", .cause = CAUSE_MIXED};
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        finding->share += tail->shares[cause];
    if (tail->members.count < 2)
        return false;
    vector_sort(&tail->members, greatest_effect_first);
    vector_for_each (member, &tail->members)
        finding->time_ns += (uint64_t)((*member)->cpu_ns + (*member)->wait_ns);
    double shares[CAUSE_COUNT];
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        shares[cause] = tail->shares[cause] / finding->share;
    AUTO_FREE char *list = list_shares(shares);
    finding->subject = xstrdup("The program");
    finding->verdict =
        xformat("runs %s, each too briefly to be explained alone",
                number_of((double)tail->members.count, "function", "functions").text);
    struct finding_draft draft = {attribution, attribution->store, .finding = finding};
    add_evidence(
        &draft, BASIS_ESTIMATED,
        "By %zu emulations among them, their time divides into %s, give or take %.0f points",
        tail->probes, list, 100 * tail->margin);
    if (tail->members.count >= SPRAWLING)
        add_evidence(
            &draft, BASIS_ESTIMATED,
            "So much code also waits for its own instructions, which counts as computing here");
    list_members(tail, &draft);
    return true;
}

#include "analysis/causes/words/draft.h"

#include "analysis/causes/threads/elapsed_saving.h"
#include "base/buffer.h"
#include "base/system/file.h"

void add_evidence(struct finding_draft *draft, enum basis basis, const char *format, ...)
{
    struct buffer sentence = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&sentence, format, arguments);
    va_end(arguments);
    buffer_printf(&sentence, " (%s).", basis_name(basis));
    vector_push(&draft->finding->evidence, buffer_take_text(&sentence));
}

void conclude(struct finding_draft *draft, site_id site, char *verdict, char *advice)
{
    struct finding *finding = draft->finding;
    const struct site *place = site_at(draft->store, site);
    if (!finding->advice && place->line) {
        finding->file = text_at(draft->store, place->file);
        finding->line = place->line;
    }
    finding->verdict = finding->verdict ? finding->verdict : TAKE(verdict);
    finding->advice = finding->advice ? finding->advice : TAKE(advice);
    free(verdict);
    free(advice);
}

void prescribe(struct finding_draft *draft, struct prescription prescription)
{
    struct finding *finding = draft->finding;
    struct saving saves = prescription.saves.high > 0
                              ? prescription.saves
                              : hotspot_elapsed_saving(draft->attribution, draft->hotspot,
                                                       prescription.of_cpu, prescription.of_wait);
    if (finding->cure && finding->saves.likely >= saves.likely) {
        free(prescription.verdict);
        free(prescription.advice);
        return;
    }
    free(TAKE(finding->verdict));
    free(TAKE(finding->advice));
    finding->cure = prescription.cure;
    finding->saves = saves;
    conclude(draft,
             prescription.site ? prescription.site : hotspot_site(draft->store, draft->hotspot),
             prescription.verdict, prescription.advice);
}

site_id blamed_site(const struct finding_draft *draft, enum cause cause)
{
    AUTO(map_free) struct map sites = {0};
    vector_for_each (item, &draft->hotspot->probes) {
        const struct probe *probe = *item;
        location_id location = cause == CAUSE_BRANCHES ? probe->branch : probe->access;
        uint32_t cycles = cause == CAUSE_BRANCHES ? probe->branch_cycles
                          : cause == CAUSE_MEMORY ? probe->memory_cycles
                                                  : probe->sharing_cycles;
        site_id site = location_program_site(draft->store, location);
        if (site_at(draft->store, site)->line && probe_weight(probe) > 0 &&
            site_is_programs(draft->store, site_at(draft->store, site)))
            map_insert(&sites, site)->value += 1 + (uint64_t)(100.0 * cycles / probe_cycles(probe));
    }
    return (site_id)heaviest_key(&sites);
}

struct number_text at_site(const struct store *store, site_id id)
{
    const struct site *site = site_at(store, id);
    struct number_text place = {""};
    if (site->line &&
        snprintf(place.text, sizeof place.text, " at %s:%u", path_base(text_at(store, site->file)),
                 site->line) >= (int)sizeof place.text)
        snprintf(place.text, sizeof place.text, " at line %u", site->line);
    return place;
}

double probe_mean(const struct hotspot *hotspot, size_t offset_of_uint32)
{
    double sum = 0, weights = 0;
    vector_for_each (probe, &hotspot->probes) {
        sum += probe_weight(*probe) * *(const uint32_t *)((const char *)*probe + offset_of_uint32);
        weights += probe_weight(*probe);
    }
    return weights > 0 ? sum / weights : 0;
}

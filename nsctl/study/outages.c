/* When the nodes are down, and how much of that the head has on record. */
#include "analyzer/survival.h"
#include "nsctl/history_options.h"
#include "nsctl/study/state.h"

#include <math.h>

#define PAST_SPELLS 10 /* of drawn outages, that the head has on record */
#define ANY_TIME 1.8e9

static bool fit_law(const NsHistory *log, NsSpellKind kind, NsSimLaw *law, GError **error)
{
    g_auto(NsLengths) lengths = ns_lengths_new();
    for (guint i = 0; i < log->timelines->len; i++)
        ns_lengths_add(&lengths, g_ptr_array_index(log->timelines, i), log->until, kind);
    g_autoptr(GArray) curve = ns_kaplan_meier(&lengths);
    NsWeibull fit = ns_weibull_fit(curve);
    *law = (NsSimLaw){ fit.shape.value, fit.scale.value };
    return study_refuse_if(!isfinite(law->shape * law->scale),
                           "--fit: the log has too few failures and repairs", error);
}

bool study_read_outages(NsStudy *study, GError **error)
{
    double mtbf = 0;
    if (!study_read_duration("--mtbf", study_given.mtbf, &mtbf, error))
        return false;
    study->up = (NsSimLaw){ 1, mtbf };
    study->down = (NsSimLaw){ 1, mtbf / 10 };
    if (!study_read_duration("--mttr", study_given.mttr, &study->down.scale, error) ||
        !study_refuse_if(study_given.mtbf && !(mtbf > 0 && study->down.scale > 0),
                         "--mtbf and --mttr must be above 0", error) ||
        !study_read_duration("--start", study_given.start, &study->start, error) ||
        !study_read_duration("--silence", study_given.silence, &study->scenario.silence, error))
        return false;
    if (!study_given.outages)
        return true;
    study->log = ns_history_read(study_given.outages, error);
    if (!study->log)
        return false;
    for (guint i = 0; i < study->log->notes->len; i++)
        ns_say("%s", (const char *)g_ptr_array_index(study->log->notes, i));
    for (guint i = 0; i < study->log->timelines->len; i++) {
        const NsTimeline *timeline = g_ptr_array_index(study->log->timelines, i);
        study->first = fmin(study->first, g_array_index(timeline->events, NsEvent, 0).time);
    }
    return !study_given.fit || (fit_law(study->log, NS_SPELL_UP, &study->up, error) &&
                                fit_law(study->log, NS_SPELL_FAILED, &study->down, error));
}

/* A node that the log does not name gets the timeline of one that is drawn from it. */
static const NsTimeline *draw_timeline(const NsHistory *log, const char *name, NsChance *chance)
{
    bool is_named = study_given.platform || study_given.topology || study_given.times;
    const NsTimeline *named = is_named ? g_hash_table_lookup(log->by_name, name) : NULL;
    return named
               ? named
               : g_ptr_array_index(log->timelines, (guint)(ns_chance_uniform(chance) * log->timelines->len));
}

void study_draw_outages(const NsStudy *study, NsSimNode *node, NsChance *chance)
{
    node->up = (NsSimLaw){ study->up.shape,
                           study->up.scale * (study_given.mtbf ? study_draw_between(chance, 0.25, 4) : 1) };
    node->down = study->down;
    node->timeline = study->log && !study_given.fit ? draw_timeline(study->log, node->name, chance) : NULL;
}

void study_draw_start(NsStudy *study, uint64_t seed)
{
    NsSimScenario *scenario = &study->scenario;
    scenario->start = ANY_TIME;
    scenario->past = PAST_SPELLS * (study->up.scale > 0 ? study->up.scale + study->down.scale : 24 * 3600);
    if (study->log && !study_given.fit) {
        NsChance chance = ns_chance_new(seed, NS_CHANCE_START, 0);
        double drawn = (study->log->until - study->first) * (2 + ns_chance_uniform(&chance)) / 4;
        scenario->past = isnan(study->start) ? drawn : study->start;
        scenario->start = study->first + scenario->past;
    }
    scenario->past *= !study_given.cold;
    if (study_given.ideal && !study->log && !study_given.mtbf) { /* the head knows that no node fails */
        scenario->blind = NS_BLIND_RELIABILITY;
        scenario->past = 0;
        scenario->start = 1; /* near which times are exact */
    }
}

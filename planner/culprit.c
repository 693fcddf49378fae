#include "planner/culprit.h"

#include <math.h>

#define LEAST_LOSSES 6
#define SUSPECTED 4 /* weights of evidence, of which a loss has at most the next */
#define HEAVIEST 2
#define FOUND 10
#define ALIKE 3   /* times: two ages that count as the same point */
#define BRIEF 0.2 /* seconds: shorter ages cannot be told apart */

typedef struct {
    uint64_t first; /* unit: the key */
    uint32_t count;
    NsNodeId node; /* of the latest */
    double age, evidence;
} Losses;

static Losses *find(const Step *step, uint64_t first)
{
    return step->losses ? g_hash_table_lookup(step->losses, &first) : NULL;
}

static Losses *get(Step *step, uint64_t first)
{
    if (!step->losses)
        step->losses = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    if (!find(step, first))
        g_hash_table_add(step->losses, g_memdup2(&(Losses){ first }, sizeof(Losses)));
    return find(step, first);
}

bool culprit_is_suspect(const Step *step, uint64_t first)
{
    const Losses *losses = find(step, first);
    return losses && losses->count >= LEAST_LOSSES / 2 && losses->evidence >= SUSPECTED;
}

static bool is_accused(const Step *step, uint64_t first)
{
    const Losses *losses = find(step, first);
    return losses && losses->count >= LEAST_LOSSES && losses->evidence >= FOUND;
}

Verdict culprit_note_loss(const Attempt *attempt)
{
    if (!attempt->victims)
        return CULPRIT_UNLIKELY;
    const NsUptime *uptime = &attempt->node->uptime;
    Losses *losses = get(attempt->step, attempt->facts.span.first);
    double age = fmax(attempt->stranded - attempt->started, BRIEF);
    double mtbf = ns_uptime_total(uptime, attempt->stranded) / (double)MAX(uptime->failures, 1);
    bool alike = age < ALIKE * losses->age && losses->age < ALIKE * age;
    double weight = fmax(fmin(log(mtbf / age), HEAVIEST), alike ? 1 : -1);
    losses->evidence = fmax(losses->evidence + weight / (losses->node == attempt->node->id ? 2 : 1), 0);
    losses->node = attempt->node->id;
    losses->age = age;
    losses->count++;
    if (attempt->victims == 1 && is_accused(attempt->step, losses->first))
        return CULPRIT_FOUND;
    return culprit_is_suspect(attempt->step, losses->first) ? CULPRIT_SUSPECTED : CULPRIT_UNLIKELY;
}

void culprit_split(Step *step, uint64_t first, uint64_t middle)
{
    Losses losses = *get(step, first);
    losses.first = middle;
    *get(step, middle) = losses;
}

void culprit_clear(Step *step, uint64_t first)
{
    if (step->losses)
        g_hash_table_remove(step->losses, &first);
}

bool culprit_avoids(const Step *step, const Node *node, uint64_t first)
{
    if (!culprit_is_suspect(step, first))
        return false;
    if (is_accused(step, first))
        return node->attempts.length > 0;
    for (const GList *each = node->attempts.head; each; each = each->next) {
        const Attempt *attempt = each->data;
        if (culprit_is_suspect(attempt->step, attempt->facts.span.first))
            return true;
    }
    return false;
}

bool culprit_has_node(const Node *node)
{
    const Attempt *attempt = node->attempts.head ? node->attempts.head->data : NULL;
    return attempt && is_accused(attempt->step, attempt->facts.span.first);
}

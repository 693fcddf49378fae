#include "planner/culprit.h"

#include <math.h>

#define LEAST_LOSSES 6
#define OUTDONE 4     /* times the losses that another subtask of the step has outlived */
#define SUSPECTED 2.0 /* weights of evidence */
#define FOUND 10.0
#define FOUND_A_LOSS 0.125 /* among very many losses, some run of them is alike by chance */
#define TELLING 2.0
#define WEAK 0.5
#define UNLIKELY 0.05 /* failures to expect while it ran */
#define SETTLED 10    /* times its age, for which the node had been up */
#define SAME 1.5      /* times: two ages that count as the same point */
#define ALIKE 3.0
#define BRIEF 0.2 /* seconds: shorter ages cannot be told apart */

typedef struct {
    uint64_t first;        /* unit: the key */
    uint32_t count, alone; /* the second: with nothing else on the node */
    uint64_t falls;        /* the pool's, at the latest */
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
    return losses && losses->count >= MAX(LEAST_LOSSES, OUTDONE * step->outlived) &&
           losses->evidence >= fmax(FOUND, FOUND_A_LOSS * losses->count);
}

/* Real nodes fail in bursts and together, so a loss tells only if the node was settled and the pool was calm.
 */
static bool is_telling(const NsPlanner *planner, const Attempt *attempt, double others, double age)
{
    double expected = prospect_hazard(planner, attempt->node, planner->now, age) * age;
    return expected < UNLIKELY && planner->now - attempt->node->uptime.latest.time > SETTLED * age &&
           others <= 2 * expected * planner->serving;
}

void culprit_note_fall(NsPlanner *planner, Node *node, double now)
{
    uint32_t slots = node->slots;
    planner->now = now;
    double fell = fmin(now, node->renewed + NS_BEAT_PERIOD); /* at the latest */
    for (GList *each = node->attempts.head; each && slots; each = each->next) {
        Attempt *attempt = each->data;
        if (attempt->whereabouts != AT_NODE || attempt->started > fell)
            continue;
        slots--;
        Losses *losses = get(attempt->step, attempt->facts.span.first);
        double age = fmax(fell - attempt->started, BRIEF);
        double others = losses->count ? (double)(planner->falls - losses->falls) : 0;
        double apart = fmax(age / losses->age, losses->age / age);
        if (apart > ALIKE)
            losses->evidence /= 2;
        losses->evidence += is_telling(planner, attempt, others, age) ? TELLING : apart < SAME ? WEAK : 0;
        losses->count++;
        losses->falls = planner->falls + 1;
        losses->age = age;
        attempt->fell_alone = node->busy == 1;
        losses->alone += attempt->fell_alone;
    }
    planner->falls++;
}

Verdict culprit_judge(const Attempt *attempt)
{
    uint64_t first = attempt->facts.span.first;
    if (attempt->fell_alone && is_accused(attempt->step, first))
        return CULPRIT_FOUND;
    return culprit_is_suspect(attempt->step, first) ? CULPRIT_SUSPECTED : CULPRIT_UNLIKELY;
}

void culprit_split(Step *step, uint64_t first, uint64_t middle)
{
    Losses losses = *get(step, first);
    losses.first = middle;
    losses.alone = get(step, first)->alone = 0; /* one half is innocent, and has outlived nothing */
    *get(step, middle) = losses;
}

void culprit_clear(Step *step, uint64_t first)
{
    const Losses *losses = find(step, first);
    if (!losses)
        return;
    step->outlived = MAX(step->outlived, losses->alone);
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

#include "planner/sizing.h"

#include <math.h>

#define GROWTH_UNDER_STARTUP 32 /* so far the work is at most one start-up, so this costs at most 32 */
#define HIDDEN_STARTUP 0.1      /* of a unit's time */
#define PART 0.3
#define ERROR_WORTH 6 /* start-ups by which a subtask may be expected to miss its estimate */
#define DEVIATIONS 1.3
#define LAST_PIECE 4 /* start-ups: smaller pieces lose more than the better balance gains */
#define PIPELINED_LAST_PIECE 6
#define PIPELINE 3

/* Noise can hide a start-up that is small beside one unit, and subtasks of one unit would never show it. */
static double overhead_of(const NsSizing *sizing)
{
    return fmax(sizing->pace->startup, HIDDEN_STARTUP * sizing->pace->per_unit) + sizing->turnaround;
}

/* Estimates are trusted only a little past the sizes that they were made from. */
static double trusted_size(const NsSizing *sizing)
{
    const NsPace *pace = sizing->pace;
    if (pace->settled || pace->largest == pace->smallest)
        return (double)pace->largest * NS_GROWTH;
    return fmax((double)pace->largest * GROWTH_UNDER_STARTUP, (double)sizing->proven / GROWTH_UNDER_STARTUP);
}

/* Young's interval, sqrt(2 * overhead / hazard), weighs start-ups against work lost to failures. The exact
 * optimum never passes one MTBF. Until the pace is known, a subtask may grow to a few start-ups. */
static double economic_size(const NsSizing *sizing, double overhead)
{
    const NsPace *pace = sizing->pace;
    double seconds = fmin(sqrt(2 * overhead / sizing->hazard), 1 / sizing->hazard);
    return fmax(seconds / pace->per_unit, pace->largest == pace->smallest ? 2 : 1);
}

/* Nothing overlaps with the first subtask's work or the last one's data, so the size weighs those against
 * start-ups. `startup` is in units. */
static double pipelined_size(const NsSizing *sizing, double startup)
{
    double own = sizing->share * (double)sizing->waiting;
    return fmax(fmin(PART * own, sqrt(PIPELINE * own * startup)),
                fmin(PIPELINED_LAST_PIECE * startup, sizing->share * (double)sizing->unfinished));
}

/* A part of the slot's share of what waits, so that the slots end together even if the estimates are off.
 * Where start-ups cost more than that risks, it is most of what the slot can do until the step ends. */
static double balanced_size(const NsSizing *sizing, double overhead)
{
    double startup = overhead / sizing->pace->per_unit;
    if (sizing->pipelined)
        return ceil(pipelined_size(sizing, startup));
    double whole = fmin(sizing->left / sizing->pace->per_unit, sizing->share * (double)sizing->unfinished);
    double safe = fmin(ERROR_WORTH * startup / sizing->doubt, whole / (1 + DEVIATIONS * sizing->doubt));
    return ceil(
        fmax(fmax(PART * sizing->share * (double)sizing->waiting, safe), fmin(LAST_PIECE * startup, whole)));
}

NsLimit ns_size_limit(const NsSizing *sizing)
{
    if (!sizing->pace->largest)
        return NS_LIMIT_TRUST;
    double overhead = overhead_of(sizing);
    double economic = economic_size(sizing, overhead);
    double balanced = balanced_size(sizing, overhead);
    if (trusted_size(sizing) < fmin(economic, balanced))
        return NS_LIMIT_TRUST;
    return economic < balanced ? NS_LIMIT_RISK : NS_LIMIT_BALANCE;
}

uint64_t ns_size_subtask(const NsSizing *sizing, uint64_t available)
{
    const NsPace *pace = sizing->pace;
    if (!pace->largest)
        return 1; /* one unit shows the start-up */
    double overhead = overhead_of(sizing);
    double size =
        fmin(fmin(economic_size(sizing, overhead), balanced_size(sizing, overhead)), trusted_size(sizing));
    size = fmax(round(size), 1);
    double crumb = pace->settled ? overhead / pace->per_unit : 0; /* not worth a start of its own */
    return size + fmin(crumb, size) >= (double)available ? available : (uint64_t)size;
}

#include "sim/work.h"

#include <math.h>

SimWork sim_work_new(const NsSimJob *job)
{
    SimWork work = { job, job->weights ? g_new0(double, job->weight_count + 1) : NULL };
    for (size_t i = 0; work.sums && i < job->weight_count; i++)
        work.sums[i + 1] = work.sums[i] + job->weights[i];
    work.total = job->graph ? 0 : sim_work_of(&work, 0, job->spec.units);
    for (uint32_t i = 0; job->graph && i < job->graph->step_count; i++)
        work.total += job->graph->steps[i].cost * (double)MAX(job->graph->steps[i].subtasks, 1);
    return work;
}

void sim_work_clear(SimWork *work)
{
    g_clear_pointer(&work->sums, g_free);
}

static double weight_before(const SimWork *work, uint64_t unit)
{
    const NsSimJob *job = work->job;
    if (!work->sums)
        return (double)unit;
    double width = (double)job->spec.units / (double)job->weight_count;
    double place = (double)unit / width;
    size_t part = MIN((size_t)place, job->weight_count - 1);
    return (work->sums[part] + (place - (double)part) * job->weights[part]) * width;
}

double sim_work_of(const SimWork *work, uint64_t first, uint64_t end)
{
    return work->job->work * (weight_before(work, end) - weight_before(work, first));
}

double sim_work_share(const SimWork *work, double amount)
{
    return work->total > 0 ? amount / work->total : 0;
}

uint64_t sim_work_bytes(uint64_t each, const uint64_t *sizes, NsSpan span)
{
    uint64_t bytes = sizes ? 0 : (span.end - span.first) * each;
    for (uint64_t unit = span.first; sizes && unit < span.end; unit++)
        bytes += sizes[unit];
    return bytes;
}

double sim_work_longest(const SimWork *work)
{
    const NsSimJob *job = work->job;
    uint64_t units = job->spec.units;
    uint64_t block = MAX(job->spec.block, 1);
    double longest = sim_work_of(work, 0, MIN(block, units));
    for (size_t part = 0; work->sums && part < job->weight_count; part++) {
        uint64_t middle = (uint64_t)(((double)part + 0.5) * (double)units / (double)job->weight_count);
        uint64_t first = middle - middle % block;
        longest = fmax(longest, sim_work_of(work, first, MIN(first + block, units)));
    }
    return longest;
}

double sim_work_time(const NsSimNode *node, double time, double seconds)
{
    double unslowed = CLAMP(node->slows_at - time, 0, seconds);
    return node->slowdown > 0 ? unslowed + (seconds - unslowed) * node->slowdown : seconds;
}

/* The nodes, and the star that joins them. */
#include "common/quantity.h"
#include "nsctl/study/state.h"

#include <math.h>

#define MOST_NODES 100000

bool study_make_nodes(NsStudy *study, const char *path, size_t count, GError **error)
{
    if (count > MOST_NODES)
        return ns_fail(error, NS_ERROR_USAGE, "%s: the limit is %d nodes", path, MOST_NODES);
    study->scenario.nodes = study->nodes = g_new0(NsSimNode, count);
    study->scenario.node_count = (uint32_t)count;
    return true;
}

/* With a slot, a speed of 1 and no limit on its link. */
static bool make_named_nodes(NsStudy *study, const char *path, GError **error)
{
    const GPtrArray *names = study->platform.names;
    if (!study_make_nodes(study, path, names->len, error))
        return false;
    for (guint i = 0; i < names->len; i++)
        study->nodes[i] = (NsSimNode){ g_ptr_array_index(names, i), 1, 1 };
    return true;
}

static bool read_platform(NsStudy *study, const char *path, GError **error)
{
    static const NsFigureColumn columns[] = { { "speed" },
                                              { "bandwidth", "bytes a second" },
                                              { "latency", "seconds" },
                                              { "cpus", NULL, 1, NS_MAX_CPUS, "cores" } };
    if (!ns_figures_read(path, columns, G_N_ELEMENTS(columns), &study->platform, error) ||
        !make_named_nodes(study, path, error))
        return false;
    const double *row = (const double *)study->platform.values->data;
    for (uint32_t i = 0; i < study->scenario.node_count; i++, row += G_N_ELEMENTS(columns))
        study->nodes[i] = (NsSimNode){ study->nodes[i].name, (uint32_t)row[3], row[0], row[1], row[2] };
    return true;
}

static bool read_nodes(NsStudy *study, GError **error)
{
    uint64_t count = 20;
    if (study_given.topology)
        return study_read_topology(study, error);
    if (study_given.platform)
        return read_platform(study, study_given.platform, error);
    if (study_given.times)
        return ns_figures_read_matrix(study_given.times, &study->platform, error) &&
               make_named_nodes(study, study_given.times, error);
    if (study_given.size && !ns_parse_count("--pool", study_given.size, 1, MOST_NODES, &count, error))
        return false;
    study->platform.names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(study->platform.names, g_strdup_printf("node%zu", i + 1));
    return make_named_nodes(study, "--pool", error);
}

static bool read_slowing(NsStudy *study, GError **error)
{
    uint64_t slow = 0;
    double slowdown = 4;
    double after = 0;
    if ((study_given.slow &&
         !ns_parse_count("--slow", study_given.slow, 1, study->scenario.node_count, &slow, error)) ||
        !study_read_number("--slowdown", study_given.slowdown, &slowdown, error) ||
        !study_refuse_if(slowdown < 1 || slowdown > 1e6, "--slowdown: it is from 1 to 1,000,000", error) ||
        !study_read_duration("--slow-after", study_given.slow_after, &after, error))
        return false;
    for (uint64_t i = 0; i < slow; i++) {
        study->nodes[i].slowdown = slowdown;
        study->nodes[i].slows_at = after;
    }
    return true;
}

static bool read_links(NsStudy *study, GError **error)
{
    const char *duplex = study_given.duplex;
    uint64_t bandwidth = 0;
    if (study_given.head_bandwidth &&
        !ns_parse_size("--head-bandwidth", study_given.head_bandwidth, &bandwidth, error))
        return false;
    study->head_bandwidth = study_given.head_bandwidth ? (double)bandwidth : NAN;
    if (!duplex)
        return true;
    study->scenario.half_duplex = g_str_equal(duplex, "half");
    return study->scenario.half_duplex || g_str_equal(duplex, "full") ||
           ns_fail(error, NS_ERROR_USAGE, "--duplex: '%s' is neither full nor half", duplex);
}

bool study_read_pool(NsStudy *study, GError **error)
{
    return read_nodes(study, error) && read_slowing(study, error) && read_links(study, error);
}

/* A workflow's work is flop, so it gets the nodes of Sukhoroslov and Nazarenko. */
void study_draw_node(NsSimNode *node, NsChance *chance)
{
    if (study_given.platform || study_given.topology || study_given.times)
        return;
    node->speed =
        study_given.workflow ? 1e9 + 3e9 * ns_chance_uniform(chance) : study_draw_between(chance, 1, 8);
    node->bandwidth = study_given.workflow ? 1e8 : study_draw_between(chance, 1e6, 1e7);
    node->latency = study_given.workflow ? 1e-4 : study_draw_between(chance, 1e-4, 2e-2);
}

/* In the ideal model the head has a link like the nodes', and where those differ, the best. */
void study_link_head(NsStudy *study)
{
    NsSimScenario *scenario = &study->scenario;
    double widest = 0;
    double nearest = INFINITY;
    for (const NsSimNode *node = study->nodes; node < study->nodes + scenario->node_count; node++) {
        widest = fmax(widest, node->bandwidth > 0 ? node->bandwidth : INFINITY);
        nearest = fmin(nearest, node->latency);
    }
    scenario->head_latency = study_given.ideal ? nearest : 0;
    scenario->head_bandwidth = !isnan(study->head_bandwidth)           ? study->head_bandwidth
                               : study_given.ideal && isfinite(widest) ? widest
                                                                       : 0;
}

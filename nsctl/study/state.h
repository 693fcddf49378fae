/* What the files of nsctl/study/ share. Each reads its part of the options once, and draws it for each seed.
 */
#pragma once

#include "nsctl/dag/dag.h"
#include "nsctl/figures.h"
#include "nsctl/study/study.h"
#include "sim/chance.h"
#include "topology/topology.h"

typedef struct {
    char *platform, *size, *head_bandwidth, *duplex, *slow, *slowdown, *slow_after;
    char *topology, *head, *placement, *servers;
    char *workflow, *times, *tasks, *units, *work, *length, *startup, *input, *output, *common, *uneven,
        *noise;
    char *outages, *start, *mtbf, *mttr, *silence;
    gboolean in_place, fit, cold, ideal;
} StudyOptions;

extern StudyOptions study_given;

struct NsStudy {
    NsSimScenario scenario;
    NsSimNode *nodes;
    NsFigures platform;    /* or the times */
    double head_bandwidth; /* as given, or NaN */

    NsTopology *topology;
    NsPlacement *placement;
    uint64_t servers;

    NsDag *dag;
    double *weights, *costs;
    uint64_t *inputs, *outputs;
    double length, uneven;
    NsSimJob warm_up;

    NsHistory *log;
    NsSimLaw up, down;
    double first, start; /* of the log; and of the job in it, or NaN */
};

/* study.c. The first two do nothing if `text` is NULL. */
bool study_read_number(const char *option, const char *text, double *number, GError **error);
bool study_read_duration(const char *option, const char *text, double *seconds, GError **error);
bool study_refuse_if(bool wrong, const char *message, GError **error);
double study_draw_between(NsChance *chance, double least, double most); /* evenly in the logarithm */

/* pool.c */
bool study_read_pool(NsStudy *study, GError **error);
bool study_make_nodes(NsStudy *study, const char *path, size_t count, GError **error);
void study_draw_node(NsSimNode *node, NsChance *chance);
void study_link_head(NsStudy *study);

/* topology.c */
bool study_read_topology(NsStudy *study, GError **error);
bool study_place(NsStudy *study, GError **error);
void study_draw_servers(NsStudy *study, uint64_t seed);

/* job.c */
bool study_read_job(NsStudy *study, GError **error);
void study_draw_job(NsStudy *study, uint64_t seed);

/* outages.c */
bool study_read_outages(NsStudy *study, GError **error);
void study_draw_outages(const NsStudy *study, NsSimNode *node, NsChance *chance);
void study_draw_start(NsStudy *study, uint64_t seed);

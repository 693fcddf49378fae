/* A workflow: steps, joined by the files that they make and read. docs/workflows.md has its two written
 * forms.
 *
 * An array has become a step for each value. The steps are in order: each comes after those whose files it
 * reads. Steps and files are numbered from 0. */
#pragma once

#include "common/job.h"

#define NS_MAX_WORKFLOW (256U << 20) /* bytes of text */
#define NS_MAX_ENCODED (900U << 20)  /* bytes, which must fit into a row of the database */
#define NS_MAX_STEPS 1000000
#define NS_MAX_FILES 2000000
#define NS_MAX_READS 10000000
#define NS_MAX_MADE_AT_ONCE 20000 /* files, by one subtask */
#define NS_NO_STEP UINT32_MAX
#define NS_ALL_UNITS UINT64_MAX

typedef struct {
    const char *path; /* inside the submit folder */
    uint32_t maker;   /* NS_NO_STEP for a source, which comes from the submit folder */
    uint64_t unit;    /* of a range, that makes it; or NS_ALL_UNITS, whose parts are joined in order */
    NsDataType type;
    bool final;     /* it goes back to the submit folder */
    uint64_t size;  /* bytes, as the user expects them; or 0 */
    NsBytes bundle; /* of a source, once it has been shipped */
} NsFlowFile;

typedef struct {
    uint32_t file;
    uint64_t unit; /* of a range, that reads it; or NS_ALL_UNITS */
} NsFlowRead;

typedef struct {
    const char *name; /* its first output, as written */
    uint32_t line;
    NsStepSpec spec; /* a single command or a range. Its `cost` is the seconds expected of a unit, or 0. */
    bool always;     /* an earlier result never stands in for it */
    uint32_t first_read, reads; /* in the order of their units */
    uint32_t first_file, files; /* that it makes: those of each of the spec's outputs in turn */
} NsFlowStep;

typedef struct {
    GArray *steps, *files, *reads; /* NsFlowStep, NsFlowFile, NsFlowRead */
    GString *settings;             /* NsTexts: the variables that it exports, as NAME=value */
    GStringChunk *texts;           /* what all of them point into */
    GBytes *encoded;               /* or this, if it was decoded */
} NsWorkflow;

/* Where the files are that no step makes. */
typedef enum {
    NS_SOURCES_HERE,    /* in the current folder. A file that a command names is read too. */
    NS_SOURCES_ASSUMED, /* the same, but a missing one is no error */
    NS_SOURCES_OF_JOB,  /* in a job that the steps are added to */
} NsSources;

typedef struct {
    NsSources sources;
    char *const *arguments; /* targets and NAME=value, as make takes them; or NULL */
    const NsStepSpec *base; /* the settings that each step starts from; or NULL */
    /* For a job: whether it has this file. No step may make such a file again. */
    bool (*has_file)(void *data, const char *path);
    void *data;
} NsFlowOptions;

NsWorkflow *ns_workflow_new(void);
void ns_workflow_free(NsWorkflow *workflow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NsWorkflow, ns_workflow_free)

/* Both take either form. An error names `path` and the line. */
NsWorkflow *ns_workflow_read(const char *path, const NsFlowOptions *options, GError **error);
NsWorkflow *ns_workflow_parse(const char *path, const char *text, const NsFlowOptions *options,
                              GError **error);

static inline NsFlowStep *ns_workflow_step(const NsWorkflow *workflow, uint32_t step)
{
    return &g_array_index(workflow->steps, NsFlowStep, step);
}

static inline NsFlowFile *ns_workflow_file(const NsWorkflow *workflow, uint32_t file)
{
    return &g_array_index(workflow->files, NsFlowFile, file);
}

static inline NsFlowRead *ns_workflow_input(const NsWorkflow *workflow, const NsFlowStep *step,
                                            uint32_t index)
{
    return &g_array_index(workflow->reads, NsFlowRead, step->first_read + index);
}

/* The settings are left out: they belong to the job. Decoding checks that the steps and files fit together.
 */
GBytes *ns_workflow_encode(const NsWorkflow *workflow);
NsWorkflow *ns_workflow_decode(GBytes *encoded, GError **error);

/* A copy that lives as long as the workflow. */
NsBytes ns_workflow_keep(NsWorkflow *workflow, const void *data, size_t size);

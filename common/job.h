/* What a user submits. A job says who runs and where; each of its steps is a command over units.
 *
 * Units are numbered from 0 inside the product, whatever the user's range is. Both descriptions are
 * views into their encoded bytes, which are what travels and what the head stores. */
#pragma once

#include "common/bundle.h"
#include "common/codec.h"
#include "common/data_type.h"
#include "common/error.h"
#include "common/folder.h"

#define NS_MAX_UNITS UINT64_C(1000000000000000) /* exact in a double, and so in JSON */
#define NS_MAX_RANGE_END INT64_C(4000000000000000000)
#define NS_MAX_DESCRIPTION (1U << 20)  /* bytes, for the job and for a step */
#define NS_MAX_TABLE (256U << 20)      /* bytes of values in a step */
#define NS_MAX_VALUE (128U * 1024 - 1) /* the kernel's limit on one argument */
#define NS_MAX_UNIT_VALUES (1U << 20)  /* bytes of values in a unit */
#define NS_MAX_RETRIES 1000
#define NS_MAX_NAME 100
#define NS_PRODUCT_TO_HEAD 0x100 /* however large it is, it does not stay on its node */
#define NS_MIN_COST 1e-30        /* these two keep sums and squares of costs finite */
#define NS_MAX_COST 1e30
#define NS_MIN_LEASE 3.0
#define NS_SANDBOX_PATH "/usr/local/bin:/usr/bin:/bin"
#define NS_DEFAULT_MAX_OUTPUT (UINT64_C(64) << 30)

typedef struct {
    const char *name;
    NsFolder folder;
    NsTexts environment; /* the submitter's, as NAME=value */
    NsTexts settings;    /* --env, which outranks the agent's --task-env */
    uint32_t umask;
    const char *workflow; /* the file that its steps are from, if any */
    bool force;           /* no earlier result stands in for a step of it */
    NsBytes after;        /* numbers: the jobs that must be done first */
} NsJobSpec;

typedef enum {
    NS_STEP_SINGLE,
    NS_STEP_RANGE,
    NS_STEP_ARRAY,
    NS_STEP_LINES,
    NS_STEP_PRODUCT,
    NS_STEP_CSV,
    NS_STEP_KINDS
} NsStepKind;

/* How a unit's time divides between computing, sending inputs and returning outputs: kc, ks and kr. */
typedef struct {
    double compute, send, give_back;
} NsProfile;

typedef struct {
    NsStepKind kind;
    NsTexts command; /* words with placeholders */
    bool shell;
    uint64_t units;
    int64_t origin;  /* range: the user's number for unit 0 */
    uint64_t block;  /* range: fixed units a subtask, or 0 */
    NsBytes shape;   /* numbers. Array: first, stride, count of each part. Product: each list's length. */
    NsTexts columns; /* CSV: the name of each value of a unit */
    uint32_t retries;
    bool once;
    double lease;         /* seconds, or 0 for the default rule */
    uint64_t max_output;  /* bytes an attempt may print on each stream */
    const char *policy;   /* its name; the default if empty or NULL */
    double survival;      /* Pw, for the policies that go by it, or 0 for their default */
    bool fresh;           /* what earlier jobs have taught is not used */
    double cost;          /* of every unit, against other runs of the command; or 0 */
    uint32_t cost_column; /* CSV: the value, from 1, that is a unit's cost; or 0 */
    const double *costs;  /* that column, each above 0; or NULL. Not encoded. */
    uint64_t signature;   /* the same for jobs that can learn from each other; or 0. Not encoded. */
    bool sandbox;         /* the rest is for sandboxed steps only */
    NsBytes inputs;       /* the bundle that all units need, if any */
    NsBytes heavy;        /* numbers: the key and the size of each of that bundle's largest blobs */
    uint32_t unit_width;  /* bundles that each unit has of its own */
    NsTexts outputs;      /* patterns; with none, every new or changed file comes back */
    const char *checkpoint;
    const char *architecture; /* of the binaries that it ships, if any */
    NsProfile profile;        /* as the user stated it, or zeros */
    NsDataType printed;       /* the type of its stdout, sandboxed or not */
    bool reduces;             /* its stdin is the stdout of its job's first step, sandboxed or not */
    bool wired;       /* it is a step of a workflow file: its outputs are plain paths, and become portions */
    NsBytes products; /* numbers, one for each of those: its type, and NS_PRODUCT_TO_HEAD */
    NsBytes unit_inputs; /* the units' own bundles. They are not encoded, but travel beside the table. */
} NsStepSpec;

GBytes *ns_job_spec_encode(const NsJobSpec *spec);
GBytes *ns_step_spec_encode(const NsStepSpec *spec);

/* Both check what they decode. The description lives as long as `bytes`. */
bool ns_job_spec_decode(NsBytes bytes, NsJobSpec *spec, GError **error);
bool ns_step_spec_decode(NsBytes bytes, NsStepSpec *spec, GError **error);

/* The bundles that these units have of their own. */
NsBytes ns_step_unit_inputs(const NsStepSpec *spec, uint64_t first, uint64_t count);

/* Whether the planner chooses where it is cut. */
bool ns_step_is_sized(const NsStepSpec *spec);

/* The name of its cost column, or NULL. */
const char *ns_step_cost_name(const NsStepSpec *spec);

/* Never 0. It leaves out the units, so it is the same for a command that is run again over others. */
uint64_t ns_step_signature(const NsStepSpec *spec, const char *user, const char *folder);

/* Whether more than one subtask gets its common inputs. */
bool ns_step_shares_inputs(const NsStepSpec *spec);

/* Whether a runner must end an attempt when the head is out of reach. */
bool ns_step_has_lease(const NsStepSpec *spec);

const char *ns_step_kind_name(NsStepKind kind);

/* A job's name must not be mistaken for an id or for `last`. */
bool ns_job_name_check(const char *name, GError **error);

/* For how many seconds a renewal lets an in-place attempt of this age run on. `fixed` is the step's own
 * setting. The head and the runner both go by this, and the head's age is never the smaller. */
double ns_lease_length(double fixed, double age);

#include "common/job.h"

#include "common/digest.h"
#include "common/quantity.h"
#include "common/quote.h"

#define JOB(member) NS_FIELD(NsJobSpec, member)
#define STEP(member) NS_FIELD(NsStepSpec, member)

static const NsField *const job_fields =
    NS_FIELDS(JOB(name), JOB(folder.path), JOB(folder.boot), JOB(folder.device), JOB(folder.inode),
              JOB(folder.mark_file), JOB(folder.mark_offset), JOB(folder.mark), JOB(environment),
              JOB(settings), JOB(umask), JOB(workflow), JOB(force), JOB(after));

static const NsField *const step_fields = NS_FIELDS(
    STEP(kind), STEP(command), STEP(shell), STEP(units), STEP(origin), STEP(block), STEP(shape),
    STEP(columns), STEP(retries), STEP(once), STEP(lease), STEP(max_output), STEP(policy), STEP(survival),
    STEP(fresh), STEP(cost), STEP(cost_column), STEP(sandbox), STEP(inputs), STEP(heavy), STEP(unit_width),
    STEP(outputs), STEP(checkpoint), STEP(architecture), STEP(profile.compute), STEP(profile.send),
    STEP(profile.give_back), STEP(printed), STEP(reduces), STEP(wired), STEP(products));

static GBytes *encode(const NsField *fields, const void *spec)
{
    GByteArray *out = g_byte_array_new();
    ns_encode(out, fields, spec);
    return g_byte_array_free_to_bytes(out);
}

GBytes *ns_job_spec_encode(const NsJobSpec *spec)
{
    return encode(job_fields, spec);
}

GBytes *ns_step_spec_encode(const NsStepSpec *spec)
{
    return encode(step_fields, spec);
}

static bool check_size(NsBytes bytes, const char *what, const char *advice, GError **error)
{
    return bytes.size <= NS_MAX_DESCRIPTION ||
           ns_fail(error, NS_ERROR_USAGE, "%s takes %s and the limit is %s; %s", what,
                   ns_size_text(bytes.size).text, ns_size_text(NS_MAX_DESCRIPTION).text, advice);
}

bool ns_job_spec_decode(NsBytes bytes, NsJobSpec *spec, GError **error)
{
    if (!check_size(bytes, "the environment", "unset the largest variables", error))
        return false;
    if (!ns_decode(bytes, job_fields, spec) || spec->folder.path[0] != '/')
        return ns_fail(error, NS_ERROR_USAGE, "the job's description is malformed");
    return !*spec->name || ns_job_name_check(spec->name, error);
}

static bool has_sound_cost(const NsStepSpec *spec)
{
    if (spec->cost_column)
        return spec->kind == NS_STEP_CSV && spec->cost_column <= ns_texts_count(spec->columns) &&
               spec->cost == 0;
    return spec->cost == 0 || (spec->cost >= NS_MIN_COST && spec->cost <= NS_MAX_COST);
}

static bool is_sound(const NsStepSpec *spec)
{
    return spec->kind < NS_STEP_KINDS && spec->command.size && spec->units >= 1 &&
           spec->units <= NS_MAX_UNITS && spec->origin >= -NS_MAX_RANGE_END &&
           spec->origin <= NS_MAX_RANGE_END && spec->block <= NS_MAX_UNITS &&
           spec->retries <= NS_MAX_RETRIES && (spec->lease == 0 || spec->lease >= NS_MIN_LEASE) &&
           spec->unit_width <= NS_MAX_UNIT_BUNDLES / spec->units && spec->profile.compute >= 0 &&
           spec->profile.send >= 0 && spec->profile.give_back >= 0 && spec->survival >= 0 &&
           spec->survival < 1 && spec->printed < NS_TYPE_STEPS && has_sound_cost(spec);
}

bool ns_step_spec_decode(NsBytes bytes, NsStepSpec *spec, GError **error)
{
    if (!check_size(bytes, "the command", "put it in a script, or its values in --each-line", error))
        return false;
    spec->unit_inputs = (NsBytes){ NULL, 0 };
    spec->costs = NULL;
    spec->signature = 0;
    if (!ns_decode(bytes, step_fields, spec) || !is_sound(spec))
        return ns_fail(error, NS_ERROR_USAGE, "the step's description is malformed");
    return true;
}

NsBytes ns_step_unit_inputs(const NsStepSpec *spec, uint64_t first, uint64_t count)
{
    size_t row = (size_t)spec->unit_width * NS_BUNDLE_SIZE;
    return (NsBytes){ row ? spec->unit_inputs.data + first * row : NULL, count * row };
}

bool ns_step_is_sized(const NsStepSpec *spec)
{
    return spec->kind == NS_STEP_RANGE && !spec->block;
}

const char *ns_step_cost_name(const NsStepSpec *spec)
{
    uint32_t column = 0;
    NS_FOR_EACH_TEXT (name, spec->columns)
        if (++column == spec->cost_column)
            return name;
    return NULL;
}

uint64_t ns_step_signature(const NsStepSpec *spec, const char *user, const char *folder)
{
    const char *cost = ns_step_cost_name(spec);
    const char *const texts[] = { user, folder, ns_step_kind_name(spec->kind), cost ? cost : "" };
    g_autoptr(NsHasher) hasher = ns_hasher_new();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ns_hasher_add(hasher, texts[i], strlen(texts[i]) + 1);
    ns_hasher_add(hasher, spec->command.data, spec->command.size);
    NsDigest digest = ns_hasher_digest(hasher);
    uint64_t signature;
    memcpy(&signature, digest.bytes, sizeof signature);
    return MAX(GUINT64_FROM_LE(signature), 1);
}

bool ns_step_shares_inputs(const NsStepSpec *spec)
{
    return spec->units > MAX(spec->block, 1) || (spec->wired && spec->inputs.size);
}

bool ns_step_has_lease(const NsStepSpec *spec)
{
    return !spec->once && !spec->sandbox;
}

const char *ns_step_kind_name(NsStepKind kind)
{
    static const char *const names[NS_STEP_KINDS] = { "single", "range", "array", "lines", "values", "csv" };
    return names[kind];
}

bool ns_job_name_check(const char *name, GError **error)
{
    if (strlen(name) > NS_MAX_NAME || !ns_is_printable(name))
        return ns_fail(error, NS_ERROR_USAGE, "--name: a name is at most %d bytes of printable text",
                       NS_MAX_NAME);
    if (name[strspn(name, "0123456789")] == '\0' || g_str_equal(name, "last"))
        return ns_fail(error, NS_ERROR_USAGE, "--name: '%s' could not be told from a job's id or from `last`",
                       name);
    return true;
}

double ns_lease_length(double fixed, double age)
{
    return fixed > 0 ? fixed : CLAMP(age / 4, 60, 15 * 60);
}

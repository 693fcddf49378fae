/* The options of a sandboxed job. */
#include "common/architecture.h"
#include "common/command.h"
#include "common/quote.h"
#include "nsctl/draft.h"

static struct {
    gboolean sandbox;
    char **inputs, **outputs;
    char *checkpoint, *profile, *architecture;
} options;

const GOptionEntry ns_sandbox_options[] = {
    NS_OPTION_FLAG("sandbox", &options.sandbox,
                   "Run in a private folder on any node; ship the inputs, return the outputs"),
    NS_OPTION_LIST("in", &options.inputs, "PATH", "Ship this file or folder; a range has {unit}"),
    NS_OPTION_LIST("out", &options.outputs, "GLOB",
                   "Return only this, which must be made (default: all that is new)"),
    NS_OPTION_TEXT("checkpoint", &options.checkpoint, "PATH",
                   "Save this file, when the task has closed it, for a restart"),
    NS_OPTION_TEXT("profile", &options.profile, "KC:KS:KR",
                   "How time divides: compute, send, return (default: measured)"),
    NS_OPTION_TEXT("arch", &options.architecture, "NAME",
                   "Run on nodes of this architecture, or `any` (default: its binaries')"),
    G_OPTION_ENTRY_NULL,
};

bool ns_draft_wants_sandbox(void)
{
    return options.sandbox || options.inputs || options.outputs || options.checkpoint ||
           ns_draft_workflow_file();
}

void ns_draft_list_paths(GString *paths)
{
    ns_texts_add_all(paths, options.inputs);
    ns_texts_add_all(paths, options.outputs);
    if (options.checkpoint)
        ns_texts_add(paths, options.checkpoint);
}

static bool read_profile(const char *text, NsProfile *profile, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ":,/", -1);
    double numbers[3] = { 0 };
    bool sound = g_strv_length(parts) == G_N_ELEMENTS(numbers);
    for (size_t i = 0; sound && i < G_N_ELEMENTS(numbers); i++) {
        char *end;
        numbers[i] = g_ascii_strtod(parts[i], &end);
        sound = end != parts[i] && !*end && numbers[i] >= 0 && numbers[i] < 1e9;
    }
    *profile = (NsProfile){ numbers[0], numbers[1], numbers[2] };
    return (sound && profile->compute > 1e-9) ||
           ns_fail(error, NS_ERROR_USAGE,
                   "--profile: '%s' is not three shares such as 0.8:0.15:0.05, the first above 0", text);
}

/* A new string, or NULL. */
static char *inside(const NsDraft *draft, const char *option, const char *path, GError **error)
{
    char *within = *path ? ns_path_within(draft->folder, path) : NULL;
    g_autofree char *shown = ns_quote(path);
    if (!within)
        ns_fail(error, NS_ERROR_USAGE, "%s: %s does not lie inside the submit folder", option, shown);
    return within;
}

static bool read_outputs(NsDraft *draft, GError **error)
{
    for (char **output = options.outputs; output && *output; output++) {
        g_autofree char *pattern = inside(draft, "--out", *output, error);
        if (!pattern)
            return false;
        ns_texts_add(draft->outputs, *pattern ? pattern : ".");
        if (strstr(pattern, "{}") && !ns_command_path_varies(&draft->step, pattern))
            return ns_fail(error, NS_ERROR_USAGE, "--out: this kind of job has no {} for %s%s", *output,
                           draft->step.kind == NS_STEP_RANGE ? "; a range has {unit}" : "");
    }
    draft->step.outputs = ns_texts_of(draft->outputs);
    if (!options.checkpoint)
        return true;
    if (ns_step_is_sized(&draft->step))
        return ns_fail(error, NS_ERROR_USAGE,
                       "--checkpoint needs --block with --range: a restart must get the same units");
    g_autofree char *checkpoint = inside(draft, "--checkpoint", options.checkpoint, error);
    if (checkpoint && (!*checkpoint || g_str_has_suffix(options.checkpoint, "/") ||
                       g_file_test(checkpoint, G_FILE_TEST_IS_DIR)))
        return ns_fail(error, NS_ERROR_USAGE, "--checkpoint: %s is a folder, and a checkpoint is one file",
                       options.checkpoint);
    draft->step.checkpoint = g_intern_string(checkpoint);
    return checkpoint != NULL;
}

bool ns_draft_add_sandbox(NsDraft *draft, GError **error)
{
    NsStepSpec *step = &draft->step;
    if (options.profile && !read_profile(options.profile, &step->profile, error))
        return false;
    if (options.architecture)
        step->architecture =
            g_str_equal(options.architecture, "any") ? "" : ns_architecture_named(options.architecture);
    if (!(step->sandbox = ns_draft_wants_sandbox()))
        return true;
    if (ns_draft_workflow_file())
        return (!options.inputs && !options.outputs && !options.checkpoint && !options.profile) ||
               ns_fail(error, NS_ERROR_USAGE,
                       "-f: the file names each step's inputs and outputs, so it goes with none of --in, "
                       "--out, --checkpoint and --profile");
    if (step->lease > 0)
        return ns_fail(error, NS_ERROR_USAGE,
                       "--lease is for jobs that run in place; a sandboxed one needs none");
    if (!read_outputs(draft, error) || !(draft->cargo = ns_cargo_new(draft->folder, step, options.inputs,
                                                                     draft->command, draft->table, error)))
        return false;
    step->command = ns_texts_of(draft->command);
    return true;
}

/* It gets those of the --in paths that all units get. */
bool ns_draft_add_reducer_cargo(NsDraft *draft, const NsStepSpec *reducer, GString *code, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GString) no_values = g_string_new(NULL);
    for (char **input = options.inputs; input && *input; input++)
        if (!ns_command_path_varies(&draft->step, *input))
            g_ptr_array_add(inputs, *input);
    g_ptr_array_add(inputs, NULL);
    draft->reducer_cargo =
        ns_cargo_new(draft->folder, reducer, (char **)inputs->pdata, code, no_values, error);
    return draft->reducer_cargo != NULL;
}

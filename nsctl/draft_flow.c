/* The options that give a job several steps, or make it wait for another. */
#include "nsctl/draft.h"

static struct {
    char *file, *reduce, *type;
    char **after;
    gboolean force;
} options;

const GOptionEntry ns_flow_options[] = {
    { "file", 'f', 0, G_OPTION_ARG_FILENAME, &options.file,
      "Run this workflow; the arguments are then targets and NAME=VALUE", "FILE" },
    { "force", 'B', 0, G_OPTION_ARG_NONE, &options.force, "Run every step of it, even if nothing has changed",
      NULL },
    NS_OPTION_TEXT("reduce", &options.reduce, "CODE",
                   "Pipe the output, in unit order, into this shell code on a node"),
    NS_OPTION_TEXT("type", &options.type, "TYPE", "Fail a subtask whose stdout is not lines, json or jsonl"),
    NS_OPTION_LIST("after", &options.after, "JOB", "Start only when that job is done"),
    G_OPTION_ENTRY_NULL,
};

const char *ns_draft_workflow_file(void)
{
    return options.file;
}

static bool read_workflow(NsDraft *draft, char **arguments, GError **error)
{
    if (draft->step.kind != NS_STEP_SINGLE || draft->step.shell || draft->step.lease > 0 ||
        draft->step.cost > 0 || options.reduce || options.type)
        return ns_fail(
            error, NS_ERROR_USAGE,
            "-f: the file says what each step runs and over which units, so it goes with none of "
            "--range, --array, --each-line, --csv, :::, --shell, --lease, --cost, --reduce and --type");
    draft->workflow =
        ns_workflow_read(options.file, &(NsFlowOptions){ NS_SOURCES_HERE, arguments, &draft->step }, error);
    if (!draft->workflow)
        return false;
    g_string_prepend_len(draft->settings, draft->workflow->settings->str,
                         (gssize)draft->workflow->settings->len);
    draft->job.settings = ns_texts_of(draft->settings);
    draft->job.workflow = options.file;
    draft->job.force = options.force;
    return true;
}

/* The head takes the first step from the job's own description, so here it is only an outline. */
static bool add_reducer(NsDraft *draft, GError **error)
{
    const NsStepSpec *map = &draft->step;
    if (map->kind == NS_STEP_SINGLE)
        return ns_fail(error, NS_ERROR_USAGE, "--reduce needs --range, --array, --each-line, --csv or :::");
    if (!options.reduce[strspn(options.reduce, " \t\n")])
        return ns_fail(error, NS_ERROR_USAGE, "--reduce: there is no command");
    if (map->outputs.size)
        ns_say("the reducer gets the subtasks' stdout, and not their --out files; a workflow file passes "
               "those on");
    NsWorkflow *workflow = draft->workflow = ns_workflow_new();
    g_autoptr(GString) code = g_string_new_len(options.reduce, (gssize)strlen(options.reduce) + 1);
    NsStepSpec spec = { .command = ns_texts_of(code),
                        .shell = true,
                        .units = 1,
                        .retries = map->retries,
                        .once = map->once,
                        .lease = map->lease,
                        .max_output = map->max_output,
                        .fresh = map->fresh,
                        .sandbox = map->sandbox,
                        .reduces = true };
    if (map->sandbox && !ns_draft_add_reducer_cargo(draft, &spec, code, error))
        return false;
    spec.command =
        (NsTexts){ (const char *)ns_workflow_keep(workflow, code->str, code->len).data, code->len };
    spec.signature = ns_step_signature(&spec, "", "");
    const NsFlowStep steps[] = {
        { "map", .spec = { .command = { "", 1 }, .units = 1, .outputs = { "stdout", sizeof "stdout" } },
          .files = 1 },
        { "reduce", .spec = spec, .reads = 1 },
    };
    g_array_append_vals(workflow->steps, steps, G_N_ELEMENTS(steps));
    g_array_append_vals(workflow->files, &(NsFlowFile){ "stdout", 0, NS_ALL_UNITS, NS_TYPE_NONE }, 1);
    g_array_append_vals(workflow->reads, &(NsFlowRead){ 0, NS_ALL_UNITS }, 1);
    return true;
}

bool ns_draft_add_flow(NsDraft *draft, char **arguments, GError **error)
{
    if (options.file)
        return read_workflow(draft, arguments, error);
    if (options.force)
        return ns_fail(error, NS_ERROR_USAGE, "--force is for -f; any other job always runs");
    if (options.type && !ns_data_type_parse("--type", options.type, &draft->step.printed, error))
        return false;
    if (draft->step.printed == NS_TYPE_STEPS)
        return ns_fail(error, NS_ERROR_USAGE, "--type: only a step of a workflow file can add steps");
    return !options.reduce || add_reducer(draft, error);
}

bool ns_draft_find_earlier(NsClient *client, GByteArray *ids, GError **error)
{
    for (char **list = options.after; list && *list; list++) {
        g_auto(GStrv) names = g_strsplit(*list, (*list)[strspn(*list, G_CSET_DIGITS ",")] ? "\n" : ",", -1);
        if (!*names)
            return ns_fail(error, NS_ERROR_USAGE, "--after: no job is named");
        for (char **name = names; *name; name++) {
            uint64_t id = ns_client_job_id(client, *name, error);
            if (!id) {
                g_prefix_error(error, "--after: ");
                return false;
            }
            ns_numbers_add(ids, id);
        }
    }
    return true;
}

#include "nsctl/draft.h"

#include "common/numbers.h"
#include "common/quantity.h"
#include "nsctl/environment.h"
#include "nsctl/lines.h"
#include "nsctl/sheet.h"

#include <sys/stat.h>

#define LIST_MARK ":::"

static struct {
    char *range, *block, *array, *each_line, *csv, *name, *retries, *lease, *max_output;
    char **settings;
    gboolean shell, once, dry_run;
} options;

const GOptionEntry ns_draft_options[] = {
    NS_OPTION_TEXT("range", &options.range, "A-B",
                   "Units that the pool cuts as it sees fit: {first} {last} {count}"),
    NS_OPTION_TEXT("block", &options.block, "N", "Cut the range every N units instead"),
    NS_OPTION_TEXT("array", &options.array, "A-B[:STEP][,...]", "One subtask a number: {}"),
    NS_OPTION_TEXT("each-line", &options.each_line, "FILE",
                   "One subtask a line: {} {.} {/} {/.} {#}; - is stdin"),
    NS_OPTION_TEXT("csv", &options.csv, "FILE", "One subtask a row: {column}"),
    NS_OPTION_TEXT("name", &options.name, "NAME", "Name the job"),
    NS_OPTION_LIST("env", &options.settings, "K=V", "Set a variable for its tasks"),
    NS_OPTION_FLAG("shell", &options.shell, "Run the command with /bin/sh; values stay text"),
    NS_OPTION_TEXT("retries", &options.retries, "N", "Tries after the command fails (default: 1)"),
    NS_OPTION_FLAG("once", &options.once, "Never start a unit twice, even after a lost node"),
    NS_OPTION_TEXT("lease", &options.lease, "DURATION",
                   "How long a subtask runs on with the head out of reach"),
    NS_OPTION_TEXT("max-output", &options.max_output, "SIZE",
                   "Fail a subtask that prints or returns more (default: 64G)"),
    NS_OPTION_FLAG("dry-run", &options.dry_run, "Print the commands, and run nothing"),
    G_OPTION_ENTRY_NULL,
};

static bool read_product(NsDraft *draft, char **words, GError **error)
{
    draft->step.kind = NS_STEP_PRODUCT;
    while (*words++) { /* passes a mark */
        uint64_t length = 0;
        for (; *words && !g_str_equal(*words, LIST_MARK); words++, length++)
            ns_texts_add(draft->table, *words);
        if (!length)
            return ns_fail(error, NS_ERROR_USAGE,
                           "no values follow " LIST_MARK ", so there is nothing to run");
        if (draft->step.units > NS_MAX_UNITS / length)
            return ns_fail(error, NS_ERROR_USAGE, "the lists multiply to more than %s units",
                           ns_count_text(NS_MAX_UNITS).text);
        draft->step.units *= length;
        ns_numbers_add(draft->shape, length);
    }
    return true;
}

static bool read_lines(NsDraft *draft, GError **error)
{
    GString *text = ns_read_text(options.each_line, error);
    if (!text)
        return false;
    g_string_free(draft->table, TRUE);
    draft->table = text;
    draft->step.kind = NS_STEP_LINES;
    return ns_split_lines(options.each_line, text, &draft->step.units, error);
}

static bool read_sheet(NsDraft *draft, GError **error)
{
    g_autoptr(GString) text = ns_read_text(options.csv, error);
    g_autofree char *cost = ns_draft_cost_column();
    NsSheet sheet = { draft->columns, draft->table, .cost_name = cost };
    g_autoptr(GString) words = g_string_new_len(draft->command->str, (gssize)draft->command->len);
    ns_draft_list_paths(words);
    if (!text || !ns_sheet_read(options.csv, text->str, ns_texts_of(words), &sheet, error))
        return false;
    draft->step.kind = NS_STEP_CSV;
    draft->step.units = sheet.rows;
    draft->step.cost_column = sheet.cost_column;
    return true;
}

/* `lists` starts at the first mark, or is empty. */
static bool read_units(NsDraft *draft, char **lists, GError **error)
{
    if (!!options.range + !!options.array + !!options.each_line + !!options.csv + !!*lists > 1)
        return ns_fail(error, NS_ERROR_USAGE,
                       "give only one of --range, --array, --each-line, --csv and " LIST_MARK);
    if (options.block && !options.range)
        return ns_fail(error, NS_ERROR_USAGE, "--block needs --range");
    if (options.range) {
        draft->step.kind = NS_STEP_RANGE;
        return ns_parse_range(options.range, &draft->step, error) &&
               (!options.block ||
                ns_parse_count("--block", options.block, 1, NS_MAX_UNITS, &draft->step.block, error));
    }
    if (options.array) {
        draft->step.kind = NS_STEP_ARRAY;
        return ns_parse_array(options.array, &draft->step, draft->shape, error);
    }
    if (options.each_line)
        return read_lines(draft, error);
    if (options.csv)
        return read_sheet(draft, error);
    return !*lists || read_product(draft, lists, error);
}

static bool read_rules(NsStepSpec *step, GError **error)
{
    uint64_t retries = !options.once;
    if ((options.retries &&
         !ns_parse_count("--retries", options.retries, 0, NS_MAX_RETRIES, &retries, error)) ||
        (options.lease && !ns_parse_duration("--lease", options.lease, &step->lease, error)) ||
        (options.max_output && !ns_parse_size("--max-output", options.max_output, &step->max_output, error)))
        return false;
    if (options.once && retries)
        return ns_fail(error, NS_ERROR_USAGE, "--once allows no --retries");
    if (options.lease && step->lease < NS_MIN_LEASE)
        return ns_fail(error, NS_ERROR_USAGE, "--lease: the shortest is %s",
                       ns_duration_text(NS_MIN_LEASE).text);
    step->retries = (uint32_t)retries;
    step->once = options.once;
    step->shell = options.shell;
    return true;
}

static bool describe_job(NsDraft *draft, GError **error)
{
    if ((options.name && !ns_job_name_check(options.name, error)) ||
        !ns_options_check_settings("--env", options.settings, error))
        return false;
    if (!ns_draft_wants_sandbox())
        ns_environment_capture(draft->environment);
    ns_texts_add_all(draft->settings, options.settings);
    draft->folder = g_get_current_dir();
    draft->job = (NsJobSpec){ options.name, .environment = ns_texts_of(draft->environment),
                              .settings = ns_texts_of(draft->settings), .umask = umask(0) };
    umask(draft->job.umask);
    if (!ns_folder_describe(&draft->job.folder, draft->folder, error))
        return false;
    /* GLib answers "/" for a current folder that has been removed. */
    struct stat here;
    return (stat(".", &here) == 0 && here.st_ino == draft->job.folder.inode &&
            here.st_dev == draft->job.folder.device) ||
           ns_fail(error, NS_ERROR_USAGE, "the current folder no longer exists");
}

static bool check_shell(const NsStepSpec *step, GError **error)
{
    g_autoptr(GString) words = g_string_new(NULL);
    return ns_command_expand(step, &(NsSubtask){ 0, 1, { "", 1 } }, words) ||
           ns_fail(error, NS_ERROR_USAGE,
                   "--shell: a placeholder cannot stand in a here-document whose delimiter is quoted; "
                   "drop those quotes, or pass the value as an argument");
}

NsDraft *ns_draft_new(char **words, GError **error)
{
    g_autoptr(NsDraft) draft = g_new(NsDraft, 1);
    *draft = (NsDraft){
        .step = { .units = 1, .max_output = NS_DEFAULT_MAX_OUTPUT },
        .dry_run = options.dry_run,
        .command = g_string_new(NULL),
        .columns = g_string_new(NULL),
        .table = g_string_new(NULL),
        .environment = g_string_new(NULL),
        .settings = g_string_new(NULL),
        .shape = g_byte_array_new(),
        .outputs = g_string_new(NULL),
    };
    char **arguments = words;
    if (ns_draft_workflow_file())
        ns_texts_add(draft->command, ns_draft_workflow_file());
    for (; *words && !g_str_equal(*words, LIST_MARK); words++)
        ns_texts_add(draft->command, *words);
    draft->step.command = ns_texts_of(draft->command);
    if (!*draft->command->str) {
        ns_fail(error, NS_ERROR_USAGE, "there is no command to run; usage: -- COMMAND [ARG...], or -f FILE");
        return NULL;
    }
    if (!read_rules(&draft->step, error) || !describe_job(draft, error) || !read_units(draft, words, error))
        return NULL;
    draft->step.shape = ns_bytes_of_array(draft->shape);
    draft->step.columns = ns_texts_of(draft->columns);
    if (!check_shell(&draft->step, error) || !ns_draft_add_policy(draft, error) ||
        !ns_draft_add_sandbox(draft, error) || !ns_draft_add_flow(draft, arguments, error))
        return NULL;
    return g_steal_pointer(&draft);
}

void ns_draft_free(NsDraft *draft)
{
    GString *strings[] = { draft->command,     draft->columns,  draft->table,
                           draft->environment, draft->settings, draft->outputs };
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_string_free(strings[i], TRUE);
    g_byte_array_unref(draft->shape);
    g_clear_pointer(&draft->cargo, ns_cargo_free);
    g_clear_pointer(&draft->reducer_cargo, ns_cargo_free);
    g_clear_pointer(&draft->workflow, ns_workflow_free);
    g_free(draft->folder);
    g_free(draft);
}

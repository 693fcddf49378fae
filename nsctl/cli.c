/* The command line as a whole: finding the command, reading its options, running it. */
#include "common/files.h"
#include "nsctl/command.h"

#include <locale.h>
#include <stdio.h>
#include <unistd.h>

static const NsCommand *const *commands;

static const char *const usages[] = {
    [NS_TAKES_NOTHING] = "",
    [NS_TAKES_FILE] = "FILE",
    [NS_TAKES_OPTIONAL_FILE] = "[FILE]",
    [NS_TAKES_OPTIONAL_FOLDER] = "[DIR]",
    [NS_TAKES_IMPORT] = "[import FILE | forget NODE...]",
    [NS_TAKES_JOB] = "[JOB]",
    [NS_TAKES_JOBS] = "JOB...",
    [NS_TAKES_NODES] = "NODE...",
    [NS_TAKES_COMMAND] = "-- COMMAND [ARG...] [::: VALUE...]",
    [NS_TAKES_WORKFLOW] = "FILE [TARGET...]",
};

static char *state_folder;
static gboolean json, version, help;

static const GOptionEntry common_options[] = {
    NS_OPTION_TEXT("state-dir", &state_folder, "DIR", "The head's state folder (or set NS_STATE_DIR)"),
    NS_OPTION_FLAG("json", &json, "Print JSON"),
    G_OPTION_ENTRY_NULL,
};

static void print_overview(FILE *out)
{
    fputs(
        "Usage: nsctl [--state-dir DIR] COMMAND [OPTION...]\n\nRuns jobs on a nodesense pool.\n\nCommands:\n",
        out);
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "  %-9s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  nsctl run -- gzip ::: *.log\n"
          "  nsctl run --range 1-1000000 -- ./search {first} {last}\n"
          "  nsctl run -f pipeline.flow\n"
          "  nsctl status last\n\n"
          "`nsctl COMMAND --help` lists a command's options. JOB is an id, a name or `last`.\n",
          out);
}

static const NsCommand *find_command(const char *name, GError **error)
{
    for (size_t i = 0; commands[i]; i++)
        if (g_str_equal(commands[i]->name, name))
            return commands[i];
    ns_fail(error, NS_ERROR_USAGE, "there is no command '%s'; `nsctl --help` lists them", name);
    return NULL;
}

static bool parse_leading(int *argc, char ***argv, GError **error)
{
    static const GOptionEntry options[] = {
        { "help", 'h', 0, G_OPTION_ARG_NONE, &help, NULL, NULL },
        NS_OPTION_FLAG("version", &version, NULL),
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, common_options, NULL);
    return g_option_context_parse(context, argc, argv, error);
}

/* `argv` starts with the command's name. Returns the arguments, or NULL. */
static char **parse_command(const NsCommand *command, int argc, char **argv, GError **error)
{
    g_autofree char *title = g_strconcat("nsctl ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(usages[command->takes]);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    g_option_context_set_strict_posix(context, command->takes == NS_TAKES_COMMAND);
    for (size_t i = 0; i < G_N_ELEMENTS(command->options) && command->options[i]; i++)
        g_option_context_add_main_entries(context, command->options[i], NULL);
    g_option_context_add_main_entries(context, common_options, NULL);
    g_set_prgname(title);
    bool parsed = g_option_context_parse(context, &argc, &argv, error);
    g_set_prgname("nsctl");
    if (!parsed) {
        g_prefix_error(error, "%s: ", command->name);
        return NULL;
    }
    argv[argc] = NULL;
    return argv + (argv[1] && g_str_equal(argv[1], "--") ? 2 : 1);
}

static bool check_arguments(const NsCommand *command, NsCall *call, GError **error)
{
    static char *last[] = { "last", NULL };
    size_t count = g_strv_length(call->arguments);
    if (command->takes == NS_TAKES_JOB && count == 0)
        call->arguments = last;
    const bool right[] = {
        [NS_TAKES_NOTHING] = count == 0,
        [NS_TAKES_FILE] = count == 1,
        [NS_TAKES_OPTIONAL_FILE] = count <= 1,
        [NS_TAKES_OPTIONAL_FOLDER] = count <= 1,
        [NS_TAKES_IMPORT] = count == 0 || (count == 2 && g_str_equal(call->arguments[0], "import")) ||
                            (count > 1 && g_str_equal(call->arguments[0], "forget")),
        [NS_TAKES_JOB] = count <= 1,
        [NS_TAKES_JOBS] = count > 0,
        [NS_TAKES_NODES] = count > 0,
        [NS_TAKES_COMMAND] = true,
        [NS_TAKES_WORKFLOW] = true,
    };
    return right[command->takes] || ns_fail(error, NS_ERROR_USAGE, "usage: nsctl %s [OPTION...] %s",
                                            command->name, usages[command->takes]);
}

static bool hand_over(char **whole, GError **error)
{
    g_autofree char *program = ns_program_beside("nsctl-offline", error);
    if (!program)
        return false;
    execv(program, whole);
    return ns_fail_errno(error, NS_ERROR_FAILED, "cannot run %s", program);
}

static bool run_command(int argc, char **argv, char **whole, GError **error)
{
    const NsCommand *command = find_command(argv[0], error);
    if (command && !command->run)
        return hand_over(whole, error);
    NsCall call = { .arguments = command ? parse_command(command, argc, argv, error) : NULL };
    if (!call.arguments || !check_arguments(command, &call, error))
        return false;
    g_autoptr(NsClient) client = call.client = ns_client_new(state_folder);
    call.json = json;
    if (!command->run(&call, error))
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           ns_fail_errno(error, NS_ERROR_FAILED, "cannot write the output");
}

int ns_cli_main(const NsCommand *const *table, int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char **whole = g_memdup2(argv, ((size_t)argc + 1) * sizeof *argv);
    commands = table;
    g_set_prgname("nsctl");
    setlocale(LC_CTYPE, "");
    if (!parse_leading(&argc, &argv, &error))
        return ns_error_report(error);
    if (version) {
        printf("nsctl %s\n", PACKAGE_VERSION);
        return 0;
    }
    help |= argc > 1 && g_str_equal(argv[1], "help");
    if (help || argc == 1) {
        print_overview(help ? stdout : stderr);
        return help ? 0 : NS_ERROR_USAGE;
    }
    if (run_command(argc - 1, argv + 1, whole, &error))
        return 0;
    return error ? ns_error_report(error) : NS_ERROR_FAILED;
}

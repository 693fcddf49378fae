#include "agent/agent.h"
#include "common/architecture.h"
#include "common/files.h"
#include "common/host.h"
#include "common/options.h"
#include "common/quantity.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *folder, *join, *join_file, *cpus, *cache_size, *architecture, *serve, *serve_port, *health_period;
} Options;

static bool read_token(const Options *options, NsToken **token, GError **error)
{
    g_autofree char *text = g_strdup(options->join);
    if (options->join && options->join_file)
        return ns_fail(error, NS_ERROR_USAGE, "give --join or --join-file, not both");
    if (options->join_file && !g_file_get_contents(options->join_file, &text, NULL, error))
        return false;
    return !text || (*token = ns_token_from_text(text, error));
}

static bool complete(NsAgentSettings *settings, const Options *options, GError **error)
{
    uint64_t cpus = MIN(ns_cpu_count(), NS_MAX_CPUS);
    uint64_t port = 0;
    if (!settings->name)
        settings->name =
            g_strcanon(g_strndup(g_get_host_name(), MIN(strcspn(g_get_host_name(), "."), NS_MAX_NODE_NAME)),
                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-');
    if ((options->cpus && !ns_parse_count("--cpus", options->cpus, 1, NS_MAX_CPUS, &cpus, error)) ||
        !ns_parse_size("--cache-size", options->cache_size ? options->cache_size : "20G",
                       &settings->cache_size, error) ||
        (options->serve_port &&
         !ns_parse_count("--serve-port", options->serve_port, 1, UINT16_MAX, &port, error)) ||
        !ns_options_switch("--serve", options->serve, &settings->serves, error) ||
        !ns_parse_duration("--health-period", options->health_period ? options->health_period : "1m",
                           &settings->health_period, error) ||
        !ns_node_name_check(settings->name, error) ||
        !ns_options_check_settings("--task-env", settings->task_env, error))
        return false;
    if (settings->health_period < 0.1)
        return ns_fail(error, NS_ERROR_USAGE, "--health-period: it must be at least 100ms");
    settings->cpus = (uint32_t)cpus;
    settings->serve_port = (uint16_t)port;
    if (settings->site && strlen(settings->site) > NS_MAX_NODE_NAME)
        return ns_fail(error, NS_ERROR_USAGE, "--site: a name is at most %d bytes", NS_MAX_NODE_NAME);
    if (!settings->wtmp)
        settings->wtmp = g_strdup("/var/log/wtmp");
    settings->architecture =
        options->architecture ? ns_architecture_named(options->architecture) : ns_architecture_own();
    g_autofree char *folder = options->folder ? g_strdup(options->folder) : ns_state_default("agent");
    /* Under root, other users' tasks must be able to reach their sandboxes. */
    if (!ns_make_folder(folder, geteuid() == 0 ? 0711 : 0700, error))
        return false;
    settings->folder = realpath(folder, NULL);
    return settings->folder || ns_fail_errno(error, NS_ERROR_USAGE, "cannot use the state folder %s", folder);
}

/* Any user can read a command line. */
static void hide_token(char **argv, const char *token)
{
    for (; token && *token && *argv; argv++)
        if (g_str_has_suffix(*argv, token))
            memset(*argv + strlen(*argv) - strlen(token), 'x', strlen(token));
}

int main(int argc, char **argv)
{
    static NsAgentSettings settings;
    static Options options;
    static const GOptionEntry entries[] = {
        NS_OPTION_TEXT("state-dir", &options.folder, "DIR", "Keep the node's key and unsent results here"),
        NS_OPTION_TEXT("join", &options.join, "TOKEN", "Enrol with this token from `nsctl token`"),
        NS_OPTION_TEXT("join-file", &options.join_file, "FILE", "Read the token from this file"),
        NS_OPTION_TEXT("name", &settings.name, "NAME", "Enrol under this name (default: the host's)"),
        NS_OPTION_TEXT("site", &settings.site, "NAME", "The room, rack or cluster that it is in"),
        NS_OPTION_TEXT("serve", &options.serve, "on|off",
                       "Pass data on to nodes nearby, if asked (default: on)"),
        NS_OPTION_TEXT("serve-port", &options.serve_port, "PORT",
                       "Listen for them here (default: any free port)"),
        NS_OPTION_TEXT("wtmp", &settings.wtmp, "FILE", "The machine's log of boots (default: /var/log/wtmp)"),
        NS_OPTION_TEXT("cpus", &options.cpus, "N", "Run this many subtasks at once (default: one a CPU)"),
        NS_OPTION_TEXT("cache-size", &options.cache_size, "SIZE",
                       "Keep this much of past jobs' inputs (default: 20G)"),
        NS_OPTION_TEXT("arch", &options.architecture, "NAME",
                       "Take shipped binaries of this architecture (default: its own)"),
        NS_OPTION_TEXT("health-check", &settings.health_check, "COMMAND",
                       "Take no new work while this shell command fails"),
        NS_OPTION_TEXT("health-period", &options.health_period, "DURATION",
                       "Run it this often (default: 1m)"),
        NS_OPTION_LIST("task-env", &settings.task_env, "K=V", "Set this variable for every task"),
        NS_OPTION_LIST("allow-user", &settings.allowed_users, "USER",
                       "Run this user's jobs under the agent's own account"),
        G_OPTION_ENTRY_NULL,
    };
    static const NsDaemonOptions description = {
        .summary = "Makes this machine a node of a nodesense pool.",
        .examples = "Examples:\n"
                    "  nsagent --join-file token.txt   the first start\n"
                    "  nsagent --cpus 4                any later one\n",
        .group = "agent",
        .entries = entries,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(NsToken) token = NULL;
    g_set_prgname("nsagent");
    umask(077);
    settings.argv = g_memdup2(argv, ((size_t)argc + 1) * sizeof *argv); /* parsing takes words out of argv */
    if (!ns_options_parse(&description, argc, argv, &error) || !read_token(&options, &token, &error) ||
        !complete(&settings, &options, &error))
        return ns_error_report(error);
    hide_token(settings.argv, options.join);
    return ns_agent_run(&settings, token, &error) ? 0 : ns_error_report(error);
}

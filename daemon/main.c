#include "common/files.h"
#include "common/options.h"
#include "common/quantity.h"
#include "daemon/head.h"
#include "topology/topology.h"

#include <math.h>
#include <openssl/crypto.h>
#include <sys/resource.h>
#include <sys/stat.h>

static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool read_topology(const char *path, NsHeadOptions *options, GError **error)
{
    static NsTopology *topology;
    if (!(topology = ns_topology_read(path, error)))
        return false;
    NsNetwork *network = topology->network;
    g_autofree char *host = g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
    const char *const names[] = { "head", g_get_host_name(), host };
    for (size_t i = 0; i < G_N_ELEMENTS(names) && network->head == NS_NO_VERTEX; i++)
        network->head = ns_network_find(network, names[i]);
    if (network->head == NS_NO_VERTEX)
        return ns_fail(error, NS_ERROR_USAGE,
                       "%s does not say where the head is; name a vertex 'head' or '%s'", path, host);

    for (guint i = 0; i < topology->assumed->len; i++)
        ns_log("%s: %s", path, (const char *)g_ptr_array_index(topology->assumed, i));
    options->topology = network;
    return true;
}

static bool read_period(const char *option, const char *text, double *seconds, GError **error)
{
    *seconds = INFINITY;
    return g_str_equal(text, "off") ||
           (ns_parse_duration(option, text, seconds, error) &&
            (*seconds >= 1 || ns_fail(error, NS_ERROR_USAGE, "%s: it must be at least 1s, or off", option)));
}

int main(int argc, char **argv)
{
    static NsHeadOptions options;
    static char *keep;
    static char *keep_jobs;
    static char *backup_period;
    static char *restore;
    static char *servers;
    static char *topology;
    static const GOptionEntry entries[] = {
        NS_OPTION_TEXT("state-dir", &options.folder, "DIR", "Keep the pool's state here"),
        NS_OPTION_TEXT("listen", &options.listen, "HOST:PORT", "Accept agents here (default: loopback only)"),
        NS_OPTION_LIST("advertise", &options.advertise, "HOST:PORT", "Put this address in join tokens"),
        NS_OPTION_TEXT("keep-content", &keep, "DURATION",
                       "Keep used inputs and fetched files this long (default: 1h)"),
        NS_OPTION_TEXT("keep-jobs", &keep_jobs, "DURATION|off",
                       "Delete jobs that ended this long ago (default: 90d)"),
        NS_OPTION_TEXT("backup-period", &backup_period, "DURATION|off",
                       "Back the state up this often (default: 1d)"),
        NS_OPTION_TEXT("restore", &restore, "DIR|latest",
                       "Put this backup in the place of the state, and exit"),
        NS_OPTION_TEXT("servers", &servers, "on|off", "Let nodes pass data to each other (default: on)"),
        NS_OPTION_LIST("never-serve", &options.never_serve, "NODE",
                       "Never have a node of this name or pattern listen"),
        NS_OPTION_TEXT("topology", &topology, "FILE",
                       "Take the network from this file instead of probing it"),
        G_OPTION_ENTRY_NULL,
    };
    static const NsDaemonOptions description = {
        .summary = "The head of a nodesense pool: stores jobs, plans them, and hands them to agents.",
        .examples = "Examples:\n"
                    "  nsplannerd                         agents on this machine only\n"
                    "  nsplannerd --listen 0.0.0.0:7439   agents anywhere, given a token\n",
        .group = "head",
        .entries = entries,
    };
    g_autoptr(GError) error = NULL;
    g_set_prgname("nsplannerd");
    if (!ns_options_parse(&description, argc, argv, &error) ||
        !ns_options_switch("--servers", servers, &options.servers, &error) ||
        !ns_parse_duration("--keep-content", keep ? keep : "1h", &options.keep_content, &error) ||
        !read_period("--keep-jobs", keep_jobs ? keep_jobs : "90d", &options.keep_jobs, &error) ||
        !read_period("--backup-period", backup_period ? backup_period : "1d", &options.backup_period,
                     &error) ||
        (topology && !read_topology(topology, &options, &error)))
        return ns_error_report(error);
    g_autofree char *folder = options.folder ? options.folder : ns_state_default("head");
    options.folder = g_canonicalize_filename(folder, NULL);
    umask(077);
    if (restore)
        return ns_head_restore(options.folder, restore, &error) ? 0 : ns_error_report(error);
    allow_many_descriptors();
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL); /* threads may be using it when the process ends */
    return ns_head_run(&options, &error) ? 0 : ns_error_report(error);
}

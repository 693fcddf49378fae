#include "common/files.h"
#include "common/options.h"
#include "common/quantity.h"
#include "daemon/head.h"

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

int main(int argc, char **argv)
{
    static NsHeadOptions options;
    static char *keep;
    static const GOptionEntry entries[] = {
        NS_OPTION_TEXT("state-dir", &options.folder, "DIR", "Keep the pool's state here"),
        NS_OPTION_TEXT("listen", &options.listen, "HOST:PORT", "Accept agents here (default: loopback only)"),
        NS_OPTION_LIST("advertise", &options.advertise, "HOST:PORT", "Put this address in join tokens"),
        NS_OPTION_TEXT("keep-content", &keep, "DURATION",
                       "Keep used inputs and fetched files this long (default: 1h)"),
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
        !ns_parse_duration("--keep-content", keep ? keep : "1h", &options.keep_content, &error))
        return ns_error_report(error);
    g_autofree char *folder = options.folder ? options.folder : ns_state_default("head");
    options.folder = g_canonicalize_filename(folder, NULL);
    umask(077);
    allow_many_descriptors();
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL); /* threads may be using it when the process ends */
    return ns_head_run(&options, &error) ? 0 : ns_error_report(error);
}

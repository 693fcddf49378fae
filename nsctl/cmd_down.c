#include "common/files.h"
#include "nsctl/command.h"
#include "nsctl/pool.h"
#include "nsctl/show.h"

static bool run(const NsCall *call, GError **error)
{
    g_autofree char *folder = call->client->named ? g_strdup(call->client->folder) : ns_state_of_user("head");
    bool was_up = ns_state_holder(folder) > 0;
    if (g_file_test(folder, G_FILE_TEST_EXISTS) && !ns_pool_down(folder, error))
        return false;
    g_autoptr(json_object) answer = json_object_new_object();
    ns_json_set_bool(answer, "stopped", was_up);
    if (!ns_show_json(call->json, answer))
        ns_say(was_up ? "the pool in %s has stopped; its jobs go on after `nsctl up`"
                      : "no pool was up in %s",
               folder);
    return true;
}

const NsCommand ns_command_down = {
    .name = "down",
    .summary = "Stop the pool that `up` started; its jobs are kept",
    .examples = "  nsctl down\n",
    .run = run,
};

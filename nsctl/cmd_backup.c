/* backup, and its kin restore and check. */
#include "common/files.h"
#include "common/tree.h"
#include "nsctl/command.h"
#include "nsctl/show.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_out(const char *backup, const char *target, GError **error)
{
    g_autofree char *content = g_build_filename(backup, ".", NULL);
    return ns_copy_tree(content, target, false, error) && ns_sync_disk(target, error);
}

/* The folder comes first, since each backup displaces an older one at the head. It will have the pool's key
 * and every user's jobs, so nobody else may enter it. */
static bool back_up(const NsCall *call, GError **error)
{
    const char *target = call->arguments[0];
    if (target && mkdir(target, 0700) != 0)
        return ns_fail_errno(error, NS_ERROR_USAGE, "cannot make the folder %s", target);
    g_autoptr(json_object) answer = ns_client_query(call->client, "backup", NULL, 0, error);
    if (!answer || (target && !copy_out(ns_json_text(answer, "path"), target, error))) {
        if (target)
            ns_remove_tree(target);
        return false;
    }
    if (target)
        ns_json_set_text(answer, "path", target);
    if (!ns_show_json(call->json, answer))
        puts(ns_json_text(answer, "path"));
    return true;
}

static bool restore(const NsCall *call, GError **error)
{
    g_autofree char *program = ns_program_beside("nsplannerd", error);
    g_autofree char *folder =
        call->client->folder ? g_strdup(call->client->folder) : ns_state_of_user("head");
    if (!program)
        return false;
    execl(program, program, "--state-dir", folder, "--restore",
          call->arguments[0] ? call->arguments[0] : "latest", NULL);
    return ns_fail_errno(error, NS_ERROR_FAILED, "cannot run %s", program);
}

static bool check(const NsCall *call, GError **error)
{
    g_autoptr(json_object) answer = ns_client_query(call->client, "check", NULL, 0, error);
    if (!answer)
        return false;
    json_object *faults = json_object_object_get(answer, "faults");
    if (ns_show_json(call->json, answer))
        return !ns_json_length(faults);
    for (size_t i = 0; i < ns_json_length(faults); i++)
        puts(json_object_get_string(json_object_array_get_idx(faults, i)));
    if (ns_json_length(faults))
        return ns_fail(error, NS_ERROR_FAILED,
                       "the head's state is damaged; stop the head, and `nsctl restore` a backup");
    uint64_t files = ns_json_count(answer, "files");
    printf("The database and %s stored file%s are sound.\n", ns_count_text(files).text, ns_plural(files));
    return true;
}

const NsCommand ns_command_backup = {
    .name = "backup",
    .summary = "Save the head's state while jobs run, and copy it to a new folder if one is given",
    .examples = "  nsctl backup /mnt/safe/pool-monday\n",
    .takes = NS_TAKES_OPTIONAL_FOLDER,
    .run = back_up,
};

const NsCommand ns_command_restore = {
    .name = "restore",
    .summary = "Put a backup, or the head's latest, in the place of a stopped head's state",
    .examples = "  nsctl restore\n"
                "  nsctl --state-dir /var/lib/nodesense/head restore /mnt/safe/pool-monday\n",
    .takes = NS_TAKES_OPTIONAL_FOLDER,
    .run = restore,
};

const NsCommand ns_command_check = {
    .name = "check",
    .summary = "Check the head's database and stored files for damage",
    .examples = "  nsctl check\n",
    .run = check,
};

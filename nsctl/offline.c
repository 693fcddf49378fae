/* nsctl-offline, which nsctl executes for the commands that need GSL. */
#include "nsctl/command.h"

static const NsCommand *const commands[] = {
    &ns_command_analyze, &ns_command_place, &ns_command_plan, &ns_command_report, &ns_command_sim, NULL,
};

int main(int argc, char **argv)
{
    return ns_cli_main(commands, argc, argv);
}

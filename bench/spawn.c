/* Runs a program COUNT times on SLOTS slots and does nothing else: the floor for any job manager. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static bool child_succeeds(void)
{
    int status;
    return wait(&status) > 0 && status == 0;
}

static bool run_once(char **command)
{
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is measured
    if (vfork() == 0) {
        execv(command[0], command);
        _exit(127);
    }
    return child_succeeds();
}

static bool run_repeatedly(char **command, long count)
{
    while (count > 0 && run_once(command))
        count--;
    return count == 0;
}

int main(int argc, char **argv)
{
    long slots = argc > 3 ? strtol(argv[1], NULL, 10) : 0;
    long count = argc > 3 ? strtol(argv[2], NULL, 10) : 0;
    if (slots < 1 || count < 1) {
        fputs("usage: spawn SLOTS COUNT /PATH/TO/PROGRAM [ARG...]\n", stderr);
        return 2;
    }
    for (long slot = 0; slot < slots; slot++)
        if (fork() == 0)
            _exit(!run_repeatedly(argv + 3, (count + slot) / slots));
    bool succeeded = true;
    for (long slot = 0; slot < slots; slot++)
        succeeded &= child_succeeds();
    return !succeeded;
}

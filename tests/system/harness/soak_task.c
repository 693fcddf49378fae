/* soak_task LOCKS FIRST LAST prints its units. Unless LOCKS is "-" it locks that file's bytes of those
 * numbers while it runs, and notes in `overlaps` if another attempt holds one. A few units take long, leave a
 * daemon behind, or make a file. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool note(const char *path, long unit)
{
    return dprintf(open(path, O_WRONLY | O_CREAT | O_APPEND, 0644), "%ld\n", unit) > 0;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long first = strtol(argv[2], NULL, 10);
    long last = strtol(argv[3], NULL, 10);
    struct flock units = { F_WRLCK, SEEK_SET, first, last - first + 1 };
    if (strcmp(argv[1], "-") == 0) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s.%ld", getenv("NS_JOB"), first);
        if (first % 100 == 0 && !note(name, first))
            return 1;
    } else if (fcntl(open(argv[1], O_WRONLY | O_CREAT, 0644), F_OFD_SETLK, &units) != 0) {
        note("overlaps", first);
    }
    if (first % 1000 == 7 && fork() == 0 && setsid() > 0)
        pause();
    usleep(first % 500 == 1 ? 5000000 : 20000);
    for (long unit = first; unit <= last; unit++)
        printf("%ld\n", unit);
    return 0;
}

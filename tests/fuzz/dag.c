/* Other tools' workflows, as `nsctl sim` reads them. */
#include "tests/fuzz/fuzz.h"

#include "nsctl/dag/dag.h"

void fuzz_dag(NsBytes input)
{
    GError *error = NULL;
    g_autoptr(NsDag) dag = ns_dag_read(fuzz_file(input), &error);
    fuzz_verdict(dag, &error);
}

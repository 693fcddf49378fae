/* Targets for libFuzzer, which scripts/fuzz runs. NS_FUZZ names the one to use, and seeds/ has its samples.
 *
 * A target gives its input to parsers, and then uses what they accept as the product would. */
#pragma once

#include "common/bytes.h"
#include "common/error.h"

typedef void FuzzTarget(NsBytes input);
FuzzTarget fuzz_wire, fuzz_log, fuzz_table, fuzz_words, fuzz_workflow, fuzz_dag;

/* The path of a file that holds the input, until the next call. */
const char *fuzz_file(NsBytes input);

/* Up to its first NUL. Free with g_free. */
char *fuzz_text(NsBytes input);

/* Ends the run unless a parser has either accepted its input or said why not. Clears the error. */
bool fuzz_verdict(bool accepted, GError **error);

/* Reading a log from a text, for the tests of the importers. */
#pragma once

#include "logger/import.h"
#include "tests/unit/test.h"

/* "a@site: up 0, lost 10; b: up 0; until 20", or the error, in which the file is named "log". */
const char *test_import(NsBytes content, NsImportOptions options);

/* The notes of the last import, a line each. */
const char *test_import_notes(void);

#define IMPORT(text, ...) \
    test_import((NsBytes){ (const uint8_t *)(text), strlen(text) }, (NsImportOptions){ __VA_ARGS__ })

#define EXPECT_PART(text, part) \
    do { \
        const char *whole = text; \
        EXPECT(strstr(whole, part), "'%s' lacks '%s'", whole, part); \
    } while (0)

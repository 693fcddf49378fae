/* Users' bytes, shown safely: valid UTF-8, no control characters, and nothing lost. */
#pragma once

#include "common/bytes.h"

/* Whether the text can be shown as it is. */
bool ns_is_printable(const char *text);

/* The word as bash would read it back: bare, 'quoted' or $'escaped'. Free with g_free. */
char *ns_quote(const char *word);

/* The words, each quoted, with spaces between. Free with g_free. */
char *ns_quote_all(NsTexts words);

/* The words that logs use for states and causes. */
#pragma once

#include "logger/import.h"

typedef enum {
    NS_STATE_HOLDS,  /* holds until the node's next row */
    NS_STATE_BINARY, /* the same, but only by habit is 1 up */
    NS_STATE_OPENS,  /* starts one fault, of which several may be open */
    NS_STATE_CLOSES,
} NsStateKind;

typedef struct {
    NsCause cause; /* NS_CAUSES for an unknown word */
    NsStateKind kind;
} NsStateWord;

/* Letter case does not count. The options' words come first. */
NsStateWord ns_state_named(const NsImportOptions *options, const char *word);

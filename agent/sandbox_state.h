/* The inside of a sandbox, shared by sandbox.c, staging.c, harvest.c and products.c only. */
#pragma once

#include "agent/sandbox.h"

/* Something that we put there, and how it looked then. */
typedef struct {
    char *path;
    struct stat status;
    bool common; /* it stays for the next attempt */
    bool linked;
    bool seen; /* unchanged, in the latest survey */
} Staged;

/* Something that the attempt made or changed. */
typedef struct {
    char *path;
    struct stat status;
} Change;

typedef struct {
    const Staged *staged;
    NsFd fd;
} Lease;

/* A small output that stays after its attempt, since the next step of a chain will read it. */
typedef struct {
    char *path; /* or NULL */
    NsDigest digest;
} Leftover;

struct NsSandbox {
    const char *state, *user;
    const NsAccount *account;
    uint64_t step_id;
    const NsStepSpec *step;
    char *path;
    NsFd home, files; /* -1 until they are built */
    NsTree tree;
    GHashTable *staged; /* path -> Staged */
    GPtrArray *linked;  /* Staged */
    GArray *leases;     /* Lease */
    bool complete;      /* all the common inputs are there */
    bool copies_only;
    char *checkpoint;
    GArray *changes; /* Change, a folder before what is in it */
    bool surveyed;
    Leftover leftover;
};

/* staging.c. Each is called, and returns, with the runner's own rights. */
bool staging_add_bundle(NsSandbox *sandbox, const NsBundle *bundle, bool common, bool may_link,
                        GError **error);
bool staging_add_portions(NsSandbox *sandbox, NsBytes portions, bool may_link, GError **error);
bool staging_take_leftover(NsSandbox *sandbox, NsBytes portions); /* false unless it is among them */
bool staging_add_parents(NsSandbox *sandbox, const char *path, GError **error);
bool staging_add_checkpoint(NsSandbox *sandbox, uint64_t attempt, GError **error);

/* harvest.c: fills `changes`, with the account's rights. */
bool harvest_survey(NsSandbox *sandbox, GError **error);

/* With the same rights: a file with no name that holds the folder's archive, without its times; or -1. */
int harvest_pack_folder(NsSandbox *sandbox, const char *path, GError **error);

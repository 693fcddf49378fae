/* What can happen to a node. Each event starts a spell of its timeline. */
#pragma once

#include <stdbool.h>

/* The numbers travel and are stored: add to the end only. */
typedef enum {
    NS_CAUSE_NONE,        /* the node is up */
    NS_CAUSE_UNOBSERVED,  /* nobody was watching, so nothing is known */
    NS_CAUSE_LOST,        /* it went without a word, and nothing more is known */
    NS_CAUSE_STOPPED,     /* its agent was told to stop */
    NS_CAUSE_LINK,        /* the head could not reach it, but it stayed up */
    NS_CAUSE_CRASH,       /* the machine crashed or lost power */
    NS_CAUSE_SHUTDOWN,    /* the machine was shut down or rebooted in good order */
    NS_CAUSE_SUSPEND,     /* the machine slept */
    NS_CAUSE_AGENT,       /* only its agent died */
    NS_CAUSE_DRAINED,     /* it was taken out of service on purpose */
    NS_CAUSE_QUARANTINED, /* it broke subtasks that other nodes could run */
    NS_CAUSE_UNHEALTHY,   /* its health check failed */
    NS_CAUSES
} NsCause;

typedef struct {
    double time; /* Unix seconds */
    NsCause cause;
} NsEvent;

/* What a spell counts as. */
typedef enum {
    NS_SPELL_UP,      /* also while only its link is lost */
    NS_SPELL_FAILED,  /* an unannounced loss of the node's work */
    NS_SPELL_OFF,     /* announced and no failure, but the node's own habit, so a forecast must expect it */
    NS_SPELL_HELD,    /* the pool's own doing; it censors the up spell before it */
    NS_SPELL_UNKNOWN, /* it censors too, and is neither uptime nor downtime */
} NsSpellKind;

NsSpellKind ns_cause_kind(NsCause cause);
bool ns_cause_is_failure(NsCause cause);

const char *ns_cause_name(NsCause cause);

/* NS_CAUSES if no cause has this name. */
NsCause ns_cause_named(const char *name);

/* The rows of the table of survival curves, which its page and its chart share. */
#pragma once

#include "analyzer/report/document.h"
#include "analyzer/survival.h"

/* The points of one curve follow each other. The pool's curves come first, then the sites' by size. */
typedef struct {
    const char *site; /* NULL for the pool */
    const char *spells;
    NsSpellKind kind;
    NsStep step;
    const NsWeibull *fit;
} NsCurvePoint;

NsChart ns_chart_curves;

/* Follows a job's median step from window to window, and tells a change of pace from noise. */
#ifndef GPUAUDIT_PLAN_SOAK_TEMPO_H
#define GPUAUDIT_PLAN_SOAK_TEMPO_H

#include "util/base.h"

/* TEMPO_STREAK windows in a row make a change. The first TEMPO_OPENING are taken on trust. */
enum { TEMPO_MEMORY = 16, TEMPO_STREAK = 2, TEMPO_OPENING = 3 };
#define TEMPO_LEAST_RISE 0.25

struct beat {
    double at_s;
    double median_us;
};

enum tempo_news {
    TEMPO_STEADY,
    TEMPO_SLOWED, /* from its usual pace, or from one that was slow already */
    TEMPO_STILL_SLOW,
    TEMPO_RECOVERED,
};

/* A zeroed one knows nothing yet. */
struct tempo {
    size_t windows;
    struct beat opening[TEMPO_OPENING];
    double learnt_us[TEMPO_MEMORY];
    size_t learnt;
    size_t slower; /* the latest windows that were, in a row */
    size_t faster;
    double mildest_us; /* of the slower */
    double sound_s;    /* the last window that was not slower */
    double changed_s;  /* the first of the latest row, slower or faster */
    /* Since the last TEMPO_SLOWED; slow_us is 0 at the usual pace. */
    double before_us;
    double slow_us;
    double latest_us; /* of the window that gave that news, until the next; else 0 */
};

enum tempo_news tempo_take(struct tempo *tempo, double at_s, double median_us);
/* The pace that the opening has kept for two windows, if it has just ended; else NAN. */
double tempo_opening_us(const struct tempo *tempo);
/* The opening that has just ended was slow already. Leaves the tempo as TEMPO_SLOWED does. */
void tempo_unlearn(struct tempo *tempo, double usual_us);

#endif

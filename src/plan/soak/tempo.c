#include "plan/soak/tempo.h"

#include "util/stats.h"

#include <math.h>

/* A slower window is so by this many median deviations, too. */
#define DEVIATIONS 6

static double rise_beyond_noise(const struct tempo *tempo, double usual_us)
{
    double deviations[TEMPO_MEMORY];
    for (size_t i = 0; i < tempo->learnt; i++)
        deviations[i] = fabs(tempo->learnt_us[i] / usual_us - 1);
    return fmax(TEMPO_LEAST_RISE, DEVIATIONS * stats_median(deviations, tempo->learnt));
}

static enum tempo_news take_slower(struct tempo *tempo, double at_s, double median_us,
                                   double level_us)
{
    tempo->faster = 0;
    tempo->mildest_us = tempo->slower ? fmin(tempo->mildest_us, median_us) : median_us;
    if (!tempo->slower++)
        tempo->changed_s = at_s;
    if (tempo->slower < TEMPO_STREAK)
        return tempo->slow_us > 0 ? TEMPO_STILL_SLOW : TEMPO_STEADY;
    tempo->slower = 0;
    tempo->before_us = level_us;
    tempo->slow_us = tempo->mildest_us;
    tempo->latest_us = median_us;
    return TEMPO_SLOWED;
}

/* The window in which a slowdown began was slow only in part, as the two after it show. */
static void settle(struct tempo *tempo, double median_us)
{
    tempo->slow_us = fmax(tempo->slow_us, fmin(tempo->latest_us, median_us));
    tempo->latest_us = 0;
}

static enum tempo_news take_faster(struct tempo *tempo, double at_s)
{
    if (!tempo->faster++)
        tempo->changed_s = at_s;
    if (tempo->faster < TEMPO_STREAK)
        return TEMPO_STEADY;
    tempo->faster = 0;
    tempo->slow_us = 0;
    return TEMPO_RECOVERED;
}

enum tempo_news tempo_take(struct tempo *tempo, double at_s, double median_us)
{
    settle(tempo, median_us);
    const bool slow = tempo->slow_us > 0;
    const double usual_us = stats_median(tempo->learnt_us, tempo->learnt);
    const double level_us = slow ? tempo->slow_us : usual_us;
    const double rise = rise_beyond_noise(tempo, usual_us);
    if (tempo->windows < TEMPO_OPENING)
        tempo->opening[tempo->windows] = (struct beat){at_s, median_us};
    tempo->windows++;
    if (tempo->learnt >= TEMPO_OPENING && median_us > level_us * (1 + rise))
        return take_slower(tempo, at_s, median_us, level_us);
    tempo->slower = 0;
    tempo->sound_s = at_s;
    /* Less than it took to be called slow, so that a job on the line does not come and go. */
    if (slow && median_us < usual_us * (1 + rise * 3 / 4))
        return take_faster(tempo, at_s);
    tempo->faster = 0;
    if (!slow && tempo->learnt < TEMPO_MEMORY)
        tempo->learnt_us[tempo->learnt++] = median_us;
    return slow ? TEMPO_STILL_SLOW : TEMPO_STEADY;
}

double tempo_opening_us(const struct tempo *tempo)
{
    if (tempo->windows != TEMPO_OPENING)
        return NAN;
    return fmin(tempo->opening[TEMPO_OPENING - 2].median_us,
                tempo->opening[TEMPO_OPENING - 1].median_us);
}

void tempo_unlearn(struct tempo *tempo, double usual_us)
{
    const struct beat *first = tempo->opening;
    const bool began_sound = first->median_us < (usual_us + tempo_opening_us(tempo)) / 2;
    tempo->sound_s = began_sound ? first->at_s : 0;
    tempo->changed_s = first[began_sound].at_s;
    tempo->before_us = usual_us;
    tempo->slow_us = tempo->opening[TEMPO_OPENING - 1].median_us;
    for (size_t i = 0; i < tempo->learnt; i++)
        tempo->learnt_us[i] = usual_us;
}

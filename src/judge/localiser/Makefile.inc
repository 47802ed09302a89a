libgpuaudit_a_SOURCES += \
	src/judge/localiser/agenda.c \
	src/judge/localiser/agenda.h \
	src/judge/localiser/cohort.c \
	src/judge/localiser/cohort.h \
	src/judge/localiser/cohort_islands.c \
	src/judge/localiser/cohort_parts.h \
	src/judge/localiser/cohort_survey.c \
	src/judge/localiser/dossier.c \
	src/judge/localiser/dossier.h \
	src/judge/localiser/localise.c \
	src/judge/localiser/localise.h \
	src/judge/localiser/outward.c \
	src/judge/localiser/outward.h \
	src/judge/localiser/ruling.c \
	src/judge/localiser/ruling.h \
	src/judge/localiser/ruling_islands.c \
	src/judge/localiser/ruling_leaves.c \
	src/judge/localiser/ruling_majority.c \
	src/judge/localiser/ruling_mates.c \
	src/judge/localiser/ruling_norm.c \
	src/judge/localiser/ruling_outsiders.c \
	src/judge/localiser/ruling_paths.c \
	src/judge/localiser/ruling_tier.c

libgpuaudit_a_SOURCES += \
	src/plan/acceptance/encore.c \
	src/plan/acceptance/encore.h \
	src/plan/acceptance/merge.c \
	src/plan/acceptance/merge.h \
	src/plan/acceptance/merge_doubts.c \
	src/plan/acceptance/merge_faults.c \
	src/plan/acceptance/merge_gaps.c \
	src/plan/acceptance/merge_pairs.c \
	src/plan/acceptance/merge_parts.h \
	src/plan/acceptance/merge_refusals.c \
	src/plan/acceptance/merge_stale.c

libgpuaudit_a_SOURCES += \
	src/judge/answer.c \
	src/judge/answer.h \
	src/judge/basis.c \
	src/judge/basis.h \
	src/judge/check.c \
	src/judge/check.h \
	src/judge/corrupt.c \
	src/judge/evidence.c \
	src/judge/evidence.h \
	src/judge/findings.c \
	src/judge/findings.h \
	src/judge/incidents.c \
	src/judge/incidents.h \
	src/judge/judge.c \
	src/judge/judge.h \
	src/judge/origins.c \
	src/judge/origins.h \
	src/judge/roll.c \
	src/judge/roll.h \
	src/judge/subjects.c \
	src/judge/subjects.h \
	src/judge/unseen.c
EXTRA_DIST += src/judge/checks.def

include src/judge/gpu/Makefile.inc
include src/judge/load/Makefile.inc
include src/judge/host/Makefile.inc
include src/judge/rdma/Makefile.inc
include src/judge/env/Makefile.inc
include src/judge/perf/Makefile.inc
include src/judge/site/Makefile.inc
include src/judge/attendance/Makefile.inc
include src/judge/drift/Makefile.inc
include src/judge/history/Makefile.inc
include src/judge/soak/Makefile.inc
include src/judge/jobs/Makefile.inc
include src/judge/switches/Makefile.inc
include src/judge/tune/Makefile.inc
include src/judge/profile/Makefile.inc
include src/judge/localiser/Makefile.inc
include src/judge/pairs/Makefile.inc
include src/judge/inside/Makefile.inc
include src/judge/odd/Makefile.inc
include src/judge/sets/Makefile.inc
include src/judge/classes/Makefile.inc

libgpuaudit_a_SOURCES += \
	src/judge/history/clearance.c \
	src/judge/history/clearance.h \
	src/judge/history/news.c \
	src/judge/history/news.h \
	src/judge/history/panel.c \
	src/judge/history/panel.h \
	src/judge/history/trends.c \
	src/judge/history/trends.h \
	src/judge/history/visits.c \
	src/judge/history/visits.h \
	src/judge/history/yardstick.c \
	src/judge/history/yardstick.h \
	src/judge/history/yardstick_pairs.c \
	src/judge/history/yardstick_pairs.h
EXTRA_DIST += src/judge/history/checks.def

check_LIBRARIES += tests/history/libnight.a
tests_history_libnight_a_SOURCES = tests/history/night.c tests/history/night.h
tests_history_drift_LDADD = tests/history/libnight.a tests/sim/librig.a $(LDADD)
tests_history_news_LDADD = $(tests_history_drift_LDADD)
tests_history_peers_LDADD = $(tests_history_drift_LDADD)

check_PROGRAMS += tests/history/drift tests/history/news tests/history/peers
HISTORY_TESTS = tests/history/cron.t tests/history/killed.t tests/history/store.t
TESTS += tests/history/drift tests/history/news tests/history/peers $(HISTORY_TESTS)
EXTRA_DIST += $(HISTORY_TESTS)

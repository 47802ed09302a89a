AC_PREREQ([2.69])
AC_INIT([gpuaudit], [1.0.0])
AC_CONFIG_SRCDIR([src/model/run.h])
AC_CONFIG_AUX_DIR([m4/aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([src/config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_PROG_RANLIB
AC_PROG_AWK
AC_PROG_SED
AM_PROG_AR
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([install pkg-config, whose macros are missing])])
PKG_PROG_PKG_CONFIG
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([log10], [m])

GA_DEVELOPER_FLAGS
GA_MPI
# 2.10 has json_dumpb and keeps keys in order; hwloc 2 has the present I/O object tree.
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.10])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([EXPAT], [expat >= 2.1])
GA_VERBS
GA_NVIDIA
GA_AMD
GA_ICONV
AM_CONDITIONAL([HAVE_GPUS], [test $ga_nvidia = yes || test $ga_amd = yes])

# Under cron, PATH lacks what modules add to it.
AC_PATH_PROG([ga_sinfo], [sinfo], [/usr/bin/sinfo])
ga_mpi_bin=$(dirname "${MPICC:-/usr/bin/mpicc}")
ga_slurm_bin=$(dirname "$ga_sinfo")
AC_DEFINE_UNQUOTED([OPEN_MPI_BINDIR], ["$ga_mpi_bin"], [Where to look for mpirun after PATH.])
AC_DEFINE_UNQUOTED([SLURM_BINDIR], ["$ga_slurm_bin"], [Where to look for sinfo after PATH.])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<SUMMARY

$PACKAGE_STRING
  prefix:      $prefix
  compiler:    $CC $CFLAGS
  MPI:         $ga_mpi_summary
  NVIDIA GPUs: $ga_nvidia_summary
  NVTX ranges: $ga_nvtx
  AMD GPUs:    $ga_amd_summary
  RDMA:        $ga_verbs_summary

SUMMARY

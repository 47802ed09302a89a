libgpuaudit_a_SOURCES += \
	src/model/fabric/groups.c \
	src/model/fabric/levels.c \
	src/model/fabric/links.c \
	src/model/fabric/map.c \
	src/model/fabric/map.h \
	src/model/fabric/parts.h \
	src/model/fabric/slurm.c \
	src/model/fabric/slurm.h

lib_LTLIBRARIES = libparse.la
libparse_la_SOURCES = parse.c
bin_PROGRAMS = program
program_SOURCES = main.c visit.c
program_LDADD = libparse.la

project('program', 'c')
executable('program', 'main.c', 'visit.c', link_with: static_library('parse', 'parse.c'))

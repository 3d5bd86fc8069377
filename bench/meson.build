if host_machine.system() == 'linux'
  executable('library', 'library.c', dependencies: unfleck_dep)
endif

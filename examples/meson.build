executable('stream', 'stream.c', dependencies: unfleck_shared_dep)

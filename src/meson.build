library_sources = files(
  'device/cpu.c',
  'device/memory.c',
  'device/pool.c',
  'device/processors.c',
  'device/select.c',
  'error.c',
  'grain/fit.c',
  'grain/grain.c',
  'grain/statistics.c',
  'grain/table.c',
  'grain/taps.c',
  'nlmeans/nlmeans.c',
  'nlmeans/weights.c',
  'options/resolve.c',
  'options/set.c',
  'options/table.c',
  'options/value.c',
  'version.c',
)

# Compiled once per instruction set.
cpu_sources = files(
  'cpu/bilateral.c',
  'cpu/convert.c',
  'cpu/nlmeans.c',
  'cpu/nlmeans_survey.c',
  'cpu/table.c',
  'cpu/warp.c',
)

# gpu/kernels/MODULE.cl, each built for CUDA and for OpenCL.
gpu_modules = [
  'bilateral',
  'convert',
  'nlmeans',
  'nlmeans_survey',
  'warp',
]

library_args = ['-DUF_VERSION="@0@"'.format(meson.project_version())]
library_dependencies = [libm, threads]

subdir('cpu')
subdir('gpu')

libunfleck = both_libraries('unfleck', library_sources, gpu_sources,
  c_args: library_args,
  link_whole: cpu_libraries,
  dependencies: library_dependencies,
  include_directories: [private_includes] + gpu_includes,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

# Programs and the plugin link the static library, so that each is one file.
unfleck_dep = declare_dependency(
  link_with: libunfleck.get_static_lib(),
  include_directories: public_includes,
  dependencies: library_dependencies,
)
unfleck_shared_dep = declare_dependency(
  link_with: libunfleck.get_shared_lib(),
  include_directories: public_includes,
)
unfleck_private_dep = declare_dependency(
  dependencies: unfleck_dep,
  include_directories: private_includes,
)
meson.override_dependency('unfleck', unfleck_dep)

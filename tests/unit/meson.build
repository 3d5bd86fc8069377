# NAME is test_NAME.c. `sources` adds files, and `suite: 'threads'` a run under ThreadSanitizer.
# Suite 'resident' measures memory, which sanitizers distort.
unit_tests = {
  'agreement': {},
  'artefacts': {},
  'determinism': {'suite': 'threads'},
  'device': {'suite': 'threads'},
  'dials': {'sources': ['quality/measure.c']},
  'footage': {'sources': ['quality/measure.c']},
  'golden': {},
  'grain': {},
  'motion': {},
  'nl4d_kernels': {
    'sources': [
      'nl4d/motion.c',
      'nl4d/pyramid.c',
      'nl4d/resolve.c',
      'nl4d/spy.c',
      'nl4d/tracks.c',
      'nl4d/volumes.c',
    ],
  },
  'nlmeans': {'sources': ['nlmeans/statement.c']},
  'nlmeans_kernels': {'sources': ['nlmeans/rig.c', 'nlmeans/statement.c']},
  'pool': {'suite': 'threads'},
  'properties': {},
  'soak': {'suite': 'resident'},
}

if have_opencl
  unit_tests += {'opencl_limits': {}}
endif

# These run on pretend drivers, which GNU-style linkers can put in the place of the real ones.
wraps = []
foreach name : 'calloc dlopen dlsym free malloc pthread_create realloc sysconf'.split()
  wraps += '-Wl,--wrap=' + name
endforeach
if have_opencl and host_machine.system() == 'linux'
  fakes = declare_dependency(
    link_whole: static_library('fakes',
      'fake/faults.c', 'fake/gpu.c', 'fake/opencl.c', have_cuda ? 'fake/cuda.c' : [],
      c_args: library_args,
      dependencies: [cmocka, unfleck_private_dep],
      include_directories: gpu_includes,
      build_by_default: false,
    ),
    link_args: wraps,
  )
  foreach name : ['failures', 'kernel_cache', 'selection']
    unit_tests += {name: {'dependencies': fakes}}
  endforeach
endif

support = static_library('support',
  'support/backends.c',
  'support/calls.c',
  'support/cases.c',
  'support/clip.c',
  'support/denoise.c',
  dependencies: [cmocka, unfleck_private_dep],
  build_by_default: false,
)

test_environment = {
  'POCL_CACHE_DIR': meson.project_build_root() / 'cache/pocl',
  'XDG_CACHE_HOME': meson.project_build_root() / 'cache',
}

# The plain statements of the algorithms are slow enough as they are.
test_args = library_args
if get_option('b_sanitize').contains('address')
  test_args += ['-O2', '-fno-sanitize=address,undefined']
endif

test_programs = []
foreach name, extra : unit_tests
  program = executable('test_' + name, 'test_' + name + '.c', extra.get('sources', []),
    c_args: test_args,
    dependencies: [cmocka, unfleck_private_dep, extra.get('dependencies', [])],
    link_with: support,
    build_by_default: false,
  )
  test(name, program, env: test_environment, suite: extra.get('suite', []), timeout: 600)
  test_programs += program
endforeach
alias_target('unit-tests', test_programs)

project('unfleck', 'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.1',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
python = find_program('python3', 'python')
windows = host_machine.system() == 'windows'
x86 = host_machine.cpu_family() == 'x86_64'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  cc.get_supported_arguments(
    '-fno-math-errno',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)
if windows
  # The command, the library and the plugin then need no DLL of the compiler's.
  add_project_link_arguments('-static', language: 'c')
endif

public_includes = include_directories('include')
private_includes = include_directories('include', 'src')
libm = cc.find_library('m', required: false)
threads = dependency('threads')

subdir('src')

install_subdir('include/unfleck', install_dir: get_option('includedir'), install_tag: 'devel')
import('pkgconfig').generate(libunfleck, description: 'Blind video denoising on CPUs and GPUs')

# The command. It is declared here so that it is built as build/unfleck.
subdir('cli')
command = executable('unfleck', command_sources,
  include_directories: command_includes,
  dependencies: command_dependencies,
  c_args: command_arguments,
  install: true,
)
if meson.can_run_host_binaries()
  subdir('cli/usage')
endif

# The VapourSynth plugin and the Python package.
subdir('vapoursynth')
subdir('python/unfleck')

# Examples and benchmark programs.
if not get_option('wheel')
  subdir('examples')
  subdir('bench')
endif

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests/unit')
  subdir('tests/fuzz')
endif

script_names = files('names.c')
script_includes = include_directories('.')
# Each loadable file keeps its copy of the library to itself.
module_link_args = cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL')
site = get_option('wheel') ? import('python').find_installation(pure: false) : disabler()

# The headers are the same for every target, so those of the build machine's wheel will do.
headers = run_command(get_option('wheel') ? site : python,
  '-c', 'import vapoursynth; print(vapoursynth.get_include())',
  check: false,
)
if not get_option('vapoursynth').require(headers.returncode() == 0,
  error_message: 'the plugin needs `pip install vapoursynth`',
).allowed()
  subdir_done()
endif

version_parts = meson.project_version().split('.')
shared_module('vsunfleck',
  script_names,
  'arguments.c',
  'frames.c',
  'plugin.c',
  'stream.c',
  'switch.c',
  c_args: [
    '-isystem' + headers.stdout().strip(),
    '-DUF_VERSION_MAJOR=' + version_parts[0],
    '-DUF_VERSION_MINOR=' + version_parts[1],
  ],
  dependencies: unfleck_private_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: module_link_args,
  install: true,
  install_dir: get_option('wheel') ? site.get_install_dir() / 'vapoursynth/plugins' : get_option('libdir') / 'vapoursynth',
  install_tag: 'runtime',
)

# The package is also put together in the build folder, where the tests import it.
package_files = ['__init__.py', 'arrays.py', 'clips.py', 'grain.py', 'job.py', 'options.py', 'py.typed']
foreach name : package_files
  import('fs').copyfile(name)
endforeach
site.install_sources(package_files, subdir: 'unfleck')

shared_module('job', 'job.c', script_names,
  name_prefix: 'lib',
  name_suffix: windows ? 'dll' : 'so',
  include_directories: script_includes,
  dependencies: unfleck_private_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: module_link_args,
  install: get_option('wheel'),
  install_dir: get_option('wheel') ? site.get_install_dir() / 'unfleck' : '',
  install_tag: 'runtime',
)

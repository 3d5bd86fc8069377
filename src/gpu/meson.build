# Drivers are loaded at run time, so only their headers are needed here.
embed = [python, files('embed.py')]
source_root = meson.project_source_root() / 'src'
gpu_sources = []
gpu_includes = []

nvcc = find_program('nvcc', required: get_option('cuda'))
have_cuda = nvcc.found()
if have_cuda
  lowest = '75' # Older cards go through OpenCL.
  supported = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  targets = ['compute_' + lowest]
  foreach architecture : get_option('nvidia_architectures')
    if 'sm_' + architecture in supported
      targets += 'sm_' + architecture
    else
      warning('nvcc cannot compile for compute capability', architecture)
    endif
  endforeach

  foreach module : gpu_modules
    fatbin = custom_target(
      input: 'kernels' / module + '.cl',
      output: module + '.fatbin',
      depfile: module + '.fatbin.d',
      command: [
        nvcc, '-x', 'cu', '--fatbin', '-I', source_root,
        '-arch=compute_' + lowest, '-code=' + ','.join(targets), '-Xfatbin=-compress-all',
        '-ftz=true', '-prec-div=false', '-prec-sqrt=false',
        get_option('werror') ? '-Werror=all-warnings' : [],
        '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
      ],
    )
    gpu_sources += custom_target(
      input: fatbin,
      output: module + '.cuda.c',
      command: [embed, 'uf_cuda_' + module, '@INPUT@', '@OUTPUT@'],
    )
  endforeach

  fs = import('fs')
  toolkit = fs.parent(fs.parent(nvcc.full_path()))
  if toolkit != '/usr' and fs.exists(toolkit / 'include/cuda.h')
    gpu_includes += include_directories(toolkit / 'include', is_system: true)
  endif
  gpu_sources += files('cuda.c')
  library_args += ['-DUF_HAVE_CUDA', '-DUF_CUDA_LOWEST=' + lowest]
endif

have_opencl = cc.has_header(
  host_machine.system() == 'darwin' ? 'OpenCL/opencl.h' : 'CL/cl.h',
  required: get_option('opencl'),
)
if have_opencl
  foreach module : gpu_modules
    gpu_sources += custom_target(
      input: 'kernels' / module + '.cl',
      output: module + '.opencl.c',
      depfile: module + '.opencl.d',
      command: [
        embed, 'uf_opencl_' + module, '@INPUT@', '@OUTPUT@',
        '--inline-from', source_root, '--depfile', '@DEPFILE@',
      ],
    )
  endforeach
  gpu_sources += files('cache.c', 'opencl.c', 'opencl_devices.c', 'opencl_program.c')
  library_args += '-DUF_HAVE_OPENCL'
endif

if have_cuda or have_opencl
  gpu_sources += files('catalog.c', 'loader.c')
  library_dependencies += windows ? [] : dependency('dl')
endif

summary({'CUDA': have_cuda, 'OpenCL': have_opencl}, bool_yn: true)

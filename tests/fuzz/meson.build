# libFuzzer targets. Only clang links them; ./dev fuzz sets that up.
fuzzers = {
  'api': {'link_with': support, 'dependencies': cmocka},
  'options': {},
  'y4m': {'sources': y4m_input_sources + files('../../cli/av/absent.c', '../../cli/input.c')},
}
foreach name, extra : fuzzers
  executable('fuzz_' + name, 'fuzz_' + name + '.c', extra.get('sources', []),
    include_directories: [command_includes, '../unit'],
    dependencies: [unfleck_private_dep, extra.get('dependencies', [])],
    link_with: extra.get('link_with', []),
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach

# What the command prints about itself: its form, the file's name, its folder and its install tag.
data = get_option('datadir')
pages = [
  ['man', 'unfleck.1', get_option('mandir') / 'man1', 'man'],
  ['bash', 'unfleck', data / 'bash-completion/completions', 'completions'],
  ['fish', 'unfleck.fish', data / 'fish/vendor_completions.d', 'completions'],
  ['zsh', '_unfleck', data / 'zsh/site-functions', 'completions'],
]
foreach page : pages
  custom_target('manual-' + page[0],
    output: page[1],
    command: [command, 'manual', page[0]],
    capture: true,
    install: true,
    install_dir: page[2],
    install_tag: page[3],
  )
endforeach

# Commands and flags come from the program's own --help, so they are never out of date.
function __sluice_choices
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l command $words[2]
    test "$command" = eval; and set -a command $words[3]
    set -l pattern '^  ([a-z]+)  +(.*)'
    string match -q -- '-*' (commandline --current-token); and set pattern '^  (?:-h,)?(--[a-z0-9-]+)(?:.*  (.*))?.*'
    $words[1] $command --help 2>/dev/null | string replace --regex --filter -- $pattern '$1\t$2'
end
complete -c sluice -a '(__sluice_choices)'
complete -c sluice -n 'test (count (commandline --tokenize --cut-at-cursor)) -eq 1' --no-files

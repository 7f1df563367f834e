# Commands and flags come from the program's own --help, so they are never out of date.
_sluice() {
  local word=${COMP_WORDS[COMP_CWORD]} command=() pattern='^  [a-z]+  ' choices
  ((COMP_CWORD > 1)) && command=("${COMP_WORDS[1]}")
  ((COMP_CWORD > 2)) && [[ ${COMP_WORDS[1]} == eval ]] && command+=("${COMP_WORDS[2]}")
  [[ $word == -* ]] && pattern='^  (-h,)?--[a-z0-9-]+'
  choices=$("${COMP_WORDS[0]}" "${command[@]}" --help 2>/dev/null | grep -oE "$pattern")
  mapfile -t COMPREPLY < <(compgen -W "${choices//-h,/}" -- "$word")
}
complete -o default -F _sluice sluice

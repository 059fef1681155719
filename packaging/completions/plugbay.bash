# shellcheck shell=bash
# The program itself says what may come next.
_plugbay() {
  # shellcheck disable=SC2034 # _init_completion sets all five
  local cur prev words cword split kind word
  _init_completion -s -n : || return
  local program=${words[0]/#\~\//$HOME/}
  {
    read -r kind
    case $kind in
      files) _filedir ;;
      folders) _filedir -d ;;
      words) while IFS=$'\t' read -r word _; do COMPREPLY+=("$(printf %q "$word")"); done ;;
    esac
  } < <("$program" --complete "${words[@]:1:cword}" 2>/dev/null)
}
complete -F _plugbay plugbay

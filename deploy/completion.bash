# shellcheck shell=bash
# Completes the commands and options of volley from its own help, and otherwise file names.
_volley() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=""
  if ((COMP_CWORD == 1)); then
    choices="$("$1" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p') --help --version"
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oP '(^  |,)\K--[a-z-]+')
  else
    case ${COMP_WORDS[COMP_CWORD - 1]} in
      --format) choices="table csv json jsonl" ;;
      --role) choices="all broker historical" ;;
      --partition-by) choices="hour day month year all" ;;
      --time-format) choices="iso posix millis micro nano excel" ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _volley volley

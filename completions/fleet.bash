# Completes fleet's verbs, options and session names. Installed by fleet-install.
_fleet() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(@HELPER@ complete -- "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}
complete -o default -F _fleet @COMMANDS@

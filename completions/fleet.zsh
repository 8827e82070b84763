#compdef @COMMANDS@
# Completes fleet's verbs, options and session names. Installed by fleet-install.
local -a found
found=(${(f)"$(@HELPER@ complete -- "${(@Q)words[1,CURRENT]}" 2>/dev/null)"})
compadd -a found || _files

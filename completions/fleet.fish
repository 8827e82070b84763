# Completes fleet's verbs, options and session names. Installed by fleet-install.
function __fleet_complete
    set -l word (commandline -ct)
    @HELPER@ complete -- (commandline -opc) "$word" 2>/dev/null
end
for name in @COMMANDS@
    complete -c $name -f -a '(__fleet_complete)'
    complete -c $name -l file -l dir -r -F
end

# Completion of autobuild for fish. To load it:
#   autobuild completion fish > ~/.config/fish/completions/autobuild.fish

function __autobuild_complete
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l answer (command autobuild internal-complete "$line" 2>/dev/null)
    switch "$answer[1]"
        case 'files*'
            __fish_complete_path (commandline --current-token)
        case 'dirs*'
            __fish_complete_directories (commandline --current-token) ''
        case '*'
            string join \n -- $answer[2..]
    end
end

complete --command autobuild --no-files --arguments '(__autobuild_complete)'

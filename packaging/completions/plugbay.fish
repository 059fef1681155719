# The program itself says what may come next.
function __plugbay_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex -- '^~/' "$HOME/" $words[1])
    set -l answer ($program --complete $words[2..] "$current" 2>/dev/null)
    set -l option (string match --regex -- '^--[^=]*=' "$current")
    set -l start (string replace --regex -- '^--[^=]*=' '' "$current")
    set -l offers $answer[2..]
    switch "$answer[1]"
        case files
            set offers (__fish_complete_path "$start")
        case folders
            set offers (__fish_complete_directories "$start")
    end
    string join -- \n "$option"$offers
end

complete --command plugbay --no-files --arguments '(__plugbay_complete)'

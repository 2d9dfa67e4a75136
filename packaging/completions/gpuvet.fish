# fish completion for gpuvet

# Prints the command, and then the program's words if they have begun. Status 0 if they have.
function __gpuvet_parse
    set -l valued for ggml compute api device exclude max-devices check timeout busy-timeout \
        model rules replay shell expect prometheus
    set -l words (commandline -opc)
    set -l name ''
    set -l begun
    set -e words[1]
    while set -q words[1]; and not set -q begun[1]
        switch $words[1]
            case --
                set begun yes
            case --$valued
                set -e words[1]
            case '-*'
            case '*'
                test "$name" = run; and set begun yes; and break
                test -n "$name"; or set name $words[1]
        end
        set -e words[1]
    end
    printf '%s\n' $name $words
    set -q begun[1]
end

# Whether gpuvet's own words go on, for one of these commands; "none" before any is named.
function __gpuvet_in
    set -l parsed (__gpuvet_parse); and return 1
    test -n "$parsed[1]"; or set parsed none
    contains -- $parsed[1] $argv
end

function __gpuvet_program
    set -l parsed (__gpuvet_parse)
    set -e parsed[1]
    complete -C (string join -- ' ' (string escape -- $parsed) (commandline -ct | string collect -a))
end

set -l surveyed '__gpuvet_in none scan env explain record check'
set -l planning "$surveyed run bench"
set -l any "$planning rules cache forget"

complete -c gpuvet -f
complete -c gpuvet -n '__gpuvet_parse >/dev/null' -a '(__gpuvet_program)'
complete -c gpuvet -n '__gpuvet_in run; and not string match -q -- "-*" (commandline -ct)' -a '(__gpuvet_program)'
complete -c gpuvet -n '__gpuvet_in record rules' -F
complete -c gpuvet -n '__gpuvet_in cache' -a 'show clear'

complete -c gpuvet -n '__gpuvet_in none' -a scan -d 'Show the devices and what works'
complete -c gpuvet -n '__gpuvet_in none' -a run -d 'Start a program on the devices that work'
complete -c gpuvet -n '__gpuvet_in none' -a env -d 'Print the variables that run would set'
complete -c gpuvet -n '__gpuvet_in none' -a explain -d 'Show the evidence and the next steps'
complete -c gpuvet -n '__gpuvet_in none' -a record -d 'Save what gpuvet saw for a bug report'
complete -c gpuvet -n '__gpuvet_in none' -a check -d 'Report the health of the accelerators'
complete -c gpuvet -n '__gpuvet_in none' -a bench -d 'Time a model on each device'
complete -c gpuvet -n '__gpuvet_in none' -a rules -d 'List or validate rules'
complete -c gpuvet -n '__gpuvet_in none' -a cache -d 'Show or clear the cache'
complete -c gpuvet -n '__gpuvet_in none' -a forget -d 'Forget what earlier launches have shown'

complete -c gpuvet -n $planning -l for -xa '(__fish_complete_command)' -d "Vet with this program's libraries"
complete -c gpuvet -n $surveyed -l replay -rF -d 'Decide from a record'
complete -c gpuvet -n $planning -l ggml -xa '(__fish_complete_directories)' -d 'Vet with these ggml libraries'
complete -c gpuvet -n $planning -l compute -xa '(__fish_append , gpu npu cpu)' -d 'The kinds wanted'
complete -c gpuvet -n $planning -l api -xa '(__fish_append , cuda hip vulkan opencl level-zero metal sycl hexagon)' -d 'The allowed APIs, best first'
complete -c gpuvet -n $planning -l device -x -d 'Use these devices'
complete -c gpuvet -n $planning -l exclude -x -d 'Never use these devices'
complete -c gpuvet -n $planning -l require-gpu -d 'Refuse to fall back to the CPU'
complete -c gpuvet -n $planning -l allow-software -d 'Allow software devices'
complete -c gpuvet -n $planning -l check -rF -d 'Also run this on each device'
complete -c gpuvet -n "$surveyed run" -l no-model-check -d 'Do not run the model before the launch'
complete -c gpuvet -n $planning -l quick -d 'Leave out the checks that stand in for a model'
complete -c gpuvet -n $planning -l deep -d 'Add the slower checks'
complete -c gpuvet -n $planning -l timeout -x -d 'Seconds that a check may stall'
complete -c gpuvet -n $planning -l busy-timeout -x -d 'Seconds that a driver may stay busy'
complete -c gpuvet -n $planning -l fresh -d 'Ignore the cache'
complete -c gpuvet -n "$planning rules" -l rules -rF -d 'Add the rules of a file or folder'
complete -c gpuvet -n '__gpuvet_in none scan run env explain record bench' -l max-devices -x -d 'Use only the best devices'
complete -c gpuvet -n '__gpuvet_in none scan run env explain record bench' -l model -x -d "Check this model of Ollama's store"
complete -c gpuvet -n '__gpuvet_in none scan bench rules cache' -l json -d 'Print JSON'
complete -c gpuvet -n '__gpuvet_in run' -l watch -d 'Stay, and learn from a death that a device causes'
complete -c gpuvet -n '__gpuvet_in run' -l restart -d 'Watch, and start again after such a death'
complete -c gpuvet -n '__gpuvet_in env' -l shell -xa 'sh fish powershell cmd file' -d 'The syntax to print'
complete -c gpuvet -n '__gpuvet_in explain bench' -l markdown -d 'Print Markdown'
complete -c gpuvet -n '__gpuvet_in check' -l expect -x -d 'Fewer accelerators count as degraded'
complete -c gpuvet -n '__gpuvet_in check' -l prometheus -rF -d 'Also write metrics'
complete -c gpuvet -n $any -s q -l quiet -d 'Keep only errors'
complete -c gpuvet -n $any -s v -l verbose -d 'Also show each check, variable and driver'
complete -c gpuvet -n $any -s h -l help -d 'Show help'
complete -c gpuvet -n $any -s V -l version -d 'Show the version'

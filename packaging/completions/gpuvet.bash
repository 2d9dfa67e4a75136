# bash completion for gpuvet

_gpuvet_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

_gpuvet_offer_paths() {
    compopt -o filenames 2>/dev/null
    _gpuvet_offer "$1"
}

# Completes the last item of a list with commas.
_gpuvet_offer_list() {
    local before=
    [[ $current == *,* ]] && before=${current%,*},
    current=${current##*,}
    _gpuvet_offer -P "$before" -W "$1"
}

# Completes the program that starts at word $1, and its arguments.
_gpuvet_offer_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif ((COMP_CWORD == $1)); then
        _gpuvet_offer_paths -c
    else
        _gpuvet_offer_paths -f
    fi
    return 0
}

_gpuvet_offer_value() {
    case $1 in
    --for | --check) _gpuvet_offer_paths -c ;;
    --ggml) _gpuvet_offer_paths -d ;;
    --rules | --replay | --prometheus) _gpuvet_offer_paths -f ;;
    --compute) _gpuvet_offer_list "gpu npu cpu" ;;
    --api) _gpuvet_offer_list "cuda hip vulkan opencl level-zero metal sycl hexagon" ;;
    --shell) _gpuvet_offer -W "sh fish powershell cmd file" ;;
    esac
}

_gpuvet_offer_options() {
    local options="--quiet --verbose --help --version"
    local planning="--ggml --compute --api --device --exclude --require-gpu --allow-software
        --check --no-model-check --quick --deep --timeout --busy-timeout --fresh --rules"
    [[ $1 == check ]] || planning+=" --model"
    case $1 in
    scan) options+=" $planning --max-devices --for --replay --json" ;;
    run) options+=" $planning --max-devices --for --watch --restart" ;;
    env) options+=" $planning --max-devices --for --replay --shell" ;;
    explain) options+=" $planning --max-devices --for --replay --markdown" ;;
    record) options+=" $planning --max-devices --for --replay" ;;
    check) options+=" $planning --for --replay --expect --prometheus" ;;
    bench) options+=" ${planning/--no-model-check/} --max-devices --for --json --markdown" ;;
    rules) options+=" --rules --json" ;;
    cache) options+=" --json" ;;
    esac
    _gpuvet_offer -W "$options"
}

_gpuvet() {
    local current=${COMP_WORDS[COMP_CWORD]} command='' option='' word i
    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        # bash makes words of their own of = and :, as in --device=0000:03:00.0.
        if [[ $word == [=:] ]]; then
            option=${option:-continued}
            continue
        elif [[ $option ]]; then
            option=
            continue
        fi
        case $word in
        --) _gpuvet_offer_program $((i + 1)) && return ;;
        --for | --ggml | --compute | --api | --device | --exclude | --max-devices | --check | \
            --model | --timeout | --busy-timeout | --rules | --replay | --shell | --expect | --prometheus)
            option=$word
            ;;
        -*) ;;
        *) [[ $command == run ]] && _gpuvet_offer_program "$i" && return ;;
        esac
        [[ $command || $word == -* ]] || command=$word
    done

    [[ $current == = ]] && current=
    if [[ $option ]]; then
        _gpuvet_offer_value "$option"
    elif [[ $current == -* ]]; then
        _gpuvet_offer_options "${command:-scan}"
    else
        case $command in
        "") _gpuvet_offer -W "scan run env explain record check bench rules cache forget" ;;
        run) _gpuvet_offer_program "$COMP_CWORD" ;;
        record | rules) _gpuvet_offer_paths -f ;;
        cache) _gpuvet_offer -W "show clear" ;;
        esac
    fi
}

complete -F _gpuvet gpuvet

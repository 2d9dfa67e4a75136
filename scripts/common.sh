# shellcheck shell=bash
# What scripts/run, scripts/test and scripts/demo share: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${GPUVET_RIG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/gpuvet-rig}
jobs=$(getconf _NPROCESSORS_ONLN)

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# The entries that scripts/packages.txt lists for some groups.
packages_of() {
    local group
    for group; do
        sed -n "s/^$group: *//p" "$root/scripts/packages.txt"
    done | tr ' ' '\n' | sort -u
}

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

as_root() {
    if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=600 "$@" </dev/null
}

# An entry is NAME, or NAME|NAME... where releases differ.
is_installed() {
    local names
    IFS='|' read -ra names <<<"$1"
    [[ $(dpkg-query -Wf '${db:Status-Status} ' "${names[@]}" 2>/dev/null) =~ (^| )installed ]]
}

first_available() {
    local name
    for name in ${1//|/ }; do
        if [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]]; then
            echo "$name"
            return
        fi
    done
    say "this release has no package $1; what needs it may fail"
}

name_packages() {
    say "these are needed, by their Debian names: $(packages_of "$@" | sed 's/|.*//' | xargs)"
}

# Installs the packages of some groups. Where it cannot, it names them and lets the caller go on,
# since they may have been installed in another way.
install_packages() {
    local entry missing=() names
    if ! has_apt; then
        name_packages "$@"
        return
    fi
    for entry in $(packages_of "$@"); do
        is_installed "$entry" || missing+=("$entry")
    done
    ((${#missing[@]})) || return 0
    if [[ $EUID != 0 ]] && ! command -v sudo >/dev/null; then
        say "there is no sudo; as root, run: apt-get install ${missing[*]%%|*}"
        return
    fi
    say "installing with apt-get: ${missing[*]%%|*}"
    apt_get update >&2 || say "apt-get update failed; going on with the lists at hand"
    mapfile -t names < <(for entry in "${missing[@]}"; do first_available "$entry"; done)
    apt_get install --no-install-recommends "${names[@]}" >/dev/null || die "apt-get install failed"
}

# Puts a program on PATH without installing its package, which would start a server.
unpack_program() {
    local program=$1 entry=$2 folder=$cache/unpacked scratch
    PATH=$PATH:$folder
    command -v "$program" >/dev/null && return
    has_apt || { say "$program is needed; Debian has it in ${entry//|/ or }" && return; }
    say "unpacking $program into $folder"
    [[ $(first_available "$entry" 2>/dev/null) ]] || apt_get update >&2
    mkdir -p "$folder"
    scratch=$(mktemp -d "$folder/download.XXXXXX")
    (
        cd "$scratch" && apt-get -qq download "$(first_available "$entry")" 2>/dev/null &&
            dpkg -x ./*.deb . && mv "usr/bin/$program" "$folder"
    ) || say "could not get $program"
    rm -rf "$scratch"
}

# Makes the environment for scripts/[PREFIX]requirements.txt, and puts it first on PATH.
# shellcheck disable=SC2120 # the prefix is optional
use_python_tools() {
    local venv=$cache/${1-}venv wanted=$root/scripts/${1-}requirements.txt
    mkdir -p "$cache"
    (
        flock 9
        "$venv/bin/python" -c '' 2>/dev/null || python3 -m venv --clear "$venv" || exit
        cmp -s "$wanted" "$venv/requirements.txt" && exit
        say "installing with pip into $venv: $(grep -o '^[a-z][a-z0-9-]*' "$wanted" | xargs)"
        "$venv/bin/pip" install -q -r "$wanted" >&2 && cp "$wanted" "$venv/requirements.txt"
    ) 9>"$venv.lock" || die "could not install the Python tools"
    PATH=$venv/bin:$PATH
}

# Prints the folder of the llama.cpp that the rig uses, installing it first if need be.
llama_prefix() {
    PYTHONPATH=$root/tests python -c 'import rig; print(rig.llama_prefix())'
}

# configure FOLDER [CMAKE-OPTION...]
configure() {
    local generator=()
    [[ ! -e $1/CMakeCache.txt ]] && command -v ninja >/dev/null && generator=(-G Ninja)
    cmake -S "$root" -B "$1" "${generator[@]}" --log-level=WARNING "${@:2}"
}

# Brings build/gpuvet up to date. The compiler's output is shown only if that fails.
build_gpuvet() {
    local log
    [[ -x $root/build/gpuvet ]] || say "building $root/build/gpuvet"
    log=$({
        [[ -e $root/build/cmake_install.cmake ]] || configure "$root/build" &&
            cmake --build "$root/build" -j "$jobs" --target gpuvet
    } 2>&1 </dev/null) || { echo "$log" >&2 && name_packages build && die "the build failed"; }
}

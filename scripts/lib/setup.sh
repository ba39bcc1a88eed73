# shellcheck shell=bash
# Set-up shared by the scripts. Source this file, then name what you need:
#
#     need plugin_build lldb
#
# Each group is a function below that lists the packages it lacks. `need` installs them all in one
# go, and runs no package manager when nothing is lacking.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD_DIR=$ROOT/build

# The LLVM release to install where the machine has none.
LLVM_VERSION=19
# What the scripts that compile for macOS on Linux aim at, and where they get its headers.
# shellcheck disable=SC2034
OLDEST_MACOS=11.0 ZIG=zig=0.15

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

on_macos() {
    [[ $OSTYPE == darwin* ]]
}

# CMake's own installer puts nothing on the PATH.
on_macos && PATH=$PATH:/Applications/CMake.app/Contents/bin

cpu_count() {
    getconf _NPROCESSORS_ONLN
}

# Prints the path of the user's LLDB: $ISA_LLDB, plain lldb, or else the newest lldb-N.
find_lldb() {
    command -v "${ISA_LLDB:-lldb}" && return
    [[ -z ${ISA_LLDB:-} ]] || die "ISA_LLDB names $ISA_LLDB, which is not a program"
    local newest
    newest=$(compgen -c lldb- | grep -Ex 'lldb-[0-9]+' | sort -t- -k2 -n | tail -n 1) || true
    [[ -n $newest ]] && command -v "$newest"
}

# Prints the major version of the LLDB that is here, or of the one that `need lldb` installs.
lldb_version() {
    local lldb
    if lldb=$(find_lldb) && [[ $("$lldb" --version 2>/dev/null) =~ version\ ([0-9]+) ]]; then
        echo "${BASH_REMATCH[1]}"
    else
        echo "$LLVM_VERSION"
    fi
}

# unless_program PROGRAM [PACKAGE] and unless_file PATH PACKAGE print the package if it is lacking.
unless_program() {
    has "$1" || echo "${2:-$1}"
}

unless_file() {
    [[ -e $1 ]] || echo "$2"
}

# Debian's LLDB releases conflict, so installing ours would remove the user's.
lacking_for_lldb() {
    find_lldb >/dev/null || echo "lldb-$LLVM_VERSION"
}

lacking_for_plugin_build() {
    unless_program cmake
    on_macos && return # Headers.cmake supplies the headers
    unless_program make
    unless_program g++
    compgen -G '/usr/lib/llvm-*/include/lldb/API/LLDB.h' | grep -Ev 'llvm-([0-9]|1[0-3])/' \
        >/dev/null && return
    local version
    version=$(lldb_version)
    # An LLDB from outside Debian has no header package, and loads a plugin built with any headers.
    [[ -d /usr/lib/llvm-$version ]] || version=$LLVM_VERSION
    echo "liblldb-$version-dev"
}

lacking_for_objc_compiler() {
    on_macos && return
    unless_program "clang-$LLVM_VERSION"
    unless_program "ld.lld-$LLVM_VERSION" "lld-$LLVM_VERSION"
}

# The C library and start-up files for building aarch64 programs on another processor.
lacking_for_arm64_cross() {
    on_macos || [[ $HOSTTYPE == aarch64 ]] && return
    unless_file /usr/aarch64-linux-gnu/include/stdio.h libc6-dev-arm64-cross
    compgen -G '/usr/lib/gcc-cross/aarch64-linux-gnu/*/libgcc.a' >/dev/null ||
        echo libgcc-12-dev-arm64-cross
}

# Prints the folder of the LLVM release whose libc++ is installed.
find_libcxx() {
    local header
    header=$(compgen -G '/usr/lib/llvm-*/include/c++/v1/vector') || return
    echo "${header%%/include/*}"
}

# Debian's libc++ releases conflict, so the headers must be those of any library that is here.
lacking_for_libcxx() {
    on_macos || find_libcxx >/dev/null && return
    local version=$LLVM_VERSION
    [[ $(compgen -G '/usr/lib/llvm-*/lib/libc++.so.1') =~ llvm-([0-9]+) ]] &&
        version=${BASH_REMATCH[1]}
    printf '%s\n' "libc++-$version-dev" "libc++abi-$version-dev"
}

lacking_for_arm64_cxx() {
    on_macos || [[ $HOSTTYPE == aarch64 ]] && return
    compgen -G '/usr/aarch64-linux-gnu/include/c++/*/vector' >/dev/null ||
        echo libstdc++-12-dev-arm64-cross
}

# LeakSanitizer's library and libFuzzer come in one package.
lacking_for_sanitizers() {
    on_macos && return
    compgen -G "/usr/lib/llvm-$LLVM_VERSION/lib/clang/*/lib/linux/libclang_rt.lsan-*.a" \
        >/dev/null || echo "libclang-rt-$LLVM_VERSION-dev"
}

lacking_for_tests() {
    lacking_for_plugin_build
    lacking_for_lldb
    lacking_for_objc_compiler
    lacking_for_arm64_cross
    lacking_for_libcxx
    lacking_for_arm64_cxx
    lacking_for_sanitizers
    unless_program python3
    on_macos || unless_program qemu-aarch64 qemu-user
}

# ruff is not in Debian 12; see need_ruff.
lacking_for_lint() {
    local program
    for program in git clang-format clang-tidy shellcheck mypy; do
        unless_program "$program"
    done
    unless_program dot graphviz # one test has it read what `isa cycles --dot` writes
}

as_root() {
    if ((EUID != 0)); then
        has sudo || die "there is no sudo; as root, run: $*"
        set -- sudo "$@"
    fi
    "$@"
}

run_apt() {
    has apt-get || die "this system has no apt-get; do the equivalent of: apt-get $*"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@"
}

# Never compiles. Intel Macs and older systems get no new bottles, but CMake's own build, which is
# a cask, runs on both processors.
install_with_homebrew() {
    local formula
    has brew || die "install $* first, with Homebrew or without;" \
        "or skip the build with: scripts/install --plugin FILE"
    for formula in "$@"; do
        brew install --formula --force-bottle "$formula" && continue
        [[ $formula == cmake ]] || die "Homebrew cannot install $formula"
        brew install --cask cmake-app
    done
}

install_packages() {
    say "installing $*"
    if on_macos; then
        install_with_homebrew "$@"
        return
    fi
    # One unreachable source of the user's fails the update, and need not fail the install.
    (run_apt update) || true
    run_apt install -y --no-install-recommends --no-remove "$@"
}

need() {
    if on_macos && ! xcode-select -p >/dev/null 2>&1; then
        die "install Apple's compiler and LLDB first: xcode-select --install"
    fi
    local group packages
    packages=$(for group in "$@"; do "lacking_for_$group"; done | sort -u)
    if [[ -n $packages ]]; then
        # shellcheck disable=SC2086 # one package name per word
        install_packages $packages >&2
    fi
}

# need_from_conda PROGRAM[=VERSION] sets CONDA_FOLDER to a folder under build/ that has it in bin/.
need_from_conda() {
    local program=${1%%=*}
    CONDA_FOLDER=$BUILD_DIR/conda/$program
    [[ -x $CONDA_FOLDER/bin/$program ]] && return
    has micromamba || die "install micromamba, which fetches $program from conda-forge"
    say "installing $1 from conda-forge into $CONDA_FOLDER"
    micromamba create -q -y -p "$CONDA_FOLDER" --override-channels -c conda-forge "$1" >&2
}

need_ruff() {
    has ruff && return
    need_from_conda ruff
    PATH=$PATH:$CONDA_FOLDER/bin
}

# build_project DIRECTORY [CMAKE_OPTION...] configures and builds, and sets PLUGIN to the result.
build_project() {
    local directory=$1 suffix=so
    shift
    cmake -S "$ROOT" -B "$directory" --log-level=WARNING --no-warn-unused-cli \
        -DISA_LLDB="$(find_lldb)" -DISA_DOWNLOAD_DIR="$BUILD_DIR/headers" "$@" >&2
    cmake --build "$directory" --parallel "$(cpu_count)" >&2
    on_macos && suffix=dylib
    # shellcheck disable=SC2034 # for the caller
    PLUGIN=$directory/libisa.$suffix
}

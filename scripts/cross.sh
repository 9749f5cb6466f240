# Installs the tools for building for another system. The scripts beside this file source it.

# Prints a message and ends the script.
give_up() {
    echo "$0: $*" >&2
    exit 1
}

# Installs Debian packages unless the command $1 is there. The other arguments name the packages.
need_command() {
    command -v "$1" >/dev/null && return
    missing=$1
    shift
    { apt-get update && apt-get install -y --no-install-recommends "$@"; } ||
        give_up "cannot install $missing; on Debian or Ubuntu, run: sudo apt-get install $*"
}

has_standard_library() {
    ls "$(rustc --print target-libdir --target "$1")"/libstd-*.rlib >/dev/null 2>&1
}

# Makes sure that Rust can build for the target $1, through rustup if possible. Otherwise it puts
# conda-forge's Rust first on the path, with the package $2 in the oldest version that we support.
need_target() {
    has_standard_library "$1" || rustup target add "$1" 2>/dev/null || use_conda_rust "$1" "$2"
}

use_conda_rust() {
    version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml).0
    toolchain="$CARGO_TARGET_DIR/$2-$version"
    [ -x "$toolchain/bin/cargo" ] ||
        micromamba create --quiet --yes --prefix "$toolchain" --channel conda-forge \
            "rust=$version" "$2=$version" ||
        give_up "cannot get Rust's standard library for $1, which needs rustup or micromamba"
    PATH="$toolchain/bin:$PATH"
}

# Another compiler would rebuild the shared build scripts, so these builds have their own folder.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}/cross"
mkdir -p "$CARGO_TARGET_DIR"

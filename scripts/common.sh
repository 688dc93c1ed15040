# What the scripts share: installing packages and building. Source it from bash.
root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu; make sure that you have the equivalents of: $*" >&2
        return
    fi
    local package missing=() sudo=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | head -1) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing ${missing[*]}"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${missing[@]}" >/dev/null
}

have_nvcc() { command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; }

install_build_tools() {
    install_packages gcc g++ cmake make libfftw3-dev libmd-dev librandom123-dev libxml2-dev "$@"
    have_nvcc && return
    nvidia-smi -L >/dev/null 2>&1 || return 0
    # Older releases package CUDA 11, which is too old.
    if apt-cache show nvidia-cuda-toolkit 2>/dev/null | grep -qE '^Version: 1[2-9]\.'; then
        install_packages nvidia-cuda-toolkit
    else
        echo "There is a GPU but no nvcc. Install CUDA Toolkit 12 or 13 and delete build/ to use it." >&2
    fi
}

# build FOLDER [CMAKE OPTION...]
build() {
    local folder=$1
    shift
    cmake -S "$root" -B "$folder" --log-level=WARNING "$@" >/dev/null
    cmake --build "$folder" --parallel "$(nproc)"
}

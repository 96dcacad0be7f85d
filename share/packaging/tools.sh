# shellcheck shell=bash disable=SC2034
# Installs the tools that bootstrap and CI need. `provide GROUP...` also sets build, cmake_options,
# python and jobs for its caller, who has set root.
: "${root:?}"

# Slurm's services do not start without /etc/slurm/slurm.conf, which no package holds. munged's does,
# but has only a socket in /run, and the tests' cluster has a /run of its own.
declare -A debian_packages=(
  [build]="g++ cmake ninja-build libfmt-dev libtomlplusplus-dev llvm-dev zlib1g-dev libzstd-dev
    libarchive-dev liblzma-dev libbz2-dev libre2-dev libexpat1-dev"
  [npm]="npm"
  [arm]="g++-aarch64-linux-gnu qemu-user cmake ninja-build"
  [flang]="libflang-22-dev" # conda-forge's flang lacks its run-time library
  [demo]="libtrilinos-kokkos-dev"
  [tests]="catch2 python3-pytest python3-pytest-xdist python3-jsonschema make gfortran clang ccache
    sccache distcc redis-server openmpi-bin libopenmpi-dev mpich libmpich-dev hipcc libamdhip64-dev
    rocm-device-libs meson autoconf automake libtool strace chromium lmod zsh man-db git
    clangd-19 clang-tidy-19 chromium-driver python3-selenium lld pkg-config zstd libomp-dev
    clang-19 libclang-rt-19-dev slurmctld slurmd slurm-client munge iproute2 llvm"
  [lint]="clang-19 clang-format-19 clang-tidy-19 libclang-rt-19-dev llvm-19-dev shellcheck mypy black"
)
# This compiler has only its long name, so the tests get the machine's own, which suits its MPI.
# No later RE2 of conda-forge's has a static library.
declare -A conda_packages=(
  [build]="gxx_linux-64=13 cmake ninja fmt tomlplusplus llvmdev=19 zlib libarchive
    liblzma-static zstd-static bzip2 expat re2=2020.06.01"
  [kokkos]="kokkos"
  [ifx]="ifx_impl_linux-64"
  [icpx]="dpcpp_impl_linux-64=2025.3.2"
  [flang]="flang=22"
  [tests]="catch2 pytest pytest-xdist jsonschema make ccache"
  [oldest_cmake]="cmake=3.19"
  [newest_cmake]="cmake>=4.4"
  [gcc14]="gcc=14 gxx=14 cmake=3.28"
  [nvcc]="cuda-version=13.0 cuda-nvcc-impl cuda-nvcc-tools cuda-cudart-dev cuda-cudart-static cuda-cccl"
)
# Debian has neither the pages' linter nor their accessibility check.
declare -A npm_packages=([tests]="axe-core@4.14.1" [lint]="@biomejs/biome@2.6.11")

# A login node has a hundred cores, and is shared.
jobs=$(nproc)
jobs=$((jobs > 8 ? 8 : jobs))
build=$root/build
cmake_options=()
python=python3

can_use_debian() {
  command -v apt-get >/dev/null && { ((EUID == 0)) || sudo -n true 2>/dev/null; }
}

debian_lacks() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

# Prints the packages of the groups in one of the two tables.
packages_of() {
  local -n table=$1
  local group
  for group in "${@:2}"; do
    tr -s ' ' '\n' <<<"${table[$group]:-}" | grep . || true
  done
}

provide_from_debian() {
  local missing as_root=()
  mapfile -t missing < <(packages_of debian_packages "$@")
  mapfile -t missing < <(debian_lacks "${missing[@]}")
  python=/usr/bin/python3
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing from Debian: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

find_conda() {
  local name
  for name in "${MAMBA_EXE:-micromamba}" mamba "${CONDA_EXE:-conda}"; do
    ! command -v "$name" || return 0
  done
  echo "bootstrap needs root, or else micromamba, mamba or conda on PATH; see docs/install.md" >&2
  return 2
}

# Prints each MAJOR.MINOR of a package that conda-forge has.
conda_releases() {
  "$(find_conda)" search --json --override-channels -c conda-forge "$1" |
    sed -n 's/.*"version": *"\([0-9]*\.[0-9]*\).*/\1/p' | sort -uV
}

# The first argument is the environment's directory.
provide_from_conda() {
  local environment=$1 conda packages output action=create
  mapfile -t packages < <(packages_of conda_packages "${@:2}")
  # conda-forge names a compiler for its target: linux-64, linux-aarch64 or linux-ppc64le.
  [[ $(uname -m) == x86_64 ]] || packages=("${packages[@]/linux-64/linux-$(uname -m)}")
  if [[ $(cat "$environment/packages" 2>/dev/null) != *"${packages[*]}"* ]]; then
    conda=$(find_conda) || exit
    [[ ! -d $environment/conda-meta ]] || action=install
    echo "Installing from conda-forge into $environment: ${packages[*]}"
    # Not -q, which also hides why it failed.
    if ! output=$("$conda" "$action" -y -p "$environment" --override-channels -c conda-forge "${packages[@]}" 2>&1); then
      tail -n 5 <<<"$output" >&2
      return 1
    fi
    echo "${packages[*]}" >>"$environment/packages"
  fi
  export PATH=$environment/bin:$PATH
}

# Unpacks Debian's arm64 libraries into a directory. apt gets a state of its own there, since
# installing them could displace the machine's own packages.
provide_arm_sysroot() {
  local sysroot=$1 state=$1/.apt packages package
  mapfile -t packages < <(packages_of debian_packages build | grep -e -dev)
  packages+=(catch2)
  [[ $(cat "$sysroot/packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
  echo "Unpacking from Debian into $sysroot: ${packages[*]}"
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$state"
    -o "Dir::Cache=$state" -o Dir::State::status=/dev/null -o Debug::NoLocking=true)
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "${packages[@]}" >/dev/null
  for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$sysroot"
  done
  rm -r "$state"
  echo "${packages[*]}" >"$sysroot/packages"
}

provide_from_npm() {
  local directory=$root/build-npm packages
  mapfile -t packages < <(packages_of npm_packages "$@")
  [[ $(cat "$directory/packages" 2>/dev/null) != *"${packages[*]}"* ]] || return 0
  command -v npm >/dev/null || provide_from_debian npm
  echo "Installing from npm into $directory: ${packages[*]}"
  npm install --silent --prefix "$directory" --ignore-scripts --no-audit --no-fund "${packages[@]}"
  echo "${packages[*]}" >>"$directory/packages"
}

provide() {
  local source=${FLAGMAN_TOOLS:-conda} needed
  if [[ -z ${FLAGMAN_TOOLS:-} ]] && command -v dpkg-query >/dev/null; then
    mapfile -t needed < <(packages_of debian_packages "$@")
    if can_use_debian || [[ -z $(debian_lacks "${needed[@]}") ]]; then
      source=debian
    fi
  fi
  case $source in
    debian)
      provide_from_debian "$@"
      provide_from_npm "$@"
      ;;
    conda)
      local environment=$root/build-tools triple
      triple=$(uname -m)-conda-linux-gnu
      triple=${triple/ppc64le/powerpc64le}
      build=$root/build-conda
      provide_from_conda "$environment" "$@"
      # Not every mirror of conda-forge has it.
      [[ $* != "build demo" || -n ${Kokkos_ROOT:-} ]] || provide_from_conda "$environment" kokkos ||
        echo "Going on without conda-forge's Kokkos; set Kokkos_ROOT to name another."
      # The packages need the environment's C++ library, which is newer than the compiler's own.
      cmake_options=("-DCMAKE_C_COMPILER=$triple-gcc" "-DCMAKE_CXX_COMPILER=$triple-g++"
        "-DCMAKE_PREFIX_PATH=$environment" "-DCMAKE_EXE_LINKER_FLAGS=-L$environment/lib")
      ;;
    own) ;;
    *) echo "FLAGMAN_TOOLS is debian, conda or own, not $source" >&2 && exit 2 ;;
  esac
  # Debian keeps nvcc out of its main archive.
  if [[ $source != own && $* == *tests* ]] && ! command -v nvcc >/dev/null; then
    if [[ -x /usr/local/cuda/bin/nvcc ]]; then
      export PATH=$PATH:/usr/local/cuda/bin
    elif [[ $(uname -m) != ppc64le ]] && command -v micromamba mamba conda >/dev/null; then # CUDA 13 has no POWER
      provide_from_conda "$root/build-nvcc" nvcc
    fi
  fi
  # Some tests also run under other releases than Debian's. A subshell keeps each off the PATH.
  if [[ $source != own && $* == *tests* ]] && command -v micromamba mamba conda >/dev/null; then
    (provide_from_conda "$root/build-cmake" newest_cmake)
    (provide_from_conda "$root/build-cmake-oldest" oldest_cmake)
    export NEWEST_CMAKE=$root/build-cmake/bin OLDEST_CMAKE=$root/build-cmake-oldest/bin
  fi
}

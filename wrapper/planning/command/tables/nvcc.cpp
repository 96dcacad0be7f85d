// The options that only nvcc and Kokkos's nvcc_wrapper have. Those that nvcc shares with GCC stand
// in the second column of the other tables. A test holds them all against the installed `nvcc
// --help`.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
constexpr auto k_rows = std::to_array<Option>({
    // The wrapper's spellings, nvcc's spellings, route, meaning, what a repeat does.

    // Questions, and where to stop.
    {"", "-code-ls --list-gpu-code", nvcc, query},
    {"", "-arch-ls --list-gpu-arch", nvcc, query},
    {"", "-dc --device-c", nvcc, compile},
    {"", "-dw --device-w", nvcc, compile},
    {"", "-cuda --cuda", nvcc, compile},
    {"", "-cubin --cubin", nvcc, compile},
    {"", "-fatbin --fatbin", nvcc, compile},
    {"", "-ptx --ptx", nvcc, compile},
    {"", "-optix-ir --optix-ir", nvcc, compile},
    {"", "-ltoir --ltoir", nvcc, compile},
    {"", "-dlink --device-link", nvcc, device_link},

    // Warnings.
    {"", "--Werror= -Werror=", nvcc, warning_as_error},
    {"", "--Wreorder -Wreorder", nvcc},

    // nvcc_wrapper's own.
    {"--show --nvcc-wrapper-show", "", wrapper},
    {"--host-only", "", wrapper},
    {"--host-version", "", wrapper, query},
    {"--remove-duplicate-link-files", "", wrapper},
    {"--replace-pragma-ident", "", wrapper},

    // nvcc's own.
    {"", "-arch= --gpu-architecture=", nvcc, gpu_target, replaces},
    {"", "-gencode= --generate-code=", nvcc, gpu_target},
    {"", "-code= --gpu-code=", nvcc},
    {"", "-rdc= --relocatable-device-code=", nvcc, relocatable, replaces},
    {"", "-ccbin= --compiler-bindir=", nvcc, host_compiler, replaces},
    {"", "-Xcompiler= --compiler-options=", nvcc, for_host},
    {"", "--options-file= -optf=", nvcc, options_file},
    {"", "--extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda", nvcc},
    {"", "-Xcudafe= --cudafe-options=", nvcc, other, sequence},
    {"", "-Xcicc= --cicc-options=", nvcc, other, sequence},
    {"", "-Xfatbin= --fatbin-options=", nvcc, other, sequence},
    {"", "-Xnvasm= --nvasm-options=", nvcc, other, sequence},
    {"", "-Xnvdisasm= --nvdisasm-options=", nvcc, other, sequence},
    {"", "--verbose -v", nvcc},
    {"", "--machine= -m=", nvcc, other, replaces},
    {"", "--save-temps -save-temps", nvcc},
    {"", "--frandom-seed= -frandom-seed=", nvcc, other, replaces},
    {"", "--relocatable-link --host-relocatable-link -r", nvcc},
    {"", "--lto -lto", nvcc},
    {"", "--no-align-double", nvcc},
    {"", "-link --link", nvcc},
    {"", "-lib --lib", nvcc},
    {"", "-run --run", nvcc},
    {"", "-objtemp --objdir-as-tempdir", nvcc},
    {"", "-odir= --output-directory=", nvcc, other, replaces},
    {"", "-allow-unsupported-compiler --allow-unsupported-compiler", nvcc},
    {"", "-arbin= --archiver-binary=", nvcc, other, replaces},
    {"", "-cudart= --cudart=", nvcc, other, replaces},
    {"", "-cudadevrt= --cudadevrt=", nvcc, other, replaces},
    {"", "-ldir= --libdevice-directory=", nvcc, other, replaces},
    {"", "-target-dir= --target-directory=", nvcc, other, replaces},
    {"", "-use-local-env --use-local-env", nvcc},
    {"", "-force-cl-env-setup --force-cl-env-setup", nvcc},
    {"", "-G --device-debug", nvcc},
    {"", "-lineinfo --generate-line-info", nvcc},
    {"", "-opt-info= --optimization-info=", nvcc},
    {"", "-Ofc= --Ofast-compile=", nvcc, other, replaces},
    {"", "-dopt= --dopt=", nvcc, other, replaces},
    {"", "-dlto --dlink-time-opt", nvcc},
    {"", "-gen-opt-lto --gen-opt-lto", nvcc},
    {"", "-noeh --no-exceptions", nvcc},
    {"", "-nohdinitlist --no-host-device-initializer-list", nvcc},
    {"", "-nohdmoveforward --no-host-device-move-forward", nvcc},
    {"", "-expt-relaxed-constexpr --expt-relaxed-constexpr", nvcc},
    {"", "-Xarchive= --archive-options=", nvcc, other, sequence},
    {"", "-Xptxas= --ptxas-options=", nvcc, other, sequence},
    {"", "-Xnvlink= --nvlink-options=", nvcc, other, sequence},
    {"", "-static-global-template-stub= --static-global-template-stub=", nvcc, other, replaces},
    {"", "-device-entity-has-hidden-visibility= --device-entity-has-hidden-visibility=", nvcc, other, replaces},
    {"", "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler", nvcc},
    {"", "-forward-unknown-to-host-linker --forward-unknown-to-host-linker", nvcc},
    {"", "-forward-unknown-opts --forward-unknown-opts", nvcc},
    {"", "-noprof --dont-use-profile", nvcc},
    {"", "-dryrun --dryrun", nvcc},
    {"", "--threads= -t+", nvcc, other, replaces},
    {"", "-split-compile= --split-compile=", nvcc, other, replaces},
    {"", "-split-compile-extended= --split-compile-extended=", nvcc, other, replaces},
    {"", "-fdevice-syntax-only --fdevice-syntax-only", nvcc},
    {"", "-fdevice-time-trace= --fdevice-time-trace=", nvcc, other, replaces},
    {"", "-keep --keep", nvcc},
    {"", "-keep-dir= --keep-dir=", nvcc, other, replaces},
    {"", "-clean --clean-targets", nvcc},
    {"", "-time= --time=", nvcc, other, replaces},
    {"", "-run-args= --run-args=", nvcc},
    {"", "-idp= --input-drive-prefix=", nvcc, other, replaces},
    {"", "-ddp= --dependency-drive-prefix=", nvcc, other, replaces},
    {"", "--drive-prefix= -dp=", nvcc, other, replaces},
    {"", "-nodlink --no-device-link", nvcc},
    {"", "--entries= -e=", nvcc},
    {"", "-maxrregcount= --maxrregcount=", nvcc, other, replaces},
    {"", "-use_fast_math --use_fast_math", nvcc},
    {"", "-ftz= --ftz=", nvcc, other, replaces},
    {"", "-prec-div= --prec-div=", nvcc, other, replaces},
    {"", "-prec-sqrt= --prec-sqrt=", nvcc, other, replaces},
    {"", "-fmad= --fmad=", nvcc, other, replaces},
    {"", "-extra-device-vectorization --extra-device-vectorization", nvcc},
    {"", "-default-stream= --default-stream=", nvcc, other, replaces},
    {"", "-keep-device-functions --keep-device-functions", nvcc},
    {"", "-src-in-ptx --source-in-ptx", nvcc},
    {"", "-restrict --restrict", nvcc},
    {"", "-Wdefault-stream-launch --Wdefault-stream-launch", nvcc},
    {"", "-Wmissing-launch-bounds --Wmissing-launch-bounds", nvcc},
    {"", "-Wext-lambda-captures-this --Wext-lambda-captures-this", nvcc},
    {"", "-Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets", nvcc},
    {"", "-res-usage --resource-usage", nvcc},
    {"", "-ewp --extensible-whole-program", nvcc},
    {"", "-no-compress --no-compress", nvcc},
    {"", "-qpp-config --qpp-config", nvcc},
    {"", "-astoolspatch --compile-as-tools-patch", nvcc},
    {"", "-err-no --display-error-number", nvcc},
    {"", "-no-err-no --no-display-error-number", nvcc},
    {"", "-diag-error= --diag-error=", nvcc},
    {"", "-diag-suppress= --diag-suppress=", nvcc},
    {"", "-diag-warn= --diag-warn=", nvcc},
    {"", "-hls= --host-linker-script=", nvcc, other, replaces},
    {"", "-aug-hls --augment-host-linker-script", nvcc},
    {"", "-brief-diag= --brief-diagnostics=", nvcc, other, replaces},
    {"", "-jtd= --jump-table-density=", nvcc, other, replaces},
    {"", "-reloc-ptx --relocatable-ptx", nvcc},
    {"", "-device-stack-protector= --device-stack-protector=", nvcc, other, replaces},
    {"", "-compress-mode= --compress-mode=", nvcc, other, replaces},
    {"", "-sanitize= --sanitize=", nvcc, other, replaces},
    {"", "-jobserver --jobserver", nvcc},
    {"", "-fdevice-sanitize= --fdevice-sanitize=", nvcc, other, replaces},
    {"", "-skip-ptx-semantics-check --skip-ptx-semantics-check", nvcc},
});

constexpr auto k_umbrellas = std::to_array<Umbrella>({
    {.options = "-use_fast_math", .implies = "-ftz=true -prec-div=false -prec-sqrt=false -fmad=true"},
});
// clang-format on

} // namespace

constinit const Table k_nvcc = Index<k_rows>::table(k_umbrellas);

} // namespace flagman::tables

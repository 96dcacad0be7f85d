// The options that are no one vendor's. Every Unix compiler has those of the first table, with
// which each dialect ends.
#include "planning/command/tables/table.hpp"

namespace flagman::tables {
namespace {

// clang-format off
constexpr auto k_rows = std::to_array<Option>({
    // Spellings, nvcc's spellings, route, meaning, what a repeat does.

    // Questions that compile nothing, the MPI and Cray wrappers' among them.
    {"--version", "--version -V", both, query},
    {"--help", "--help -h", both, query},
    {"--help=* | -dumpversion | -dumpmachine | -print-* --print-* | --cray-print-opts*", "", host, query},
    {"-show | -showme* --showme* | -compile-info -compile_info | -link-info -link_info", "", host, query},

    // Where to stop.
    {"-E --preprocess", "-E --preprocess", both, preprocess},
    {"-fsyntax-only", "", host, syntax_only},
    {"-S --assemble", "", host, assembly},
    {"-c --compile", "-c --compile", both, compile},

    // Files.
    {"-o+ --output=", "-o= --output-file=", both, output, replaces},
    {"-MD --write-dependencies", "-MD --generate-dependencies-with-compile", both, write_dependencies},
    {"-MMD --write-user-dependencies", "-MMD --generate-nonsystem-dependencies-with-compile", both, write_dependencies},
    {"-MF+", "-MF= --dependency-output=", both, dependency_file, replaces},

    // The preprocessor.
    {"-D+ --define-macro=", "-D+ --define-macro=", both, define},
    {"-U+ --undefine-macro=", "-U+ --undefine-macro=", both, undefine},
    {"-I+ --include-directory=", "-I+ --include-path=", both, include_directory},
    {"-isystem+", "-isystem= --system-include=", both, include_directory},
    {"-idirafter+ --include-directory-after=", "", host, include_directory},
    {"-Wp,*", "", host, for_preprocessor},

    // Code generation.
    {"-O* --optimize=* --optimize", "-O+ --optimize=", both, optimise, replaces},
    {"-g --debug", "-g --debug", both, debug},
    {"-g0 | -g1 | -g2 | -g3", "", host, debug},
    {"-march=* | -mtune=* | -mcpu=* | -mcmodel=* | -fvisibility=* | -ffp-contract=*", "", host, other, replaces},
    {"-m64", "-m64 --m64", both},
    {"-pg", "-pg --profile", both},
    {"-w --no-warnings", "-w --disable-warnings", both},
    {"-pthread", ""},

    // Linking.
    {"-l+", "-l+ --library=", link, library},
    {"-L+ --library-directory=", "-L+ --library-path=", link, library_directory},
    {"-shared --shared", "-shared --shared", link},
    {"-Xlinker> --for-linker=", "-Xlinker= --linker-options=", link, for_linker},
    {"-Wl,*", "", link, for_linker},
    {"-rdynamic | -pie | -no-pie | -static --static | -static-libgcc | -static-libstdc++", "", link},
    {"-nostdlib | -nostartfiles | -nodefaultlibs", "", link},
    {"-fuse-ld=*", "", link, other, replaces},
});

constexpr auto k_umbrellas = std::to_array<Umbrella>({
    {.options = "-w -Wp,-w", .outranks = "-W[!n]* -Wn[!o]* -Wno[!-]* --Werror* -pedantic*"},
    {.options = "-g0", .overrides = "-g*"},
    {.options = "-g -g[1-3] -ggdb*", .overrides = "-g[0-3]"},
    {.options = "-f[pP][iI][cCeE] -fno-[pP][iI][cCeE]", .overrides = "-f[pP][iI][cCeE] -fno-[pP][iI][cCeE]"},
});

// Other vendors' options that GCC's table would misread, and that mean nothing else. They serve a
// compiler that is not known, and the classic flang of AOCC and ROCm, which has Clang's banner.
constexpr auto k_vendors_rows = std::to_array<Option>({
    {.spellings = "-module> -module-dir> | -convert> | -tp=", .repeat = replaces},
    {.spellings = "-real-size>", .sets = "real-size"},
    {.spellings = "-integer-size>", .sets = "integer-size"},
    {.spellings = "-r8", .sets = "real-size=64"},
    {.spellings = "-i8", .sets = "integer-size=64"},
    {"-fp-model= | -assume> | -check?"},
    // Intel's processors, which are no language. Behind nvcc, the host compiler may be Intel's.
    {.spellings = "-xA* -xB* -xC* -xE* -xG* -xH* -xI* -xK* -xM* -xR* -xS* -xT* -xhost -xcore*", .meaning = unknown},
});
// clang-format on

} // namespace

constinit const Table k_common = Index<k_rows>::table(k_umbrellas);
constinit const Table k_any_vendor = Index<k_vendors_rows>::table();

} // namespace flagman::tables

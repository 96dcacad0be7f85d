#include "helpers.hpp"
#include "planning/nvcc/host_only.hpp"
#include "planning/nvcc/needs_nvcc.hpp"
#include "planning/nvcc/step_variants.hpp"

namespace flagman {
namespace {

// A dry run in the shape of CUDA 12.6's, with most options left out.
constexpr std::string_view k_listing = R"(nvcc warning : incompatible redefinition
#$ _SPACE_= 
#$ INCLUDES="-I/cuda/include"
#$ g++ -D__CUDA_ARCH__=900 -E -x c++ -D__CUDACC__ "a.cpp" -o "/t/a.cpp1.ii"
#$ g++ -E -x c++ -D__CUDACC__ -D__NVCC__ -std=c++17 "-I/cuda/include" -D "A=\$1 2" -D__CUDACC_VER_MAJOR__=12 -D__CUDACC_VER_MINOR__=6 -include "cuda_runtime.h" -include "own.h" "a.cpp" -o "/t/a.cpp4.ii"
#$ -- Filter Dependencies -- > a b.d
#$ cudafe++ --gen_module_id_file --module_id_file_name "/t/id" "/t/a.cpp4.ii"
#$ "$CICC_PATH/cicc" --module_id_file_name "/t/id" "/t/a.cpp1.ii" -o "/t/a.ptx"
#$ ptxas "/t/a.ptx" -o "/t/a.cubin"
#$ fatbinary --embedded-fatbin="/t/a.fatbin.c"
#$ rm /t/a.fatbin
#$ g++ -D__CUDA_ARCH__=900 -c -x c++ -Wno-psabi "/t/a.cudafe1.cpp" -o "a.o"
)";

Job job_of(const std::string& line) {
  return {.words = split_shell_words(line)};
}

// Why such a listing goes to plain nvcc; empty if it does not.
std::string refusal_with(std::string_view from, std::string_view to) {
  Result<NvccSteps> steps = read_steps(replace_all(k_listing, from, to));
  Status status = steps.takeError();
  return status ? take_failure(std::move(status)).message : "";
}

TEST_CASE("Each of nvcc's steps comes after those whose files it reads") {
  const NvccSteps steps = llvm::cantFail(read_steps(k_listing));
  using After = std::vector<size_t>;
  CHECK(steps.list[1].after.empty());
  CHECK(steps.list[2].after == After{0, 1});
  CHECK(steps.list[3].after == After{1});
  CHECK(steps.list[4].after == After{0});
  CHECK(steps.list[5].after == After{4});
  CHECK(steps.list.back().after.size() == 8);
  CHECK(steps.environment.at("_SPACE_") == " ");
  CHECK(steps.warnings == "nvcc warning : incompatible redefinition\n");
  CHECK(
      line_with_own_module_id(steps.list[4], "/s/own") ==
      R"("$CICC_PATH/cicc" --gen_module_id_file --module_id_file_name /s/own "/t/a.cpp1.ii" -o "/t/a.ptx")");
}

TEST_CASE("A list of steps that differs from the known ones is refused") {
  CHECK(refusal_with("a.o", "b.o").empty());
  CHECK(refusal_with("MAJOR__=12", "MAJOR__=14").empty());
  CHECK(contains(refusal_with("ptxas", "tileiras"), "does not know nvcc's step tileiras"));
  CHECK(contains(refusal_with("#$ rm", "rm"), "more than its list"));
  for (const auto& [from, to] : std::initializer_list<std::pair<std::string, std::string>>{
           {"--gen_module_id_file", ""},
           {R"("/t/id" "/t/a.cpp1.ii")", R"("/t/other" "/t/a.cpp1.ii")"},
           {R"(ptxas "/t/a.ptx")", R"(ptxas "/t/other.ptx")"},
           {"#$ fatbinary", "#$ rm"},
           {std::string(k_listing), ""}}) {
    INFO(from);
    CHECK(contains(refusal_with(from, to), "does not know this list"));
  }
}

TEST_CASE("ptxas gets as many threads as its kernels keep busy, unless they would change them") {
  const auto kernel = [](size_t kibibytes) {
    return ".visible .entry k(\n{\n" + std::string(kibibytes * 1024, ' ') + "\n\n}\n";
  };
  const auto threads = [](const std::string& options, const std::string& ptx) {
    return useful_threads({.words = split_shell_words("ptxas a.ptx -o a.cubin " + options)}, ptx);
  };
  const std::string three = kernel(50) + kernel(50) + kernel(50);
  CHECK(threads("-arch=sm_90 -m64 --fmad false", three) == 3);
  CHECK(threads("-g", three + std::string(size_t{200} * 1024, ' ')) == 3);
  CHECK(threads("", kernel(150) + kernel(1) + kernel(1)) == 2);
  CHECK(threads("", kernel(1) + kernel(1)) == 1);
  for (const char* options : {"--compile-only", "-v", "--split-compile=2", "--new"}) {
    CHECK(threads(options, three) == 1);
  }
}

TEST_CASE("Packed device code has one frame, whatever its numbers") {
  const auto packed = [](const std::string& numbers, int count) {
    return formatted("asm(\n{}\".text\\n\");\nextern const unsigned long long fatbinData[{}];\n",
                     numbers, count);
  };
  const std::string line = "\".quad 0x1,0x2\\n\"\n";
  const PackedCode code = take_apart(packed(line + line, 4), "/s/n");
  CHECK(code.numbers == ".quad 0x1,0x2\n.quad 0x1,0x2\n");
  CHECK(code.frame == take_apart(packed(line, 2), "/s/n").frame);
  CHECK(code.frame != take_apart(packed(line + "\".byte 1\\n\"\n" + line, 4), "/s/n").frame);
}

TEST_CASE("Only options that merely change the steps are known") {
  const auto is_known = [](const std::string& options) {
    const Facts facts;
    return !llvm::errorToBool(check_options_are_known(job_of("nvcc -c a.cu " + options), facts));
  };
  for (const char* options :
       {"-O3 -g -std=c++17 -DA -Ib -isystem c -MD -MT a.o -MF a.d -o a.o -x cu -ccbin g++",
        "--expt-extended-lambda --expt-relaxed-constexpr -Wext-lambda-captures-this -arch=sm_90",
        "-forward-unknown-to-host-compiler --generate-code=arch=compute_80,code=[sm_80] -fPIC",
        "-Xcompiler -Wall,-Wp,-D_FORTIFY_SOURCE=2 -Xcudafe --diag_suppress=20 -rdc=true -t0",
        "-lineinfo --use_fast_math --Werror all-warnings --keep --keep-dir k -dc -G"}) {
    INFO(options);
    CHECK(is_known(options));
  }
  for (const char* options :
       {"-v", "--dryrun", "--time t.csv", "-objtemp", "-odir d", "-cubin", "-Xcompiler -MD",
        "-Xcompiler -P", "-Xcompiler -save-temps", "-clean", R"(-Xcompiler '"-Wp,-MD,a.d"')"}) {
    INFO(options);
    CHECK_FALSE(is_known(options));
  }
}

TEST_CASE("The dependency file lists each included file once, in nvcc's form") {
  const NvccSteps steps = llvm::cantFail(read_steps(k_listing));
  const std::vector<std::string_view> passes = {
      "# 1 \"a.cpp\"\n# 1 \"<built-in>\" 1\n# 1 \"d e.h\" 1\n# 1 \"/usr/s.h\" 1 3 4\n# 5 \"x.y\"\n",
      "# 1 \"host.h\" 1\n# 2 \"a.cpp\" 2\n# 1 \"d e.h\" 1\n#pragma once\n"};
  const auto text_for = [&](const std::string& options) {
    const Facts facts;
    const DependencyRequest request = dependency_request(job_of("nvcc " + options), steps, facts);
    CHECK(request.file == "a b.d");
    return llvm::cantFail(dependency_text(request, passes));
  };
  CHECK(text_for("-MD") == "a.o : a.cpp \\\n    d\\ e.h \\\n    /usr/s.h \\\n    host.h\n");
  CHECK(text_for("-MMD -MP -MT t") ==
        "t : a.cpp \\\n    d\\ e.h \\\n    host.h\n\nd\\ e.h:\n\nhost.h:\n");
}

TEST_CASE(
    "The host compiler's command is nvcc's own, with the standard headers in place of CUDA's") {
  const NvccSteps steps = llvm::cantFail(read_steps(k_listing));
  CHECK(shell_line(host_only_words("g++", steps, {.standard_headers = {"math.h", "cmath"}})) ==
        "g++ -x c++ -D__CUDACC__ -D__NVCC__ -std=c++17 -I/cuda/include -D 'A=$1 2' "
        "-D__CUDACC_VER_MAJOR__=12 -D__CUDACC_VER_MINOR__=6 -include math.h -include cmath "
        "-include own.h -Wno-psabi a.cpp");
}

constexpr std::string_view k_implied = R"(# 1 "/cuda/cuda_runtime.h" 1
#define CUDART_VERSION 12060
#define TEMPORARY 1
#undef TEMPORARY
#include <math.h>
# 1 "/usr/include/math.h" 1 3
extern "C" { extern double sqrt(double); extern double exp10(double); typedef long size_t; }
namespace std { template <class U> inline U min(U a) { return a; } struct s; enum e {}; }
# 5 "/cuda/cuda_runtime.h" 2
enum __attribute__((device_builtin)) cudaError { cudaSuccess = 0 };
struct dim3 { int member; };
extern "C" { extern double sqrt(double x); extern double rsqrt(double parameter); }
inline double exp10(float x) { double local; }
static __attribute__((device)) __attribute__((deprecated("old"))) bool all(bool c) { return c; }
inline __attribute__((host)) __attribute__((device)) long min(long a, size_t b) { return a; }
template <class T, long N> T tex1D(dim3 d);
)";

TEST_CASE("What keeps a text with nvcc, and what does not") {
  const ImpliedHeaders learnt = ImpliedHeaders::learn(k_implied);
  const ImpliedHeaders implied = ImpliedHeaders::from_stored(learnt.stored());
  CHECK(implied.standard_headers == Words{"math.h"});
  for (const char* text : {"#if 0\n__device__ int a;\n#endif",
                           "k<<<1, 1>>>();",
                           "#ifdef __CUDA_ARCH__",
                           "#if defined(__NV\\\r\nCC__)",
                           "#error don't\n__host__ '",
                           "int a = 1'0; __global__ '",
                           "auto s = R\"x()\")x\"; __shared__ \"",
                           "#if CUDART_VERSION",
                           "return cudaSuccess;",
                           "dim3 a;",
                           "f(rsqrt)",
                           "tex1D<int>(a)",
                           "min(1, 2)",
                           "return ::min (1, 2)",
                           "exp10(1.0f)",
                           "a or min(1, 2)",
                           "sizeof min(1, 2)",
                           "int min(int, int); int a = min(1, 2);",
                           "#pragma nv_diag_suppress 1",
                           "__float128 a;"}) {
    INFO(text);
    CHECK_FALSE(need_in_text(text, &implied).empty());
  }
  for (const char* text :
       {"// __global__\n/* __CUDACC__ */", R"(puts("a \" __device__");)", "R\"(\n__host__\n)\"",
        "int my__global__, member, parameter, local, T, N, TEMPORARY;", "sqrt(2)", "double min;",
        "std::min(1, 2) + a.min(3) + b->min(4) + limits<int>::min()", "a.dim3", "all(file, line);",
        "struct Range { void min(int); };", "operator<<<T>(a)"}) {
    INFO(text);
    CHECK(need_in_text(text, &implied).empty());
  }
}

} // namespace
} // namespace flagman

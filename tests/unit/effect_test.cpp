// A rule's text means what it would in a makefile, and its edit takes effect or stops the command.
#include "helpers.hpp"

using namespace flagman;

namespace {

struct Example {
  const char* keys;
  const char* command;
  const char* result = command; // or a part of the message, where it has to stop
};

const Variables variables = {{"FLAGS", " -DA  -I'/a b' -isystem /i -DS=\"s\" "},
                             {"LIBS", "/x/liba.a -lm"},
                             {"DIR", "/a b"},
                             {"SPACED", "-I/a b"},
                             {"TWO", "A B"},
                             {"EMPTY", ""}};

void check_all(const std::vector<Example>& examples) {
  for (const Example& example : examples) {
    CAPTURE(example.keys, example.command);
    CHECK(planned(example.command, rule_with(example.keys), variables) == example.result);
    CHECK(planned(example.result, rule_with(example.keys), variables) == example.result);
  }
}

void check_all_stop(const std::vector<Example>& examples,
                    const Variables& environment = variables) {
  for (const Example& example : examples) {
    const std::string result = planned(example.command, rule_with(example.keys), environment);
    CAPTURE(example.keys, result);
    CHECK(result.starts_with("error: test.toml:1: rule r "));
    CHECK(contains(result, example.result));
  }
}

} // namespace

// clang-format off

TEST_CASE("a variable that stands by itself holds options, and one within an option stays whole") {
  check_all({
      {"add = ['${FLAGS}']", "gcc -c a.c", "gcc -c a.c -DA '-I/a b' -isystem /i '-DS=\"s\"'"},
      {"add = ['-g ${EMPTY} ${LIBS} -ldl']", "gcc a.o", "gcc a.o -g /x/liba.a -lm -ldl"},
      {"remove = ['${FLAGS}']", "gcc -DA -isystem /i -g -c a.c", "gcc -g -c a.c"},
      {"add = ['-isystem ${DIR}', '-I', '${DIR}']", "gcc -c a.c", "gcc -c a.c -isystem '/a b' -I '/a b'"},
      {"add = ['-I${EMPTY}/usr/include']", "gcc -c a.c", "gcc -c a.c -I/usr/include"},
      {"add = ['-Wl,--whole-archive libx.a -Wl,--no-whole-archive']", "gcc a.o", "gcc a.o -Wl,--whole-archive libx.a -Wl,--no-whole-archive"},
      {"add = ['-lblas${EMPTY}', '-DX=${EMPTY}']", "gcc a.c", "gcc a.c -DX= -lblas"},
  });
}

TEST_CASE("the loader's names and a macro's dollar signs are left alone") {
  check_all({
      {"add = ['-Wl,-rpath,$ORIGIN/../$LIB']", "gcc a.o", "gcc a.o '-Wl,-rpath,$ORIGIN/../$LIB'"},
      {"add = ['-Wl,-rpath,${ORIGIN}']", "gcc a.o", "gcc a.o '-Wl,-rpath,${ORIGIN}'"},
      {R"(add = ["-Wl,-rpath,'$$ORIGIN'"])", "gcc a.o", "gcc a.o '-Wl,-rpath,$ORIGIN'"},
      {R"(add = ['-Wl,-rpath,\$ORIGIN'])", "gcc a.o", "gcc a.o '-Wl,-rpath,$ORIGIN'"},
      {R"(define = ['V="$Id$"'])", "gcc -c a.c", "gcc -c a.c '-DV=\"$Id$\"'"},
      {"add = ['-I/a$$b']", "gcc -c a.c", "gcc -c a.c '-I/a$b'"},
  });
}

TEST_CASE("quotes group words, except those of a macro's string") {
  check_all({
      {R"(add = ['-I"/a b" -isystem "/c -d"'])", "gcc -c a.c", "gcc -c a.c '-I/a b' -isystem '/c -d'"},
      {R"(add = ['-Xs "-device pvc" -g'])", "icpx a.o", "icpx a.o -Xs '-device pvc' -g"},
      {R"(add = ['-DS="s"', "-DC='c'", "-I/o'brien"])", "gcc -c a.c", R"(gcc -c a.c '-DS="s"' '-DC='\''c'\''' '-I/o'\''brien')"},
      {R"(add = ['-DS=\"s\"', "-DT='\"t\"'", '"-DU=a b"'])", "gcc -c a.c", R"(gcc -c a.c '-DS="s"' '-DT="t"' '-DU=a b')"},
  });
}

TEST_CASE("a text that a shell would read otherwise stops the command") {
  check_all_stop({
      {"add = ['-L${EMPTY}', '-lm']", "gcc a.o", "${EMPTY} in -L${EMPTY}, and it is empty"},
      {"add = ['-isystem ${EMPTY}', '-g']", "gcc -c a.c", "it is empty"},
      {"add = ['-Wl,-rpath,${EMPTY}']", "gcc a.o", "it is empty"},
      {"add = ['-D${EMPTY}', '-g']", "gcc -c a.c", "names no macro"},
      {"remove = ['-I${EMPTY}']", "gcc -Ix -c a.c", "it is empty"},
      {"add = ['-I$DIR/include']", "gcc -c a.c", "write ${DIR}"},
      {"add = ['-L$LIB']", "gcc a.o", "write ${LIB}"},
      {"add = ['$(UNSET)']", "gcc -c a.c", "has $(UNSET)"},
      {"add = ['-I~/include']", "gcc -c a.c", "write ${HOME}"},
      {"add = ['${SPACED}']", "gcc -c a.c", "whose word b is neither"},
      {"define = ['${TWO}']", "gcc -c a.c", "for one macro"},
      {"define = ['P=$DIR']", "gcc -c a.c", "write ${DIR}"},
      {"env = { CPATH = '/x:$DIR' }", "gcc -c a.c", "write ${DIR}"},
  });
}

TEST_CASE("an option that would undo the rule gives way") {
  check_all({
      {"add = ['-Werror=return-type']", "g++ -w -c a.cpp", "g++ -c a.cpp -Werror=return-type"},
      {"add = ['-Wno-unused', '-Wa,-x']", "g++ -w -c a.cpp", "g++ -w -c a.cpp -Wno-unused -Wa,-x"},
      {"remove = ['-ffast-math']", "icpx -fast -c a.cpp", "icpx -fast -c a.cpp -fno-fast-math"},
      {"add = ['-Xcicc -O1']", "nvcc -Xcicc=-O3 -Xptxas -O3 -c a.cu", "nvcc -Xcicc -O1 -Xptxas -O3 -c a.cu"},
      {"add = ['-Xptxas -O1']", "nvcc -Xptxas -v,--opt-level,3 -c a.cu", "nvcc -Xptxas -v -Xptxas -O1 -c a.cu"},
      {"add = ['-fmad=false']", "nvcc -Xptxas '-v -fmad=true' -c a.cu", "nvcc -Xptxas -v -fmad false -c a.cu"},
      {"remove = ['-Xptxas -O3']", "nvcc -Xptxas=-O3,-v -c a.cu", "nvcc -Xptxas -v -c a.cu"},
      {"add = ['-Wl,-z,now']", "gcc a.o -Wl,-z,now,-z,lazy", "gcc a.o -Wl,-z,now,-z,lazy -Wl,-z,now"},
      {"add = ['-Wl,-z,now']", "clang a.o -Wl,-z,now -z lazy", "clang a.o -Wl,-z,now -z lazy -Wl,-z,now"},
      {"add = ['-z now']", "gcc a.o -Wl,-zlazy", "gcc a.o -z now"},
      {"add = ['-Wall']", "gcc -Wp,-w -c a.c", "gcc -c a.c -Wall"},
      {"add = ['-Wl,--no-gc-sections']", "gcc a.o -Wl,--no-gc-sections -Wl,--gc-sections", "gcc a.o -Wl,--no-gc-sections -Wl,--gc-sections -Wl,--no-gc-sections"},
      {"add = ['-Wl,--no-as-needed']", "gcc a.o -Wl,--as-needed -lx", "gcc -Wl,--no-as-needed a.o -lx"},
      {"add = ['libx.a']", "hipcc a.cpp", "hipcc a.cpp -x none libx.a"},
  });
}

TEST_CASE("an edit that cannot take effect stops the command") {
  check_all_stop({
      {"add = ['-march=x86-64']", "icpx -fast -c a.cpp", "no effect beside -fast"},
      {"remove = ['-prec-div=false']", "nvcc -use_fast_math -c a.cu", "-use_fast_math implies"},
      {"remove = ['-ffast-math']", "mpicxx.mpich '-cxx=g++ -ffast-math' -c a.cpp", "from the option that chooses g++"},
      {"when.source = 'a.*'\nadd = ['-O1']", "clang++ -flto -fwhole-program-vtables -c a.cpp", "overlook its classes"},
      {"add = ['-O1']", "nvcc -c a.cu", "beside -O3 from NVCC_APPEND_FLAGS"},
      {"remove = ['--use_fast_math']", "nvcc -c a.cu", "from NVCC_PREPEND_FLAGS would stay in effect"},
      {"remove = ['-ffast-math']", "mpicxx -c a.cpp", "from OMPI_CXXFLAGS would stay in effect; add -fno-fast-math"},
  }, {{"NVCC_APPEND_FLAGS", "-O3"}, {"NVCC_PREPEND_FLAGS", "-use_fast_math"}, {"OMPI_CXXFLAGS", "-Ofast"}});
}

TEST_CASE("a rule on some files takes them out of link-time optimisation") {
  check_all({
      {"when.source = 'a.*'\nadd = ['-O1']", "clang -flto=thin -c a.c", "clang -c a.c -O1"},
      {"when.source = 'a.*'\nadd = ['-O1']", "ifx -fast -c a.f90", "ifx -fast -c a.f90 -O1 -no-ipo"},
      {"when.source = 'a.*'\nadd = ['-O1']", "nvcc -gencode=arch=compute_80,code=lto_80 -c a.cu", "nvcc -gencode=arch=compute_80,code=sm_80 -c a.cu -O1"},
      {"when.source = 'a.*'\nadd = ['-Wall']", "clang -flto -c a.c", "clang -flto -c a.c -Wall"},
      {"add = ['-O1']", "clang -flto -c a.c", "clang -flto -c a.c -O1"},
  });
}

// clang-format on

TEST_CASE("what nvcc lets a rule outrank is no reason to stop") {
  CHECK(planned("nvcc -c a.cu", rule_with("add = ['-O1', '-fmad=false']"),
                {{"NVCC_APPEND_FLAGS", "--use_fast_math -Xcompiler -O3"}}) ==
        "nvcc -c a.cu -O1 -fmad false");
}

TEST_CASE("an option that a later nvcc lists goes to nvcc, with its value") {
  struct LaterNvcc : Facts {
    std::string newer_nvcc_options(const std::string& /*nvcc*/) override {
      return "--fresh -lanes= --lanes=";
    }
  } facts;
  const CompileRequest request = {.words = split("nvcc_wrapper -lanes 4 -Wall -c a.cpp", " "),
                                  .directory = "/",
                                  .own_wrapper = true};
  const auto words = [&](const char* keys) {
    return shell_line(
        llvm::cantFail(make_plan(request, rule_with(keys), facts, "/s")).jobs[0].words);
  };
  CHECK(
      words("add = ['--fresh']").starts_with("nvcc -ccbin g++ -lanes 4 --fresh -Xcompiler -Wall "));
  CHECK(words("add = ['-lanes 8']").starts_with("nvcc -ccbin g++ -lanes 8 -Xcompiler -Wall "));
  CHECK(words("remove = ['-lanes=4']").starts_with("nvcc -ccbin g++ -Xcompiler -Wall "));
}

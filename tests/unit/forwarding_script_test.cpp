#include "catch.hpp"
#include "planning/toolchain/forwarding_script.hpp"

namespace flagman {

TEST_CASE("a script that only hands its words on names its program") {
  for (const char* script : {
           "#!/bin/sh\n\nexec /cuda-13.0/nvcc \"$@\"\n",
           "#! /bin/bash\n# A comment\n  /cuda-13.0/nvcc\t\"$@\"",
           "#!/usr/bin/env bash\nexec \"/cuda-13.0/nvcc\" \"$@\"\n",
           "#!/usr/bin/dash\nexec '/cuda-13.0/nvcc' \"$@\"\n",
       }) {
    CAPTURE(script);
    CHECK(forwarded_program(script, false) == "/cuda-13.0/nvcc");
  }
}

TEST_CASE("a script that might do anything else names none") {
  for (const char* body : {
           "",
           "exec",
           R"(exec "$@")",
           "export A=1\nexec /nvcc \"$@\"",
           "/nvcc \"$@\"\necho done",
           R"(A=1 /nvcc "$@")",
           R"(exec /nvcc -O3 "$@")",
           R"(exec /nvcc "$@" 2>log)",
           R"(exec /a;/nvcc "$@")",
           R"(exec /cuda-*/nvcc "$@")",
           R"(exec "/$CUDA/nvcc" "$@")",
           R"(exec nvcc "$@")",
           "exec /nvcc $@",
           "exec /nvcc '$@'",
       }) {
    CAPTURE(body);
    CHECK_FALSE(forwarded_program(formatted("#!/bin/sh\n{}\n", body), false));
  }
  for (const char* first_line : {"", "\n#!/bin/sh", "#!", "#!/bin/bash -l", "#!/bin/zsh"}) {
    CAPTURE(first_line);
    CHECK_FALSE(forwarded_program(formatted("{}\nexec /nvcc \"$@\"\n", first_line), false));
  }
}

TEST_CASE("with BASH_ENV set, a bash script does more than it says") {
  CHECK_FALSE(forwarded_program("#!/bin/bash\nexec /nvcc \"$@\"\n", true));
  CHECK(forwarded_program("#!/bin/sh\nexec /nvcc \"$@\"\n", true) == "/nvcc");
}

} // namespace flagman

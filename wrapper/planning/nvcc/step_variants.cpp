#include "planning/nvcc/step_variants.hpp"

#include "support/paths.hpp"

#include <algorithm>

namespace flagman {
namespace {

// ptxas takes about half a second over so much text.
constexpr size_t k_large_ptx = size_t{128} * 1024;
// That of a Kokkos file with a few loops.
constexpr size_t k_large_stub = size_t{16} * 1024;
// Each thread takes memory, and with this many ptxas is no longer the longest step.
constexpr size_t k_most_threads = 16;

// Threads change relocatable code (--compile-only), and the order of what --verbose prints.
constexpr std::string_view k_ptxas_options_for_threads =
    "-o -arch=* -m64 -O[0-3] --opt-level* -g -lineinfo --generate-line-info "
    "--dont-merge-basicblocks "
    "--return-at-end -fmad* --fmad* -maxrregcount* --maxrregcount* -dlcm* -w --disable-warnings "
    "-Werror --warning-as-error -suppress-* --suppress-*";

// With these, GCC reads or writes a file that is named after the object, puts its command into the
// object, or keeps the `.include` until the link.
constexpr std::string_view k_host_options_for_one_step =
    "-flto* -fprofile* -fauto-profile* -fbranch-probabilities -ftest-coverage --coverage -coverage "
    "-gsplit-dwarf -fstack-usage -fcallgraph-info* -fdump-* -fopt-info* -fsave-optimization-record "
    "-frecord-gcc-switches -fcompare-debug* -fplugin* -fsyntax-only -S -v -wrapper @*";

// cudafe++ is told of every other host compiler that it is to imitate.
constexpr std::string_view k_other_hosts = "--clang* --pgc++* --pgi* --nvhpc* --icc* --icx* --xlc*";

constexpr std::string_view k_packed_option = "--embedded-fatbin=";

// `line` with `to` in place of the last `from`.
std::string with_last(std::string line, std::string_view from, std::string_view to) {
  const size_t place = line.rfind(from);
  return place == std::string::npos ? "" : line.replace(place, from.size(), to);
}

std::string output_words(const NvccStep& step) {
  return formatted(" -o \"{}\"", step.output);
}

std::string source_words(const NvccStep& host_compile) {
  return formatted(" \"{}\"", source_of(host_compile));
}

} // namespace

std::string line_with_own_module_id(const NvccStep& device_front_end, const std::string& path) {
  return with_last(
      device_front_end.line,
      formatted("{} \"{}\"", k_module_id_option, device_front_end.value_of(k_module_id_option)),
      formatted("--gen_module_id_file {} {}", k_module_id_option, shell_quote(path)));
}

bool is_large_ptx(std::string_view ptx) {
  return ptx.size() >= k_large_ptx;
}

size_t useful_threads(const NvccStep& assemble, std::string_view ptx) {
  const auto is_known = [](const std::string& word) {
    return !word.starts_with('-') || any_glob_matches(k_ptxas_options_for_threads, word);
  };
  if (!is_large_ptx(ptx) || !std::ranges::all_of(assemble.words, is_known)) {
    return 1;
  }
  size_t total = 0;
  size_t largest = 1;
  // A kernel ends with a blank line and a brace, and debugging information may follow the last.
  for (size_t start = ptx.find(".entry "); start != std::string_view::npos;) {
    const size_t next = ptx.find(".entry ", start + 1);
    const std::string_view text = ptx.substr(start, next - start);
    const size_t size = std::min(text.find("\n\n}\n"), text.size());
    total += size;
    largest = std::max(largest, size);
    start = next;
  }
  return std::clamp<size_t>((total + largest - 1) / largest, 1, k_most_threads);
}

std::string line_with_threads(const NvccStep& assemble, size_t threads, const std::string& output) {
  return with_last(assemble.line, output_words(assemble),
                   formatted(" --split-compile={} -o {}", threads, shell_quote(output)));
}

PackedCode take_apart(std::string_view packed, const std::string& numbers_path) {
  constexpr std::string_view k_line_end = R"(\n")";
  PackedCode code;
  bool follows_numbers = false;
  while (!packed.empty()) {
    const std::string_view line = take_line(packed);
    const bool has_numbers = line.starts_with("\".quad ") && line.ends_with(k_line_end);
    if (has_numbers && code.numbers.empty()) {
      code.frame += formatted("\".include \\\"{}\\\"\\n\"\n", numbers_path);
    } else if (has_numbers && !follows_numbers) {
      code.frame += "#error a second run of numbers\n";
    }
    if (has_numbers) {
      code.numbers.append(line.substr(1, line.size() - 1 - k_line_end.size())).push_back('\n');
    } else if (glob_matches("extern const unsigned long long fatbinData\\[*];", line)) {
      code.frame += "extern const unsigned long long fatbinData[];\n";
    } else {
      code.frame.append(line).push_back('\n');
    }
    follows_numbers = has_numbers;
  }
  return code;
}

std::string packed_path(const NvccStep& pack) {
  const auto names_it = [](const std::string& word) { return word.starts_with(k_packed_option); };
  const auto word = std::ranges::find_if(pack.words, names_it);
  return word == pack.words.end() ? "" : word->substr(k_packed_option.size());
}

std::string line_without_code(const NvccStep& pack, const std::string& directory) {
  Words words = pack.words;
  std::erase_if(words, [](const std::string& word) {
    return any_glob_matches("--image* --create=* --embedded-fatbin=*", word);
  });
  words.push_back(std::string(k_packed_option) +
                  join_path(directory, file_name(packed_path(pack))));
  return shell_line(words);
}

bool writes_stub_for_host(const NvccStep& device_front_end, const NvccSteps& steps) {
  return file_name(stub_path(device_front_end)) ==
         file_name(stub_path(*steps.find(NvccStep::Kind::host_front_end)));
}

std::string stub_path(const NvccStep& device_front_end) {
  return std::string(device_front_end.value_of("--stub_file_name"));
}

std::string line_for_stub_alone(const NvccStep& device_front_end, const std::string& directory) {
  std::string line = line_with_own_module_id(device_front_end, directory + "/module_id");
  for (const char* option :
       {"--gen_c_file_name", "--stub_file_name", "--gen_device_file_name", "-o"}) {
    const std::string_view path = device_front_end.value_of(option);
    line =
        with_last(line, formatted(" {} \"{}\"", option, path),
                  formatted(" {} {}", option, shell_quote(join_path(directory, file_name(path)))));
  }
  return line.empty() ? "" : line + " -O0";
}

bool is_large_stub(std::string_view stub) {
  return stub.size() >= k_large_stub;
}

bool can_stop_at_assembly(const NvccSteps& steps) {
  return !has_match(steps.find(NvccStep::Kind::host_front_end)->words, k_other_hosts) &&
         !has_match(steps.list.back().words, k_host_options_for_one_step);
}

const std::string& source_of(const NvccStep& host_compile) {
  return host_compile.words[host_compile.words.size() - 3]; // they end with "SOURCE -o OBJECT"
}

std::string line_to_assembly(const NvccStep& host_compile, const std::string& source,
                             const std::string& assembly) {
  return with_last(host_compile.line, source_words(host_compile) + output_words(host_compile),
                   formatted(" {} -S -o {}", shell_quote(source), shell_quote(assembly)));
}

std::string line_from_assembly(const NvccStep& host_compile, const std::string& assembly) {
  return with_last(host_compile.line, source_words(host_compile),
                   " -x assembler " + shell_quote(assembly));
}

} // namespace flagman

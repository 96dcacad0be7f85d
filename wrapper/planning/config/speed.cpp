#include "planning/config/speed.hpp"

#include "support/files.hpp"
#include "support/system.hpp"

#include <llvm/ADT/StringExtras.h>

#include <cmath>

namespace flagman {
namespace {

constexpr std::string_view k_words_for_off = "off none no false 0";

template <typename Value>
Status apply_variable(std::string_view name, Result<Value> (*parse)(std::string_view),
                      Value& value) {
  const std::optional<std::string_view> text = find_variable(name);
  if (!text) {
    return success();
  }
  Result<Value> parsed = parse(*text);
  if (!parsed) {
    return fail("{}: {}", name, take_failure(parsed.takeError()).message);
  }
  value = *parsed;
  return success();
}

} // namespace

Result<Speedups> parse_speedups(std::string_view text) {
  Speedups speedups;
  for (const std::string& word : split(text, ",:; \t\r\n")) {
    const std::string name = replace_all(lower(word), "_", "-");
    if (name == "overlap") {
      speedups.overlap = true;
    } else if (name == "host-only") {
      speedups.host_only = true;
    } else if (!listed(k_words_for_off, name)) {
      return fail(R"("{}" is not one of: overlap, host-only, off)", word);
    }
  }
  return speedups;
}

Result<MemoryBudget> parse_memory_budget(std::string_view text) {
  const std::string value = lower(trim(text));
  if (value.empty() || listed(k_words_for_off, value)) {
    return MemoryBudget{};
  }
  if (value == "auto") {
    return MemoryBudget{.kind = MemoryBudget::Kind::automatic};
  }
  const size_t digits = std::min(value.find_first_not_of("0123456789."), value.size());
  const std::string_view unit = trim(std::string_view(value).substr(digits));
  const size_t power =
      unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
  const bool has_unit =
      power != std::string_view::npos && (unit.size() == 1 || listed("b i ib", unit.substr(1)));
  double number = 0;
  const bool has_number = digits > 0 && llvm::to_float(value.substr(0, digits), number);
  const double bytes = has_unit ? std::ldexp(number, 10 * static_cast<int>(power + 1)) : 0;
  constexpr double largest = 1e18;
  if (!has_number || bytes < 1 || bytes > largest) {
    return fail(R"("{}" is not a size with its unit, such as 12G or 800M, nor "auto" or "off")",
                trim(text));
  }
  return MemoryBudget{.kind = MemoryBudget::Kind::fixed, .bytes = static_cast<uint64_t>(bytes)};
}

Status apply_speed_variables(Speedups& speed, MemoryBudget& memory) {
  TRY_STATUS(apply_variable("FLAGMAN_SPEED", parse_speedups, speed));
  return apply_variable("FLAGMAN_MEMORY", parse_memory_budget, memory);
}

std::string size_text(uint64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / k_mebibyte;
  if (mebibytes < 1024) {
    return formatted("{:.0f} MiB", mebibytes);
  }
  return formatted("{:.1f} GiB", mebibytes / 1024);
}

} // namespace flagman

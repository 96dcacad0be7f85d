#include "audit/input.hpp"

#include "launch/recorded_build.hpp"
#include "support/paths.hpp"

namespace flagman {

Result<Input> read_input(const std::string& name, const std::function<Status(const Input&)>& begin,
                         const InputSink& sink) {
  const std::string journal = TRY(find_journal(name));
  const Input input = {name, Input::Kind::recorded_build, journal,
                       std::string(parent_path(journal))};
  TRY_STATUS(begin(input));
  TRY(read_recorded_build(journal, [&](Record& record) {
    FoundCommand found = {record, journal};
    return sink.command ? sink.command(found) : success();
  }));
  return input;
}

} // namespace flagman

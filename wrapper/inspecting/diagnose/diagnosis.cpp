#include "inspecting/diagnose/diagnosis.hpp"

namespace flagman {

bool is_failure_of_link(std::string_view id) {
  return listed("symbol-undefined mixed-cxx11-abi library-missing symbol-duplicate pic-missing "
                "relocation-overflow object-incompatible",
                id);
}

bool Diagnosis::may_follow_from_another() const {
  return advice.id == "symbol-undefined" || advice.id == "module-missing" ||
         advice.id == "input-missing" || advice.id == k_unknown_cause;
}

} // namespace flagman

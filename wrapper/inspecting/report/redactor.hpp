// Takes out of a bundle what a stranger has no need of: secrets, and who the user is.
#pragma once

#include "state/record.hpp"
#include "support/secrets.hpp"

namespace flagman {

class Redactor {
public:
  // Knows the user who runs it, by the environment and by /etc/passwd.
  Redactor();

  // Notes the secrets of a record, and the user behind a directory such as /home/NAME. Call it for
  // all records before any text is redacted, since the others may quote a secret without its name.
  void learn_from(const Record& record);

  // Also drops the source that the compiler echoed.
  std::string record_text(Record record);
  std::string text(std::string_view text);
  // Redacts each string of a JSON text, but no key.
  std::string json(std::string_view json);

private:
  void add_home(std::string_view directory);
  void add_name(std::string_view name);
  void mask_secrets(Record& record);

  SecretMasker m_masker;
  // Backwards, so that /home/me/work is tried before /home/me.
  std::set<std::string, std::greater<>> m_homes;
  std::set<std::string, std::greater<>> m_names;
};

} // namespace flagman

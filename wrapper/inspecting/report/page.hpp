// The reports that are web pages. Each is one file that needs no other and no network.
//
// A page is inspecting/report/page/page.html with its styles, its script and its data put in. The
// script builds all that is shown from the data, and only ever sets that as text.
#pragma once

#include "support/text.hpp"

namespace flagman {

struct Page {
  std::string_view modules; // of its script, each after those that it imports
  std::string title;
  std::string data;       // from a JsonWriter
  std::string plain_text; // shown where scripts are turned off, as on many ticket systems
};

std::string page_as_html(const Page& page);

// A name for an input that tells it from others: "model/build" for ".", "build" or "../build".
std::string title_name(const std::string& input);

// `text` as a page holds it: without colours, and with control characters spelled out.
std::string shown_on_page(std::string_view text);

} // namespace flagman

#pragma once

#include <span>
#include <string>
#include <vector>

namespace volley {

/// The ways to finish the last word of a line, each spelled as it should take that word's place.
struct completions {
  std::string typed; ///< The word so far.
  std::vector<std::string> choices;

  /// What all the choices begin with, or `typed` if that is no longer.
  std::string agreed() const;
};

/// Case is ignored. A name that needs double quotes gets them; text in single quotes is left alone.
completions complete(std::string_view line, std::span<const std::string> words);

/// Whether the last word of some SQL stands where a table must: after FROM, JOIN and the like.
bool ends_in_table_position(std::string_view sql);

/// The files and folders whose paths begin with the text in single quotes that is open at the end of the
/// line.
completions complete_path(std::string_view line);

} // namespace volley

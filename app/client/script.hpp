#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace volley {

struct script_statement {
  std::string text;      ///< From its first token up to its semicolon.
  size_t first_line = 1; ///< Within the script.

  /// Its first word, in lower case.
  std::string keyword() const;
};

/// Cuts a script at the semicolons outside quotes and comments. Unlike the SQL lexer it takes text that is
/// unfinished or wrong, so that a shell can wait for more and a bad statement can be reported alone.
class script_splitter {
public:
  /// Takes whole lines, and gives the statements that they complete.
  std::vector<script_statement> feed(std::string_view lines);

  /// Whether a statement or a comment is under way.
  bool is_inside() const { return !pending_.text.empty() || !closer_.empty(); }

  /// The last statement, if it lacks its semicolon.
  std::optional<script_statement> finish();

private:
  /// Takes a token, or a piece of a quote or a comment, from the front of `rest`.
  std::string_view take(std::string_view& rest);

  script_statement pending_;
  size_t line_ = 1;
  std::string_view closer_; ///< What ends the quote or comment under way.
};

std::vector<script_statement> split_script(std::string_view script);

} // namespace volley

#include "app/api/routes.hpp"

#include "runtime/text/secrets.hpp"

namespace volley {
namespace {

/// A message may quote the statement, or a value made from it.
query_error with_secrets_hidden(const query_error& error) {
  query_error shown{error.category(), "{}", without_secrets(error.message())};
  if (const auto& span = error.span())
    shown.at(*span);
  return shown.hint("{}", without_secrets(error.hint_text())).fault(error.fault_name());
}

} // namespace

std::vector<query_report> visible_queries(engine& node, const http_request& request, query_scope scope) {
  std::vector<query_report> queries = node.queries(scope);
  const requester asker = requester_of(request.user);
  std::erase_if(queries, [&](const query_report& query) { return !asker.oversees(query.user); });
  for (query_report& query : queries)
    if (query.error)
      query.error = with_secrets_hidden(*query.error);
  return queries;
}

} // namespace volley

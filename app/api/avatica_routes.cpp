#include "app/api/json_value.hpp"
#include "app/api/metrics.hpp"
#include "app/api/routes.hpp"
#include "app/http/error_body.hpp"
#include "app/jdbc/metadata.hpp"
#include "app/jdbc/sessions.hpp"
#include "app/jdbc/types.hpp"
#include "sql/parser/lexer.hpp"

#include <algorithm>

namespace volley::jdbc {
namespace {

constexpr int64_t fewest_frame_rows = 100;
constexpr int64_t usual_frame_rows = 5000;
constexpr int unknown_error = -1;
constexpr int missing_connection = 1; ///< On this code the driver may reconnect.

std::string_view sql_state_of(error_category category) {
  switch (category) {
  case error_category::invalid_input:
    return "42000";
  case error_category::unsupported:
    return "0A000";
  case error_category::canceled:
    return "HY008";
  case error_category::timeout:
    return "HYT00";
  default:
    return "HY000";
  }
}

/// Sends the one answer to a request. Any thread may use it.
class answerer {
public:
  answerer(const http_request& request, std::shared_ptr<http_responder> responder)
      : responder_{std::move(responder)},
        metadata_{json::object{{"response", "rpcMetadata"},
                               {"serverAddress", header_value(request.headers, "Host")}}} {}

  json tagged(std::string_view tag, json::object fields) const {
    fields.insert(fields.begin(), {"response", tag});
    fields.push_back({"rpcMetadata", metadata_});
    return fields;
  }

  void send(std::string_view tag, json::object fields = {}) const {
    responder_->reply(json_response(tagged(tag, std::move(fields))));
  }

  /// The rows, which are JSON already, go into the empty `rows` of the one frame in `body`.
  void send_with_rows(const json& body, std::string_view rows) const {
    constexpr std::string_view place = R"("rows":[)"; // Within a string, its quotes would be escaped.
    http_response response = json_response(body);
    response.body.insert(response.body.rfind(place) + place.size(), rows);
    responder_->reply(std::move(response));
  }

  void fail(const query_error& error, int code = unknown_error) const {
    const json body = tagged("error", {{"exceptions", json::array{}},
                                       {"errorMessage", error_message(error)},
                                       {"errorCode", code},
                                       {"sqlState", sql_state_of(error.category())},
                                       {"severity", "ERROR"}});
    responder_->reply(json_response(body, 500));
  }

  const std::shared_ptr<http_responder>& responder() const { return responder_; }

private:
  std::shared_ptr<http_responder> responder_;
  json metadata_;
};

/// Ends the query of a client that hangs up while it waits for rows.
class waiting_client final : public delivery_observer {
public:
  explicit waiting_client(std::weak_ptr<cursor> rows) : rows_{std::move(rows)} {}

  void on_piece_sent() override {}
  void on_disconnect() override {
    if (const auto rows = rows_.lock())
      rows->close();
  }

private:
  std::weak_ptr<cursor> rows_;
};

json frame_entry(const row_frame& frame) {
  return json::object{{"offset", frame.offset}, {"done", frame.is_last}, {"rows", json::array{}}};
}

size_t count_parameters(const std::string& sql) {
  const std::vector<token> tokens = tokenize(sql);
  return std::count_if(tokens.begin(), tokens.end(),
                       [](const token& each) { return each.kind == token_kind::symbol && each.text == "?"; });
}

/// One request on a connection that is open.
class call_on_session {
public:
  call_on_session(engine& node, sessions& all, session& own, std::string connection_id, const json& call,
                  answerer answer)
      : node_{node}, all_{all}, own_{own}, connection_id_{std::move(connection_id)}, call_{call},
        answer_{std::move(answer)} {}

  void serve(const std::string& kind) {
    if (kind == "connectionSync")
      return synchronize();
    if (kind == "createStatement")
      return answer_.send(kind,
                          {{"connectionId", connection_id_}, {"statementId", all_.add_statement(own_)}});
    if (kind == "closeStatement") {
      own_.statements.erase(call_.at("statementId").integer());
      return answer_.send(kind);
    }
    if (kind == "commit" || kind == "rollback")
      return answer_.send(kind);
    if (kind == "databaseProperties")
      return answer_.send(kind, {{"map", json::object{}}});
    if (kind == "prepare")
      return prepare();
    if (kind == "prepareAndExecute")
      return prepare_and_execute();
    if (kind == "execute")
      return execute();
    if (kind == "fetch")
      return fetch();
    if (kind == "syncResults") // Any answer but an error would have the driver take a part for the whole.
      throw query_error{error_category::not_found,
                        "A result that was lost cannot be resumed. Run the query again."};
    if (std::optional<sql_request> query = metadata_query(call_))
      return describe(std::move(*query));
    throw query_error{error_category::unsupported, "The request [{}] is not supported.", kind};
  }

private:
  using frame_receiver = std::function<void(const answerer&, const row_frame&)>;

  void synchronize() {
    if (const json* changed = call_.find("connProps"))
      for (const char* name : {"autoCommit", "readOnly", "transactionIsolation", "catalog", "schema"})
        if (const json* given = changed->find(name))
          own_.properties.set(name, *given);
    answer_.send("connectionSync", {{"connProps", own_.properties}});
  }

  /// The columns are those of the query with no rows, and with NULL for each parameter. Where that makes no
  /// query, as in `LIMIT ?`, they are known only once it runs.
  void prepare() {
    const std::string& sql = call_.at("sql").text();
    const size_t parameter_count = count_parameters(sql);
    const int64_t id = all_.add_statement(own_);
    open_statement& statement = own_.statements.at(id);
    statement.sql = sql;
    statement.sql_origin = answer_.responder();
    statement.parameter_count = parameter_count;
    statement.most_rows = call_.integer_or("maxRowCount", -1);
    statement.is_provisional = parameter_count == 0;
    start(statement, {.text = sql, .parameters = std::vector(parameter_count, sql_parameter{.type = "NULL"})},
          0);
    statement.rows()->fetch(
        0, fewest_frame_rows,
        [answer = answer_, connection_id = connection_id_, id, sql, parameter_count](const auto& outcome) {
          const auto* frame = std::get_if<row_frame>(&outcome);
          if (frame == nullptr && parameter_count == 0)
            return answer.fail(std::get<query_error>(outcome));
          const json signature =
              signature_of(sql, parameter_count, frame != nullptr ? frame->columns : std::vector<field>{});
          answer.send("prepare", {{"statement", json::object{{"connectionId", connection_id},
                                                             {"id", id},
                                                             {"signature", signature}}}});
        });
  }

  void prepare_and_execute() {
    const int64_t id = call_.at("statementId").integer();
    if (!own_.statements.contains(id)) // The driver makes another, and tries again.
      return answer_.send("executeResults", {{"missingStatement", true}, {"results", json::array{}}});
    open_statement& statement = own_.statements.at(id);
    statement.sql = call_.at("sql").text();
    statement.sql_origin = answer_.responder();
    statement.parameter_count = 0;
    statement.most_rows = call_.integer_or("maxRowsTotal", call_.integer_or("maxRowCount", -1));
    run(id, {}, call_.integer_or("maxRowsInFirstFrame", -1));
  }

  void execute() {
    std::vector<sql_parameter> parameters;
    if (const json* given = call_.find("parameterValues"))
      for (const json& typed_value : given->elements())
        parameters.push_back(parameter_of(typed_value));
    run(call_.at("statementHandle").at("id").integer(), std::move(parameters),
        call_.integer_or("maxRowCount", -1));
  }

  void run(int64_t id, std::vector<sql_parameter> parameters, int64_t frame_rows) {
    open_statement& statement = statement_with(id);
    statement.is_provisional = false;
    start(statement, {.text = statement.sql, .parameters = std::move(parameters)},
          statement.most_rows > 0 ? std::optional{statement.most_rows} : std::nullopt);
    send_frame(statement, 0, frame_rows,
               [result_set = result_set_maker(id, false)](const answerer& answer, const row_frame& frame) {
                 const json::array results{result_set(answer, frame)};
                 answer.send_with_rows(
                     answer.tagged("executeResults", {{"missingStatement", false}, {"results", results}}),
                     frame.rows);
               });
  }

  void describe(sql_request query) {
    const int64_t id = all_.add_statement(own_);
    open_statement& statement = own_.statements.at(id);
    statement.is_provisional = true;
    query.context["sqlDialect"] = "druid";
    start(statement, std::move(query), std::nullopt);
    send_frame(statement, 0, -1,
               [result_set = result_set_maker(id, true)](const answerer& answer, const row_frame& frame) {
                 answer.send_with_rows(result_set(answer, frame), frame.rows);
               });
  }

  void fetch() {
    send_frame(statement_with(call_.at("statementId").integer()), call_.at("offset").integer(),
               call_.integer_or("fetchMaxRowCount", -1), [](const answerer& answer, const row_frame& frame) {
                 const json::object fields{
                     {"frame", frame_entry(frame)}, {"missingStatement", false}, {"missingResults", false}};
                 answer.send_with_rows(answer.tagged("fetch", fields), frame.rows);
               });
  }

  open_statement& statement_with(int64_t id) {
    const auto found = own_.statements.find(id);
    if (found == own_.statements.end())
      throw query_error{error_category::not_found, "Statement {} is not open.", id};
    return found->second;
  }

  void start(open_statement& statement, sql_request request, std::optional<int64_t> most_rows) {
    request.result_format = "avatica";
    request.context.insert(own_.context.begin(), own_.context.end());
    if (most_rows)
      request.context["sqlOuterLimit"] = *most_rows;
    statement.use_rows(
        std::make_shared<cursor>(std::bind_front(&http_responder::end_parsing, answer_.responder())));
    node_.submit(std::move(request), measured("jdbc", statement.rows()), statements::queries,
                 requester_of(answer_.responder()->user()));
  }

  void send_frame(const open_statement& statement, int64_t offset, int64_t wanted_rows, frame_receiver send) {
    if (!statement.rows())
      throw query_error{error_category::not_found, "The statement has not been executed."};
    const auto waiting = std::make_shared<waiting_client>(statement.rows());
    answer_.responder()->report_to(waiting);
    statement.rows()->fetch(offset,
                            wanted_rows > 0 ? std::max(wanted_rows, fewest_frame_rows) : usual_frame_rows,
                            [answer = answer_, waiting, send = std::move(send)](const auto& outcome) {
                              if (const auto* error = std::get_if<query_error>(&outcome))
                                return answer.fail(*error);
                              send(answer, std::get<row_frame>(outcome));
                            });
  }

  std::function<json(const answerer&, const row_frame&)> result_set_maker(int64_t id, bool owns_statement) {
    const open_statement& statement = statement_with(id);
    return [connection_id = connection_id_, id, owns_statement, sql = statement.sql,
            parameter_count = statement.parameter_count](const answerer& answer, const row_frame& frame) {
      return answer.tagged("resultSet", {{"connectionId", connection_id},
                                         {"statementId", id},
                                         {"ownStatement", owns_statement},
                                         {"signature", signature_of(sql, parameter_count, frame.columns)},
                                         {"firstFrame", frame_entry(frame)},
                                         {"updateCount", -1}});
    };
  }

  engine& node_;
  sessions& all_;
  session& own_;
  std::string connection_id_;
  const json& call_;
  answerer answer_;
};

void set_up(session& opened, const json& call) {
  if (const json* info = call.find("info"))
    for (const json_member& property : info->members())
      if (property.name != "user" && property.name != "password" && !property.value.is_null())
        opened.context[property.name] = value_of(property.value);
  opened.properties = json::object{
      {"connProps", "connPropsImpl"}, {"autoCommit", true}, {"readOnly", true}, {"transactionIsolation", 0}};
}

void serve_avatica(engine& node, const std::shared_ptr<sessions>& all, const http_request& request,
                   const std::shared_ptr<http_responder>& responder) {
  const answerer answer{request, responder};
  try {
    const json call = request.json_body();
    const std::string& kind = call.at("request").text();
    const std::string& id = (kind == "execute" ? call.at("statementHandle") : call).at("connectionId").text();
    if (kind == "openConnection") {
      session& opened = all->open(request.user.name, id);
      opened.context_origin = responder;
      set_up(opened, call);
      answer.send(kind);
    } else if (kind == "closeConnection") {
      all->close(request.user.name, id);
      answer.send(kind);
    } else if (session* own = all->find(request.user.name, id)) {
      call_on_session{node, *all, *own, id, call, answer}.serve(kind);
    } else {
      answer.fail({error_category::not_found, "Connection [{}] is not open.", id}, missing_connection);
    }
  } catch (const query_error& error) {
    answer.fail(error);
  }
}

} // namespace
} // namespace volley::jdbc

namespace volley {

void add_avatica_routes(router& routes, engine& node) {
  routes.add("POST", "/druid/v2/sql/avatica", access_role::reader,
             streaming_handler{
                 std::bind_front(jdbc::serve_avatica, std::ref(node), std::make_shared<jdbc::sessions>())});
}

} // namespace volley

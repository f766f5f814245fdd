#pragma once

#include "actors/engine_options.hpp"
#include "actors/node_report.hpp"
#include "actors/query_report.hpp"
#include "runtime/catalog/task_record.hpp"
#include "runtime/realtime/append_request.hpp"
#include "sql/compiler.hpp"

#include <memory>

/// The actors as the front doors see them. Nothing here names CAF.
namespace volley {

/// Steers one query. Copies are alike, any thread may use them, and they do nothing once the query is over.
/// None may outlive the engine.
class query_handle {
public:
  struct address;

  query_handle() = default;
  explicit query_handle(std::shared_ptr<const address> controller) : controller_{std::move(controller)} {}

  /// Says that the oldest piece of text not yet reported has left the process. Call it once for each
  /// `on_rows`: this is the credit that lets the query go on.
  void consumed() const;
  void cancel() const;

private:
  std::shared_ptr<const address> controller_;
};

struct query_start {
  std::string query_id;     ///< For a task, its id.
  std::string sql_query_id; ///< The context's `sqlQueryId`, or else `query_id`.
  std::vector<field> columns;
  query_settings settings;
  std::optional<std::string> target_table; ///< Of an INSERT or a REPLACE, which gives no text.
  query_handle handle;                     ///< The one that `submit` returns, perhaps later than this.
};

/// Hears of one query: `on_start`, any number of `on_rows`, then `on_end`; or `on_error` at any point. The
/// calls come from any thread, one at a time, perhaps before `submit` returns. They must not block.
class query_listener {
public:
  virtual ~query_listener() = default;

  /// The statement compiled and was accepted, though it may still wait for a slot. A task is now recorded.
  virtual void on_start(const query_start& start) = 0;
  /// At least one row, as `result_writer` formats it.
  virtual void on_rows(shared_array<char> text, size_t rows) = 0;
  /// `rows` counts the result, or what an ingestion published. Pieces may still be unconsumed.
  virtual void on_end(uint64_t rows) = 0;
  virtual void on_error(const query_error& error) = 0;
};

/// Which statements a front door takes. Any other is refused as invalid input.
enum class statements : uint8_t {
  queries, ///< `/druid/v2/sql`.
  all,     ///< The calls that start tasks, and embedded commands.
};

enum class query_scope : uint8_t { this_node, cluster };

using append_outcome = std::variant<append_receipt, query_error>;
/// Called once, from any thread. It must not block.
using append_callback = std::function<void(const append_outcome&)>;

class catalog;

/// One node: a broker, its workers and the catalog. Every function is thread-safe. All but `submit` and
/// `append` wait briefly for an actor, so a listener must not call them.
class engine {
public:
  /// Opens or creates the data folder, and sets the process's memory budget. Throws a `query_error`.
  explicit engine(engine_options options);
  /// Cancels what still runs, and returns once every listener has been told.
  ~engine();

  /// As given, with the threads, the memory, both `concurrent_queries` and the cluster port filled in.
  const engine_options& options() const;

  /// Lays the request's context over the default one, and starts the statement. Never blocks or throws. An
  /// INSERT or a REPLACE runs as a task, which has no timeout unless its context gives one.
  query_handle submit(sql_request request, std::shared_ptr<query_listener> listener,
                      statements allowed = statements::queries, requester asker = {});

  /// Adds messages to a table as realtime rows. They are durable and visible when `done` is given a receipt.
  void append(append_request request, append_callback done);

  /// Cancels every query with this `sqlQueryId`, on any broker, that `asker` oversees. False if none is
  /// running.
  bool cancel(const std::string& sql_query_id, const requester& asker = {});

  /// Queries and tasks, running and retained, oldest first. Counters lag by up to a tenth of a second.
  /// Brokers that do not answer within a second are left out.
  std::vector<query_report> queries(query_scope scope = query_scope::this_node);

  /// This node, then the others that it knows, by name.
  std::vector<node_report> nodes();

  /// Whether a query over a table could start: the node is not draining, and a broker has a worker.
  bool is_ready();

  /// Refuses new statements, has other brokers choose other workers, and waits for what still runs here.
  /// False if `limit` passed first; it may be called again.
  bool drain(std::chrono::milliseconds limit);

  /// The tasks of every process that has used the data folder, newest first.
  std::vector<task_record> tasks();
  std::optional<task_record> find_task(const std::string& task_id);
  /// With its stages, if it runs on any broker or ran to an end.
  std::optional<query_report> find_task_report(const std::string& task_id);
  /// Makes a task that runs on any broker fail. False if there is none.
  bool shut_down_task(const std::string& task_id);

  /// The tables as they are now.
  std::shared_ptr<const catalog_snapshot> snapshot();
  /// For hiding segments, setting rules and the like. Throws on a historical.
  catalog& tables();
  /// Says that something was changed through `tables`, which may call for upkeep.
  void look_after_tables();
  /// For a listener that has to wait for the disk. One thread does all such work, in the order given.
  void run_in_background(std::function<void()> work);

private:
  struct node;
  std::unique_ptr<node> node_;
};

} // namespace volley

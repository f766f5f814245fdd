#include "app/api/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

namespace volley {
namespace {

using std::chrono::steady_clock;

struct statement_metrics {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& ended = prometheus::BuildCounter()
                                                       .Name("volley_statements_total")
                                                       .Help("Statements that ended, by API and outcome.")
                                                       .Register(registry);
  prometheus::Family<prometheus::Counter>& rows =
      prometheus::BuildCounter()
          .Name("volley_rows_total")
          .Help("Rows that successful statements returned or loaded.")
          .Register(registry);
  prometheus::Family<prometheus::Histogram>& seconds =
      prometheus::BuildHistogram()
          .Name("volley_statement_seconds")
          .Help("Time from a statement's arrival to its end.")
          .Register(registry);
  prometheus::Histogram::BucketBoundaries buckets{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300};
};

statement_metrics& statements_so_far() {
  static statement_metrics metrics;
  return metrics;
}

std::string outcome_of(error_category category) {
  switch (category) {
  case error_category::canceled:
    return "canceled";
  case error_category::timeout:
    return "timeout";
  case error_category::capacity_exceeded:
    return "rejected";
  case error_category::invalid_input:
    return "invalid";
  default:
    return "failed";
  }
}

class measured_listener final : public query_listener {
public:
  measured_listener(std::string api, std::shared_ptr<query_listener> listener)
      : api_{std::move(api)}, listener_{std::move(listener)} {}

  void on_start(const query_start& start) override { listener_->on_start(start); }
  void on_rows(shared_array<char> text, size_t rows) override { listener_->on_rows(std::move(text), rows); }

  void on_end(uint64_t rows) override {
    count("success", rows);
    listener_->on_end(rows);
  }

  void on_error(const query_error& error) override {
    count(outcome_of(error.category()), 0);
    listener_->on_error(error);
  }

private:
  void count(const std::string& outcome, uint64_t rows) const {
    statement_metrics& metrics = statements_so_far();
    const std::chrono::duration<double> passed = steady_clock::now() - arrival_;
    metrics.ended.Add({{"api", api_}, {"outcome", outcome}}).Increment();
    metrics.rows.Add({{"api", api_}}).Increment(static_cast<double>(rows));
    metrics.seconds.Add({{"api", api_}}, metrics.buckets).Observe(passed.count());
  }

  std::string api_;
  std::shared_ptr<query_listener> listener_;
  steady_clock::time_point arrival_ = steady_clock::now();
};

} // namespace

std::shared_ptr<query_listener> measured(std::string api, std::shared_ptr<query_listener> listener) {
  return std::make_shared<measured_listener>(std::move(api), std::move(listener));
}

std::string metrics_text(engine& node) {
  const std::vector<node_report> nodes = node.nodes();
  const node_report& self = nodes.front();
  const std::vector<query_report> queries = node.queries();
  const auto queries_in = [&](query_state state) {
    return std::count_if(queries.begin(), queries.end(),
                         [&](const auto& query) { return query.state == state; });
  };
  const auto is_live = [](const node_report& peer) { return peer.state == node_state::live; };

  prometheus::Registry now;
  const auto gauge = [&](const char* name, const char* help, uint64_t amount) {
    prometheus::BuildGauge().Name(name).Help(help).Register(now).Add({}).Set(static_cast<double>(amount));
  };
  gauge("volley_queries_running", "Queries and tasks that this broker runs.",
        queries_in(query_state::running));
  gauge("volley_queries_queued", "Those that wait for a slot.", queries_in(query_state::accepted));
  gauge("volley_worker_slots", "Slots for queries on this node.", self.slots);
  gauge("volley_worker_slots_used", "Queries and tasks that hold a slot here.", self.running_queries);
  gauge("volley_memory_limit_bytes", "What queries may hold.", self.memory_limit_bytes);
  gauge("volley_memory_used_bytes", "What queries hold.", self.memory_used_bytes);
  gauge("volley_spill_used_bytes", "What queries hold in temporary files.", self.spill_used_bytes);
  gauge("volley_result_cache_bytes", "What the result cache holds.", self.result_cache_bytes);
  prometheus::BuildCounter()
      .Name("volley_result_cache_hits_total")
      .Help("Queries that the result cache answered.")
      .Register(now)
      .Add({})
      .Increment(static_cast<double>(self.result_cache_hits));
  gauge("volley_actors", "Actors alive in this process.", self.actors);
  gauge("volley_nodes_known", "Nodes that this one knows of, itself included.", nodes.size());
  gauge("volley_nodes_live", "Those that take work.", std::count_if(nodes.begin(), nodes.end(), is_live));

  const prometheus::TextSerializer text;
  return text.Serialize(statements_so_far().registry.Collect()) + text.Serialize(now.Collect());
}

} // namespace volley

#include "actors/engine.hpp"

#include "actors/cluster/member.hpp"
#include "actors/cluster/transport.hpp"
#include "actors/node/broker.hpp"
#include "actors/node/node_resources.hpp"
#include "actors/node/scheduler.hpp"
#include "actors/node/worker.hpp"
#include "actors/query/controller.hpp"
#include "actors/system_tables.hpp"
#include "actors/upkeep/appender.hpp"
#include "actors/upkeep/keeper.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/memory/memory_budget.hpp"
#include "runtime/memory/spill_space.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

#include <filesystem>

namespace volley {
namespace {

constexpr int compiler_threads = 4;
constexpr std::chrono::seconds peer_answer_limit{1};
constexpr std::chrono::seconds own_answer_limit{30};

/// Asks them all at once. An answer is missing if it was late.
template <class Answer, class Handle, class Question>
std::vector<std::optional<Answer>> ask_each(caf::actor_system& system, const std::vector<Handle>& actors,
                                            const Question& question) {
  const caf::scoped_actor self{system};
  const auto ask = [&](const Handle& actor) {
    return self->request(actor, actor.node() == system.node() ? own_answer_limit : peer_answer_limit,
                         question);
  };
  std::vector<decltype(ask(actors.front()))> requests;
  std::ranges::transform(actors, std::back_inserter(requests), ask);
  std::vector<std::optional<Answer>> answers(actors.size());
  for (size_t index = 0; index < actors.size(); ++index)
    requests[index].receive([&](const Answer& answer) { answers[index] = answer; }, [](const caf::error&) {});
  return answers;
}

void open_stores(node_context& context) {
  const engine_options& options = context.options;
  const data_folder folder{options.data_folder};
  memory::configure(query_memory_bytes(options), folder.spill());
  memory::spill_space::set_limit(
      options.spill_limit_bytes.value_or(std::filesystem::space(folder.spill()).available / 10 * 9));
  context.results = std::make_unique<result_cache>(options.result_cache_bytes.value_or(0));
  if (options.cluster.role == node_role::historical) {
    context.storage = open_deep_storage(options.storage, folder);
    return;
  }
  context.tables = open_catalog(options.storage, folder);
  context.storage = {context.tables, &context.tables->storage()};
}

node_card make_card(const node_context& context) {
  node_card card{.storage_marks = context.storage->marks(),
                 .catalog_id = context.tables ? context.tables->id() : ""};
  for (const std::string& root : context.options.files.read_roots)
    if (std::error_code failure; std::filesystem::exists(root, failure))
      card.read_roots.push_back(std::filesystem::canonical(root));
  if (context.options.files.unrestricted)
    card.read_roots = {"/"};
  return card;
}

} // namespace

/// The actor system and its long-lived actors.
struct engine::node {
  explicit node(engine_options options) {
    context.options = resolve_options(std::move(options));
    context.start_time = current_millis();
    context.view = std::make_shared<const cluster_view>();
    open_stores(context);
    config.set("logger.verbosity", caf::atom("quiet"));
    configure_scheduler(config, context.options.threads);
    if (context.options.cluster.is_member()) {
      add_wire_types(config);
      configure_transport(config, context.options.cluster);
    }
    system.emplace(config);
  }

  node(const node&) = delete;
  node& operator=(const node&) = delete;

  ~node() {
    context.is_draining = true;
    if (context.broker)
      caf::anon_send(context.broker, stop_order{draining_error()});
    context.controllers.wait();
    for (const worker_entry& worker : context.own_workers) {
      const caf::scoped_actor self{*system};
      self->request(worker.actor, caf::infinite, stop_order{}).receive([] {}, [](const caf::error&) {});
    }
    context.open_queries.wait();
    for (const caf::strong_actor_ptr& actor : lasting_actors)
      caf::anon_send_exit(caf::actor_cast<caf::actor>(actor), caf::exit_reason::user_shutdown);
    system->await_all_actors_done();
    context.view.store({}); // A handle of another node's actor must not outlive the system.
  }

  template <class Handle>
  Handle keep(Handle actor) {
    lasting_actors.push_back(untyped(actor));
    return actor;
  }

  void start() {
    cluster_options& cluster = context.options.cluster;
    if (cluster.is_member()) {
      member = keep(spawn_member(*system, context, make_card(context)));
      cluster.port = publish(*system, untyped(member), cluster);
      context.name = advertised_address(cluster, *cluster.port);
    }
    context.storage_actor = keep(spawn_errand_actor(*system));
    if (context.tables) {
      context.catalog_actor = keep(spawn_errand_actor(*system));
      for (int count = 0; count < compiler_threads; ++count)
        context.compilers.add(keep(spawn_errand_actor(*system)));
      context.broker = keep(spawn_broker(*system, context));
      context.keeper = keep(spawn_keeper(*system, context));
      background = keep(spawn_errand_actor(*system));
      context.appender = keep(spawn_appender(*system, context));
    }
    std::vector<caf::strong_actor_ptr> workers(context.options.workers);
    for (caf::strong_actor_ptr& worker : workers)
      worker = untyped(keep(spawn_worker(*system, context)));
    context.own_workers = list_workers(context.describe(*system), workers);
    if (cluster.role == node_role::all)
      context.view = std::make_shared<const cluster_view>(cluster_view{.workers = context.own_workers});
    announce_state();
    caf::anon_send(context.keeper, tidy_atom::value);
  }

  void announce_state() const {
    if (member)
      caf::anon_send(member, caf::update_atom::value);
  }

  std::vector<broker_actor> brokers(query_scope scope) const {
    std::vector<broker_actor> found;
    if (context.broker)
      found.push_back(context.broker);
    const auto view = context.view.load();
    for (const peer_entry& peer : view->peers)
      if (peer.broker && scope == query_scope::cluster)
        found.push_back(peer.broker);
    return found;
  }

  bool cancel(const std::string& id, bool is_task_id, const requester& asker = {}) {
    draft<schema::CancelRequest> request;
    request->setId(as_text(id));
    request->setIsTaskId(is_task_id);
    request->setUser(as_text(asker.user));
    request->setIsAdmin(asker.is_admin);
    const auto answers = ask_each<bool>(*system, brokers(query_scope::cluster), request.seal());
    return std::ranges::count(answers, std::optional{true}) > 0;
  }

  catalog& tables() const {
    if (!context.tables)
      throw query_error{error_category::unsupported, "Node [{}] is a historical, which takes no requests.",
                        context.name}
          .hint("Send it to a broker.");
    return *context.tables;
  }

  caf::actor_system_config config;
  std::optional<caf::actor_system> system;
  node_context context;
  member_actor member; ///< Null if the node stands alone.
  errand_actor background;
  std::vector<caf::strong_actor_ptr> lasting_actors;
};

engine::engine(engine_options options) : node_{std::make_unique<node>(std::move(options))} {
  node_->context.system_tables = make_system_tables(*this);
  node_->context.system_tables_without_rows = without_rows(node_->context.system_tables);
  node_->start();
}

engine::~engine() = default;

const engine_options& engine::options() const {
  return node_->context.options;
}

query_handle engine::submit(sql_request request, std::shared_ptr<query_listener> listener, statements allowed,
                            requester asker) {
  try {
    node_->tables();
    return spawn_controller(
        *node_->system, node_->context,
        statement{std::move(request), allowed, std::move(asker), surroundings_of(node_->context)}, listener);
  } catch (...) {
    listener->on_error(current_error());
    return {};
  }
}

void engine::append(append_request request, append_callback done) {
  try {
    node_->tables();
    queue_append(node_->context, std::move(request), done);
  } catch (...) {
    done(current_error());
  }
}

bool engine::cancel(const std::string& sql_query_id, const requester& asker) {
  return node_->cancel(sql_query_id, false, asker);
}

std::vector<query_report> engine::queries(query_scope scope) {
  std::vector<query_report> reports;
  for (const auto& list :
       ask_each<control<schema::QueryList>>(*node_->system, node_->brokers(scope), caf::get_atom::value))
    if (list)
      for (const auto report : (*list)->getQueries())
        reports.push_back(read(report));
  std::ranges::stable_sort(reports, {}, &query_report::start_time);
  return reports;
}

std::vector<node_report> engine::nodes() {
  std::vector<node_report> reports{node_->context.describe(*node_->system)};
  std::vector<member_actor> members;
  std::vector<size_t> places;
  const auto view = node_->context.view.load();
  for (const peer_entry& peer : view->peers) {
    if (peer.member) {
      members.push_back(peer.member);
      places.push_back(reports.size());
    }
    reports.push_back(peer.report);
  }
  const auto answers = ask_each<control<schema::NodeReport>>(*node_->system, members, caf::get_atom::value);
  for (size_t index = 0; index < answers.size(); ++index) {
    node_report& report = reports[places[index]];
    if (const auto& answer = answers[index])
      report = read(**answer);
    else
      report = {.name = report.name, .role = report.role, .state = node_state::unreachable};
  }
  std::ranges::sort(reports.begin() + 1, reports.end(), {}, &node_report::name);
  return reports;
}

bool engine::is_ready() {
  const node_context& context = node_->context;
  return !context.is_draining && (!context.tables || !context.view.load()->workers.empty());
}

bool engine::drain(std::chrono::milliseconds limit) {
  const steady_time deadline = std::chrono::steady_clock::now() + limit;
  if (!node_->context.is_draining.exchange(true))
    node_->announce_state();
  return node_->context.controllers.wait_until(deadline) && node_->context.open_queries.wait_until(deadline);
}

std::vector<task_record> engine::tasks() {
  return node_->tables().tasks();
}

std::optional<task_record> engine::find_task(const std::string& task_id) {
  std::optional<task_record> task = node_->tables().find_task(task_id);
  if (task && task->state == task_state::running)
    for (const query_report& report : queries())
      if (report.query_id == task_id)
        task->rows_read = report.source_rows;
  return task;
}

std::optional<query_report> engine::find_task_report(const std::string& task_id) {
  if (const std::string stored = node_->tables().report_of(task_id); !stored.empty())
    return read(*control<schema::QueryReport>{sealed_message{padded_copy(stored)}});
  for (query_report& report : queries(query_scope::cluster))
    if (report.query_id == task_id)
      return std::move(report);
  return std::nullopt;
}

bool engine::shut_down_task(const std::string& task_id) {
  return node_->cancel(task_id, true);
}

std::shared_ptr<const catalog_snapshot> engine::snapshot() {
  return node_->tables().snapshot();
}

catalog& engine::tables() {
  return node_->tables();
}

void engine::look_after_tables() {
  caf::anon_send(node_->context.keeper, tidy_atom::value);
}

void engine::run_in_background(std::function<void()> work) {
  caf::anon_send(node_->background, errand{std::move(work)});
}

} // namespace volley

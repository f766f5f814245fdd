#include "runtime/realtime/append_stream.hpp"

#include "runtime/catalog/table_name.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/sorting/row_order.hpp"
#include "runtime/storage/segment_writer.hpp"

#include <unistd.h>

namespace volley {
namespace {

constexpr size_t longest_key_bytes = 255;
/// A stream takes a new folder now and then, so that looking for strays never lists many files.
constexpr uint64_t most_segments_per_task = 10'000;

std::optional<append_receipt> find_receipt(database& reader, const append_request& request) {
  const auto found =
      reader.query("SELECT added_rows, rejected_rows FROM append_keys WHERE table_name = $1 AND name = $2",
                   {request.table, blob{request.key}});
  if (found.empty())
    return std::nullopt;
  return append_receipt{static_cast<uint64_t>(found[0][0].integer()),
                        static_cast<uint64_t>(found[0][1].integer()), true};
}

void record_key(database& writer, const append_request& request, const append_receipt& receipt, int64_t now) {
  if (find_receipt(writer, request))
    throw query_error{error_category::conflict, "Another request with the key [{}] has just been committed.",
                      request.key};
  writer.execute("DELETE FROM append_keys WHERE commit_time < $1",
                 {now - append_stream::key_retention_millis});
  writer.execute("INSERT INTO append_keys VALUES ($1, $2, $3, $4, $5)",
                 {request.table, blob{request.key}, now, static_cast<int64_t>(receipt.added_rows),
                  static_cast<int64_t>(receipt.rejected_rows)});
}

void advance_offset(database& writer, const std::string& table_name, const offset_step& step) {
  const auto stored = writer.query("DELETE FROM stream_offsets WHERE table_name = $1 AND topic = $2 AND "
                                   "partition_number = $3 RETURNING next_offset",
                                   {table_name, step.topic, step.partition});
  if ((stored.empty() ? std::nullopt : std::optional{stored[0][0].integer()}) != step.stored_offset)
    throw query_error{error_category::conflict,
                      "Another reader has moved the offset of topic [{}], partition [{}].", step.topic,
                      step.partition};
  writer.execute("INSERT INTO stream_offsets VALUES ($1, $2, $3, $4)",
                 {table_name, step.topic, step.partition, step.next_offset});
}

parsed_messages rejected_rows(std::span<const std::string_view> messages,
                              const std::map<size_t, std::string>& rejections, int64_t now) {
  column_builder texts{type_kind::text};
  column_builder reasons{type_kind::text};
  for (const auto& [place, reason] : rejections) {
    texts.add_text(as_valid_utf8(messages[place]));
    reasons.add_text(as_valid_utf8(reason));
  }
  return {
      .columns = {{time_column, type_kind::timestamp},
                  {"message", type_kind::text},
                  {"reason", type_kind::text}},
      .rows = {{repeat_value(type_kind::timestamp, now, rejections.size()), texts.finish(), reasons.finish()},
               rejections.size()}};
}

/// Sorts out the requests of a group that were committed before, or that repeat an earlier one of the group.
class request_group {
public:
  request_group(std::span<const append_request> requests, catalog& tables)
      : requests_{requests}, receipts_(requests.size()) {
    if (std::ranges::any_of(requests_, [](const append_request& request) { return !request.key.empty(); }))
      tables.read([this](database& reader) { find_committed(reader); });
    std::map<std::string_view, size_t> first_with_key;
    for (size_t index = 0; index < requests_.size(); ++index) {
      const std::string& key = requests_[index].key;
      if (!receipts_[index].is_duplicate && !key.empty() && !first_with_key.emplace(key, index).second)
        repeats_.emplace_back(index, first_with_key.at(key));
      else if (!receipts_[index].is_duplicate)
        add_fresh(index);
    }
  }

  bool has_news() const { return !fresh_.empty(); }
  std::span<const std::string_view> messages() const { return messages_; }

  void count(const std::map<size_t, std::string>& rejections) {
    for (const fresh_request& fresh : fresh_) {
      append_receipt& receipt = receipts_[fresh.index];
      receipt.rejected_rows = std::distance(rejections.lower_bound(fresh.first_message),
                                            rejections.lower_bound(fresh.end_message));
      receipt.added_rows = fresh.end_message - fresh.first_message - receipt.rejected_rows;
    }
    for (const auto& [repeat, first] : repeats_)
      receipts_[repeat] = {receipts_[first].added_rows, receipts_[first].rejected_rows, true};
  }

  void record(database& writer, int64_t now) const {
    for (const fresh_request& fresh : fresh_) {
      const append_request& request = requests_[fresh.index];
      if (!request.key.empty())
        record_key(writer, request, receipts_[fresh.index], now);
      for (const offset_step& step : request.offsets)
        advance_offset(writer, request.table, step);
    }
  }

  const std::vector<append_receipt>& receipts() const { return receipts_; }

private:
  struct fresh_request {
    size_t index = 0;
    size_t first_message = 0;
    size_t end_message = 0;
  };

  void find_committed(database& reader) {
    for (size_t index = 0; index < requests_.size(); ++index)
      if (!requests_[index].key.empty())
        receipts_[index] = find_receipt(reader, requests_[index]).value_or(append_receipt{});
  }

  void add_fresh(size_t index) {
    const size_t first = messages_.size();
    split_lines(requests_[index].lines, messages_);
    fresh_.push_back({index, first, messages_.size()});
  }

  std::span<const append_request> requests_;
  std::vector<append_receipt> receipts_;
  std::vector<fresh_request> fresh_;
  std::vector<std::pair<size_t, size_t>> repeats_;
  std::vector<std::string_view> messages_;
};

void check_backlog(const versioned_snapshot& snapshot, const std::string& table_name) {
  const auto waiting = std::ranges::count_if(*snapshot.segments_of(table_name), &segment_record::is_realtime);
  if (static_cast<size_t>(waiting) >= append_stream::most_realtime_segments)
    throw query_error{error_category::capacity_exceeded,
                      "Table [{}] has [{}] realtime segments that wait to be merged.", table_name, waiting}
        .hint("Try again shortly. If this lasts, look in the log for why merges fail.");
}

/// Whoever finds that a lease has lapsed erases its streams' files, which is then why a write failed.
void check_not_revoked(catalog& tables, const std::string& task_id) {
  tables.read([&](database& reader) {
    if (reader.query("SELECT 1 FROM tasks WHERE id = $1 AND end_time IS NULL", {task_id}).empty())
      throw query_error{error_category::runtime_failure, "This process was held up until its lease lapsed."}
          .hint("Nothing was changed. Send the rows again.");
  });
}

} // namespace

void check_request(const append_request& request) {
  check_table_name(request.table, longest_table_name_bytes - rejected_table_of({}).size());
  if (request.key.size() > longest_key_bytes)
    throw query_error{error_category::invalid_input, "A key may have at most {} bytes.", longest_key_bytes};
}

append_stream::~append_stream() {
  close_task();
}

std::vector<append_receipt> append_stream::commit(std::span<const append_request> requests,
                                                  const message_reader& read) {
  // A second try gets past a lease that lapsed while the stream was idle, and a key that a rival just took.
  for (bool is_last_try = false;; is_last_try = true) {
    try {
      return try_commit(requests, read);
    } catch (const query_error& error) {
      if (error.category() == error_category::capacity_exceeded)
        throw;
      close_task(); // Which leaves what it wrote to be erased.
      if (is_last_try || error.fault_name() == catalog::unknown_outcome_fault)
        throw;
    }
  }
}

std::vector<append_receipt> append_stream::try_commit(std::span<const append_request> requests,
                                                      const message_reader& read) {
  request_group group{requests, tables_};
  if (!group.has_news())
    return group.receipts();
  const std::string& table_name = requests.front().table;
  const auto snapshot = tables_.snapshot();
  check_backlog(*snapshot, table_name);
  const int64_t now = tables_.now();
  const std::shared_ptr<const table> existing = snapshot->find_table(table_name);
  const parsed_messages parsed =
      read ? read(group.messages(), existing.get())
           : parse_messages(group.messages(), existing.get(), requests.front().layout, now);
  group.count(parsed.rejections);

  if (segments_written_ >= most_segments_per_task)
    close_task();
  std::vector<publication> changes;
  if (parsed.rows.rows > 0)
    changes.push_back(write(table_name, parsed));
  if (!parsed.rejections.empty())
    changes.push_back(
        write(rejected_table_of(table_name), rejected_rows(group.messages(), parsed.rejections, now)));
  tables_.append(changes, [&](database& writer) { group.record(writer, now); });
  return group.receipts();
}

publication append_stream::write(const std::string& table_name, const parsed_messages& parsed) {
  if (task_id_.empty())
    open_task();
  deep_storage& storage = tables_.storage();
  const std::string path = fmt::format("{}/{}.segment", task_id_, segments_written_++);
  const order_key by_time{.column = 0};
  const bool is_in_order = std::ranges::is_sorted(parsed.rows.columns.front().integers());
  try {
    make_lasting_folder(storage.local_folder() + "/" + task_id_); // Erasing its last segment removes it.
    segment_summary written = write_segment(storage.local_folder(), path, {}, parsed.columns,
                                            is_in_order ? parsed.rows : sort_rows(parsed.rows, {&by_time, 1}),
                                            parsed.unsorted_columns);
    written.interval = times_of_rows(written);
    storage.store_file(path);
    return {.task_id = task_id_,
            .table = table_name,
            .folder = task_id_,
            .segments = {std::move(written)},
            .is_realtime = true};
  } catch (...) {
    unlink((storage.local_folder() + "/" + path).c_str()); // At once, since the disk may be full.
    check_not_revoked(tables_, task_id_);
    throw;
  }
}

void append_stream::open_task() {
  const std::string id = "stream-" + make_unique_id();
  tables_.begin_task({.id = id, .created_time = tables_.now()}, {.folder = id, .kind = task_kind::stream});
  task_id_ = id;
  segments_written_ = 0;
}

void append_stream::close_task() noexcept {
  tables_.end_stream(std::exchange(task_id_, {}));
}

std::map<int64_t, int64_t> read_offsets(catalog& tables, const std::string& table_name,
                                        const std::string& topic) {
  std::map<int64_t, int64_t> offsets;
  tables.read([&](database& reader) {
    for (const database::row& stored : reader.query(
             "SELECT partition_number, next_offset FROM stream_offsets WHERE table_name = $1 AND topic = $2",
             {table_name, topic}))
      offsets.emplace(stored[0].integer(), stored[1].integer());
  });
  return offsets;
}

} // namespace volley

#include "runtime/base/file.hpp"
#include "tests/integration/support/ledger.hpp"
#include "tests/integration/support/private_network.hpp"
#include "tests/integration/support/skipping.hpp"
#include "tests/integration/support/test_cluster.hpp"

#include <boost/test/unit_test.hpp>

#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <random>
#include <sched.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <thread>

namespace volley {
namespace {

namespace fs = std::filesystem;

/// Long enough for a stream to fill a tier of segments, and so to start a merge.
void sleep_until_seeded_moment(int round) {
  std::this_thread::sleep_for(std::chrono::microseconds{std::mt19937(round)() % 600'000});
}

void kill_server(test_server& server) {
  server.child().send_signal(SIGKILL);
  server.child().wait();
}

std::vector<std::function<void()>> all_steps(ledger& book, const api_client& server) {
  return {[&] { book.append(server); }, [&] { book.load(server); }, [&] { book.replace(server); }};
}

void await_no_running_task(const api_client& server) {
  wait_until("no task runs", [&] { return server.get("/druid/indexer/v1/runningTasks").elements().empty(); });
}

bool is_lost_server(const query_error& error) {
  return error.category() == error_category::service_unavailable;
}

bool is_full_disk(const query_error& error) {
  return contains(error.message(), "No space left on device") || contains(error.message(), "disk is full");
}

bool is_lost_race(const query_error& error) {
  return contains(error.message(), "lease lapsed") || contains(error.message(), "InsertLockPreempted");
}

/// With so short a grace period it is always erasing something too.
struct crashing_server {
  /// `after_kill` may do more harm before the server starts again.
  void survive_kills(const std::function<void()>& after_kill) {
    for (int round = 0; round < fault_rounds(); ++round) {
      BOOST_TEST_CONTEXT("round " << round) {
        busy_clients clients{all_steps(book, server), is_lost_server};
        sleep_until_seeded_moment(round);
        kill_server(server);
        clients.await_failures();
        after_kill();
        server.start();
        book.check(server);
      }
    }
    await_no_running_task(server);
  }

  scratch_folder settings;
  test_server server{
      {"--config", settings.write("quick", "volley.erasureGrace = PT0.2S\nvolley.leaseDuration = PT1S\n")}};
  ledger book{server};
};

/// Has servers started from now on note what they sync under a folder. See preload/forgetful_disk.cpp.
class forgetful_disk {
public:
  explicit forgetful_disk(fs::path root) : root_{std::move(root)} {
    setenv("VOLLEY_SYNCED_ROOT", root_.c_str(), 1);
    setenv("VOLLEY_SYNCED_NOTES", notes_.path().c_str(), 1);
    setenv("LD_PRELOAD", FORGETFUL_DISK_LIBRARY, 1);
  }
  forgetful_disk(const forgetful_disk&) = delete;
  forgetful_disk& operator=(const forgetful_disk&) = delete;
  ~forgetful_disk() { unsetenv("LD_PRELOAD"); }

  /// Leaves only what was synced.
  void lose_power() const {
    struct stat root_status = {};
    BOOST_REQUIRE(stat(root_.c_str(), &root_status) == 0);
    empty_out(root_);
    restore_folder(std::to_string(root_status.st_ino), root_);
    empty_out(notes_.path());
  }

private:
  static void empty_out(const fs::path& folder) {
    for (const fs::directory_entry& entry : fs::directory_iterator{folder})
      fs::remove_all(entry.path());
  }

  void restore_folder(const std::string& inode, const fs::path& folder) const {
    fs::create_directory(folder);
    std::ifstream names{notes_.path_of(inode)};
    char kind = 0;
    std::string child;
    for (fs::path name; names >> kind >> child >> name;) {
      if (kind == 'd')
        restore_folder(child, folder / name);
      else if (fs::exists(notes_.path_of(child)))
        fs::rename(notes_.path_of(child), folder / name);
      else
        file::create(folder / name);
    }
  }

  fs::path root_;
  scratch_folder notes_;
};

/// A file system in memory, which only this process and its children see.
class small_disk {
public:
  small_disk() { BOOST_REQUIRE(mount("tmpfs", path().c_str(), "tmpfs", 0, "size=16M") == 0); }
  small_disk(const small_disk&) = delete;
  small_disk& operator=(const small_disk&) = delete;
  ~small_disk() { umount2(path().c_str(), MNT_DETACH); }

  std::string path() const { return folder_.path(); }

  void leave_free(uint64_t bytes) const {
    wait_until("the disk has its new size", [&] {
      const fs::space_info space = fs::space(path());
      const std::string size = fmt::format("size={}", space.capacity - space.free + bytes);
      return mount("tmpfs", path().c_str(), "tmpfs", MS_REMOUNT, size.c_str()) == 0;
    });
  }

private:
  scratch_folder folder_;
};

boost::test_tools::assertion_result has_private_mounts(boost::unit_test::test_unit_id /*test*/) {
  return skip_unless(unshare_as_root(CLONE_NEWNS) &&
                         mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0,
                     "mount namespaces");
}

/// Bytes 120 to 127 of the index hold SQLite's locks.
bool is_catalog_locked(const std::string& data_folder) {
  const file index = file::open_for_reading(data_folder + "/catalog.db-shm");
  struct flock probe = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = 120, .l_len = 8};
  return fcntl(index.descriptor(), F_GETLK, &probe) != 0 || probe.l_type != F_UNLCK ||
         flock(file::open_for_reading(data_folder).descriptor(), LOCK_EX | LOCK_NB) != 0;
}

/// A process that is frozen inside one of SQLite's transactions makes every other writer wait for it.
void freeze_between_transactions(test_server& server) {
  wait_until("the server is frozen", [&] {
    server.child().send_signal(SIGCONT);
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
    server.child().send_signal(SIGSTOP);
    waitpid(server.child().id(), nullptr, WUNTRACED);
    return !is_catalog_locked(server.data.path());
  });
}

/// On a busy machine, a lease of a second may lapse though its holder is not frozen.
void despite_lost_races(const std::function<void()>& step) {
  wait_until("a step succeeds", [&] {
    try {
      step();
      return true;
    } catch (const query_error& error) {
      if (!is_lost_race(error))
        throw;
      return false;
    }
  });
}

std::string only_segment_under(const std::string& folder) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{folder})
    if (entry.path().extension() == ".segment")
      return entry.path();
  throw query_error{error_category::not_found, "There is no segment under [{}].", folder};
}

} // namespace

BOOST_AUTO_TEST_SUITE(durability)

BOOST_FIXTURE_TEST_CASE(a_kill_loses_and_doubles_nothing, crashing_server) {
  survive_kills([] {});
  wait_until("only the segments in use are left", [&] {
    std::error_code erased;
    int64_t files = 0;
    for (fs::recursive_directory_iterator next{server.data.path(), erased}; next != end(next);
         next.increment(erased))
      files += next->path().extension() == ".segment" ? 1 : 0;
    return server.rows("SELECT COUNT(*) FROM sys.segments") == fmt::format("[[{}]]", files);
  });
}

BOOST_FIXTURE_TEST_CASE(nor_does_a_loss_of_power, crashing_server) {
  kill_server(server);
  const forgetful_disk disk{server.data.path()};
  server.start();
  survive_kills([&] { disk.lose_power(); });
}

BOOST_AUTO_TEST_CASE(nor_does_a_full_disk, *boost::unit_test::precondition(has_private_mounts)) {
  const small_disk disk;
  const scratch_folder settings;
  const test_server server{
      {"--data-dir", disk.path(), "--config", settings.write("no erasing", "volley.erasureGrace = P1D\n")}};
  ledger book{server};
  for (int round = 0; round < fault_rounds(); ++round) {
    BOOST_TEST_CONTEXT("round " << round) {
      disk.leave_free(std::mt19937(round)() % 1'000'000);
      BOOST_REQUIRE_EQUAL(busy_clients(all_steps(book, server), is_full_disk).await_failures(), 3);
      BOOST_TEST(server.rows("SELECT COUNT(*) > 0 FROM streamed") == "[[true]]");
      disk.leave_free(uint64_t{16} << 20U);
      book.check(server);
    }
  }
  await_no_running_task(server);
}

BOOST_AUTO_TEST_CASE(nor_does_a_broker_that_is_frozen_past_its_lease) {
  const scratch_folder settings;
  const std::string config = settings.write("short", "volley.leaseDuration = PT1S\n");
  test_server frozen{{"--config", config}};
  ledger book{frozen};
  const test_server other{{"--config", config, "--data-dir", frozen.data.path()}};
  for (int round = 0; round < fault_rounds() / 2; ++round) {
    BOOST_TEST_CONTEXT("round " << round) {
      busy_clients clients{all_steps(book, frozen), is_lost_race};
      sleep_until_seeded_moment(round);
      freeze_between_transactions(frozen);
      std::this_thread::sleep_for(std::chrono::seconds{1});
      await_no_running_task(other);
      for (const std::function<void()>& step : all_steps(book, other))
        despite_lost_races(step);
      frozen.child().send_signal(SIGCONT);
      clients.stop();
      despite_lost_races([&] { book.check(frozen); });
      book.check(other);
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_replace_that_races_a_stream_and_its_merges_keeps_each_row_once, test_server) {
  constexpr std::string_view slow_truth =
      "(SELECT COUNT(*) FROM numbers a, numbers b, numbers c WHERE MOD(a.n * b.n + c.n, 7) = 3) > 0";
  constexpr std::array<std::string_view, 2> ranges{"__time < TIMESTAMP '1970-01-02'",
                                                   "__time < TIMESTAMP '1971-01-01'"};
  load_numbers(200);
  std::atomic<int64_t> sent = 0;
  const auto append_one_on_each_day = [&] {
    append("t", fmt::format("{{\"__time\":0,\"id\":{}}}\n{{\"__time\":86400000,\"id\":{}}}", sent.load(),
                            sent + 1));
    sent += 2;
  };
  append_one_on_each_day();
  busy_clients stream{{append_one_on_each_day}, [](const query_error&) { return false; }};
  for (int round = 0; round < fault_rounds(); ++round) {
    sleep_until_seeded_moment(round);
    despite_lost_races([&] {
      ingest(fmt::format(
          "REPLACE INTO t OVERWRITE WHERE {0} SELECT * FROM t WHERE {0} AND {1} PARTITIONED BY DAY",
          ranges.at(round % 2), slow_truth));
    });
    BOOST_REQUIRE_EQUAL(
        rows(
            fmt::format("SELECT COUNT(*) - COUNT(DISTINCT id), MAX(id) + 1 - COUNT(*), COUNT(*) >= {} FROM t",
                        sent.load())),
        "[[0,0,true]]");
  }
  stream.stop();
  BOOST_TEST(rows("SELECT COUNT(*), COUNT(DISTINCT id) FROM t") == fmt::format("[[{0},{0}]]", sent.load()));
}

BOOST_AUTO_TEST_CASE(loads_that_race_to_create_a_table_lose_nothing) {
  constexpr int loads = 6;
  const scratch_folder folder;
  const arguments data{"--data-dir", folder.path_of("new")};
  const std::string path = folder.write("n.csv", "n\n" + number_lines(1000));
  std::array<std::optional<process>, loads> running;
  for (std::optional<process>& load : running)
    load.emplace(volley_command({"load", path, "--table", "t", data[0], data[1]}));
  for (std::optional<process>& load : running)
    BOOST_TEST(load->wait().exit_code == 0, load->errors());
  BOOST_TEST(
      test_server{data}.rows("SELECT MIN(c), MAX(c), COUNT(*) FROM (SELECT COUNT(*) c FROM t GROUP BY n)") ==
      fmt::format("[[{0},{0},1000]]", loads));
}

BOOST_AUTO_TEST_CASE(a_flipped_bit_names_its_segment_or_changes_no_answer) {
  const scratch_folder folder;
  const auto sql = [&](const std::string& text) {
    return run_volley({"sql", "--data-dir", folder.path(), "--format", "csv", text});
  };
  sql(fmt::format("INSERT INTO t SELECT n, n / 8.0 AS r, 'v' || n AS s FROM '{}' PARTITIONED BY ALL",
                  folder.write("n.csv", "n\n" + number_lines(300))));
  const std::string query = "SELECT * FROM t ORDER BY n";
  const std::string right = sql(query).output;
  const fs::path segment = only_segment_under(folder.path());
  const std::string whole = read_whole_file(segment);
  int refusals = 0;
  for (int round = 0; round < 3 * fault_rounds(); ++round) {
    std::mt19937 random(round);
    std::string damaged = whole;
    char& victim = damaged[random() % whole.size()];
    victim = static_cast<char>(static_cast<uint8_t>(victim) ^ (1U << (random() % 8)));
    std::ofstream{segment} << damaged;
    const outcome read = sql(query);
    refusals += read.exit_code == 0 ? 0 : 1;
    BOOST_TEST(
        (read.exit_code == 0 ? read.output == right : contains(read.errors, segment.filename().string())),
        "round " << round << ": " << read.errors);
  }
  BOOST_TEST(refusals > 0);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley

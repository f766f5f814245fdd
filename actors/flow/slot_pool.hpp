#pragma once

#include "schema/control.capnp.h"

#include <deque>
#include <map>
#include <string>
#include <vector>

namespace volley {

using slot_event = schema::SlotNews::Event;

/// What decides a query's turn.
struct slot_ticket {
  bool is_ingestion = false;
  bool is_merge = false;     ///< An ingestion too, but it must not wait for those of users.
  bool is_own_query = false; ///< No client asked for it.
  int32_t priority = 0;
  std::string lane;
};

/// Lets so many queries run and queues the rest: the highest priority first, then first come, first served. A
/// query whose lane is full is passed over. Holders are told when others begin and cease to wait, so that one
/// whose client has stalled can step aside.
///
/// A waiter waits only for this pool's holders. So if all queries visit pools in one order, none deadlocks.
class slot_pool {
public:
  struct notice {
    uint64_t query = 0;
    slot_event event = slot_event::GRANTED;

    bool operator==(const notice&) const = default;
  };

  /// A lane that `lane_percent` does not name has no limit.
  explicit slot_pool(uint32_t slots, const std::map<std::string, uint32_t>& lane_percent = {});

  std::vector<notice> request(uint64_t query, const slot_ticket& ticket);
  /// Frees a query's slot or its place in the queue, if it has either.
  std::vector<notice> release(uint64_t query);

  /// Whether such a query would not have to wait.
  bool has_slot_for(const slot_ticket& ticket) const;
  size_t running_count() const { return holders_.size(); }
  size_t waiting_count() const { return waiting_.size(); }

private:
  struct entry {
    uint64_t query = 0;
    slot_ticket ticket;
    bool knows_of_waiters = false;
  };

  std::vector<notice> settle();

  uint32_t slots_;
  std::map<std::string, uint32_t> lane_slots_;
  std::vector<entry> holders_;
  std::deque<entry> waiting_;
};

/// A broker's or a worker's slots. Ingestions and merges have their own.
struct slot_pools {
  slot_pool queries;
  slot_pool ingestions;
  slot_pool merges{1};

  slot_pool& of(const slot_ticket& ticket) {
    if (ticket.is_merge)
      return merges;
    return ticket.is_ingestion ? ingestions : queries;
  }
};

} // namespace volley

#pragma once

#include <algorithm>
#include <cstdint>
#include <future>
#include <thread>
#include <vector>

namespace volley {

/// The answers of as many calls of `work` at once as the size of the input is worth.
template <class Work>
auto run_on_threads(uint64_t total_bytes, Work work) {
  constexpr uint64_t bytes_worth_a_thread = uint64_t{4} << 20U;
  constexpr uint64_t max_threads = 8;
  const auto threads = std::min<uint64_t>(
      {total_bytes / bytes_worth_a_thread, std::thread::hardware_concurrency(), max_threads});
  std::vector<std::future<decltype(work())>> others;
  for (uint64_t thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, work));
  std::vector<decltype(work())> answers;
  answers.push_back(work());
  for (auto& other : others)
    answers.push_back(other.get());
  return answers;
}

} // namespace volley

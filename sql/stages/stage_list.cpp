#include "sql/stages/stage_list.hpp"

#include "runtime/columns/serialization.hpp"

#include <algorithm>

namespace volley {
namespace {

void write_ranking(const text_ranking& ranking, schema::Ranking::Builder output) {
  auto sources = output.initSources(ranking.sources.size());
  for (unsigned place = 0; place < sources.size(); ++place) {
    const auto& [column, segments] = ranking.sources[place];
    sources[place].setColumn(as_text(column));
    auto files = sources[place].initFiles(segments.size());
    for (unsigned file = 0; file < files.size(); ++file)
      files.set(file, as_text(segments[file]->file));
  }
}

} // namespace

pipeline stage_list::start(std::string source_name, double rows) {
  return {message_.getOrphanage(), std::move(source_name), rows};
}

uint32_t stage_list::finish(pipeline rows, std::string_view output_name) {
  stages_.push_back(std::move(rows).finish(output_name));
  return stages_.size() - 1;
}

uint32_t stage_list::number_of(const std::shared_ptr<const text_ranking>& ranking) {
  const uint32_t number = std::ranges::find(rankings_, ranking) - rankings_.begin();
  if (number == rankings_.size()) {
    rankings_.push_back(ranking);
    pipeline building = start("rank " + ranking->sources.front().column, ranking->entries);
    building.source().setRanking(number);
    building.output().setNone();
    finish(std::move(building), "keep");
  }
  return number;
}

query_plan stage_list::to_plan(const query_settings& settings) && {
  auto stages = root_.initStages(stages_.size());
  for (unsigned number = 0; number < stages.size(); ++number)
    stages.adoptWithCaveats(number, std::move(stages_[number]));
  auto rankings = root_.initRankings(rankings_.size());
  for (unsigned number = 0; number < rankings.size(); ++number)
    write_ranking(*rankings_[number], rankings[number]);
  root_.setFrameBytes(settings.frame_bytes);
  root_.setAlwaysSpill(settings.always_spill);
  return query_plan{message_};
}

} // namespace volley

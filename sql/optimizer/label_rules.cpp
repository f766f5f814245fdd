// Files have no rankings, but the dictionaries of a Parquet column often list all its few values. Grouping
// then takes each value's place in that list, which costs one look-up for each dictionary entry and packs
// into a few bits, and turns places back into text once the groups are made.

#include "runtime/formats/parquet/column_facts.hpp"
#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

namespace volley {
namespace {

/// Turns the texts of one column into numbers and back.
class label_code {
public:
  explicit label_code(const std::vector<std::string>& labels) {
    value::list places;
    for (size_t place = 0; place < labels.size(); ++place)
      places.emplace_back(std::to_string(place));
    const data_type texts = data_type::list_of(type_kind::text);
    labels_ = expression::literal(value::list(labels.begin(), labels.end()), texts);
    places_ = expression::literal(std::move(places), texts);
  }

  /// The remainder changes no place, but gives the result its bounds.
  expression encode(const expression& text) const {
    const expression place = expression::call("LOOKUP", {text, labels_, places_}, type_kind::text);
    const auto count = static_cast<int64_t>(labels_.constant().elements().size());
    return make_call("MOD",
                     {make_cast(place, type_kind::bigint), expression::literal(count, type_kind::bigint)});
  }

  expression decode(const expression& place) const {
    return expression::call("LOOKUP", {make_cast(place, type_kind::text), places_, labels_}, type_kind::text);
  }

private:
  expression labels_;
  expression places_;
};

class label_rewriter {
public:
  explicit label_rewriter(planning_context& context) : context_{context} {}

  plan rewrite(const plan& root) {
    for (const plan& node : nodes_of(root))
      visit(node);
    if (std::ranges::none_of(origins_, [](const auto& traced) { return traced.second->code.has_value(); }))
      return root;
    return rewrite_upwards(root, [&](const plan& node) -> plan {
      if (const auto* files = node.as<logical::external>())
        return with_labels(*files);
      const auto* aggregate = node.as<logical::aggregate>();
      return aggregate != nullptr ? group_by_codes(node, *aggregate) : node;
    });
  }

private:
  struct file_column {
    const logical::external* files = nullptr;
    std::string name;
    bool was_tried = false;
    std::vector<std::string> labels;
    std::optional<label_code> code;
  };

  void visit(const plan& node) {
    if (const auto* files = node.as<logical::external>()) {
      for (const plan_column& column : files->columns)
        if (column.type == type_kind::text)
          origins_[column.id] = std::make_shared<file_column>(file_column{files, column.name});
    } else if (const auto* project = node.as<logical::project>()) {
      for (const logical::computed_column& computed : project->columns)
        trace(computed);
    } else if (const auto* aggregate = node.as<logical::aggregate>()) {
      for (const logical::computed_column& key : aggregate->keys)
        if (file_column* const origin = trace(key))
          seek_labels(*origin, context_.statistics.of(aggregate->input).rows);
    } else if (node.as<logical::union_all>() != nullptr) {
      for (const plan_column& column : node.columns())
        origins_.erase(column.id);
    }
  }

  file_column* origin_of(const expression& tree) const {
    const auto found = tree.is_column() ? origins_.find(tree.id()) : origins_.end();
    return found == origins_.end() ? nullptr : found->second.get();
  }

  file_column* trace(const logical::computed_column& computed) {
    if (origin_of(computed.definition) != nullptr)
      origins_[computed.column.id] = origins_.at(computed.definition.id());
    return origin_of(computed.definition);
  }

  /// Opening a file and reading its dictionaries costs about as much as grouping a stage's worth of rows.
  void seek_labels(file_column& origin, double rows) const {
    const external_input& input = origin.files->input;
    if (origin.was_tried || !context_.repays_a_stage(rows) ||
        input_format::parse(input.input_format).kind != format_kind::parquet)
      return;
    const auto source = listed_source::parse(input.input_source);
    if (!context_.repays_a_stage(rows / static_cast<double>(source.files.size())) ||
        std::ranges::find(source.path_columns, origin.name) != source.path_columns.end())
      return;
    origin.was_tried = true;
    origin.labels = parquet::find_labels(source.files, origin.name).value_or(origin.labels);
    if (!origin.labels.empty())
      origin.code.emplace(origin.labels);
  }

  /// Tells the scan what to check.
  plan with_labels(logical::external files) const {
    auto format = input_format::parse(files.input.input_format);
    for (const plan_column& column : files.columns)
      if (const file_column* const origin = origin_of(column.reference()); origin != nullptr && origin->code)
        format.facts[column.name].labels = origin->labels;
    files.input.input_format = format.to_json();
    return files;
  }

  plan group_by_codes(const plan& node, logical::aggregate aggregate) {
    substitutions decoded;
    for (logical::computed_column& key : aggregate.keys) {
      const file_column* const origin = origin_of(key.definition);
      if (origin == nullptr || !origin->code)
        continue;
      const plan_column place = context_.ids.make(type_kind::bigint, key.column.name);
      decoded[key.column.id] = origin->code->decode(place.reference());
      key = {place, place_in(aggregate.input, key.definition, *origin->code)};
    }
    return decoded.empty() ? node : redefined(aggregate, node.columns(), decoded);
  }

  /// If `input` has just decoded the text, as between two groupings, it is made to pass the place on too.
  expression place_in(plan& input, const expression& text, const label_code& code) {
    const auto* project = input.as<logical::project>();
    for (size_t index = 0; project != nullptr && index < project->columns.size(); ++index) {
      const auto& [column, definition] = project->columns[index];
      if (column.id != text.id() || !definition.is_call("LOOKUP"))
        continue;
      const plan_column& source = column_of(project->input, definition.column_ids().front());
      const plan_column place = context_.ids.make(type_kind::bigint, column.name);
      logical::project wider = *project;
      wider.columns.push_back({place, source.reference()});
      input = wider;
      return place.reference();
    }
    return code.encode(text);
  }

  planning_context& context_;
  std::map<column_id, std::shared_ptr<file_column>> origins_;
};

} // namespace

plan group_by_labels(const plan& root, planning_context& context) {
  return label_rewriter{context}.rewrite(root);
}

} // namespace volley

#pragma once

#include "runtime/functions/registry.hpp"

/// The running form of an expression: a tree of nodes, each called once for a batch.
namespace volley::evaluation {

class node {
public:
  virtual ~node() = default;

  /// There is at least one row.
  virtual column evaluate(const batch& rows) = 0;
  /// `evaluate` for a BOOLEAN expression.
  virtual truths test(const batch& rows) { return truths_of(evaluate(rows)); }
};

class predicate_node : public node {
public:
  column evaluate(const batch& rows) final { return booleans_of(test(rows)); }
  truths test(const batch& rows) override = 0;
};

using node_pointer = std::unique_ptr<node>;

/// Whether subtrees that read one text column may run on its dictionary. Inside such a subtree they need not.
enum class dictionaries : bool { ignore, use };

node_pointer compile(const expression& tree, dictionaries mode);

/// That of its dearest call.
function_cost cost_of(const expression& tree);

/// AND, OR, CASE and COALESCE, which may skip arguments. Null for any other call.
node_pointer make_branching_node(const expression& call, dictionaries mode);

/// For a call that reads only `input`, a text column.
node_pointer make_dictionary_node(const expression& call, column_id input);

/// For a call that `maps_elements`.
node_pointer make_element_node(const expression& call);

} // namespace volley::evaluation

#pragma once

#include "actors/engine.hpp"

/// This process's figures, for Prometheus.
namespace volley {

/// Passes everything on to `listener`, and counts the statement, its rows and its time under the label `api`.
std::shared_ptr<query_listener> measured(std::string api, std::shared_ptr<query_listener> listener);

/// In Prometheus's text format.
std::string metrics_text(engine& node);

} // namespace volley

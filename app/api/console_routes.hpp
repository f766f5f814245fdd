#pragma once

#include "app/http/router.hpp"

/// The web console, and the calls that only it needs.
namespace volley {

class engine;

/// The page at `/`, and what it links to.
void add_console_routes(router& routes);

/// Browsing the read roots, and planning a load as `volley load` does.
void add_load_routes(router& routes, engine& node);

} // namespace volley

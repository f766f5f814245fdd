#include "app/api/routes.hpp"

// app/console/assets.s defines these.
// NOLINTBEGIN(modernize-avoid-c-arrays)
extern "C" const char volley_console_page[];
extern "C" const char volley_console_script[];
extern "C" const char volley_console_style[];
extern "C" const char volley_console_icon[];
// NOLINTEND(modernize-avoid-c-arrays)

namespace volley {
namespace {

/// Nothing comes from another site, nothing inline runs, and no script can turn a string into markup.
constexpr const char* console_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

plain_handler serving_asset(const char* text, const char* media_type) {
  return [=](const http_request& /*request*/) {
    return http_response{.headers = {{"Content-Type", std::string{media_type} + "; charset=utf-8"},
                                     {"Content-Security-Policy", console_policy},
                                     {"X-Content-Type-Options", "nosniff"},
                                     {"Referrer-Policy", "same-origin"},
                                     {"Cache-Control", "no-cache"}},
                         .body = text};
  };
}

} // namespace

void add_console_routes(router& routes) {
  for (const char* path : {"/", "/unified-console.html"})
    routes.add("GET", path, access_role::reader, serving_asset(volley_console_page, "text/html"));
  routes.add("GET", "/console/main.js", access_role::reader,
             serving_asset(volley_console_script, "text/javascript"));
  routes.add("GET", "/console/main.css", access_role::reader,
             serving_asset(volley_console_style, "text/css"));
  routes.add("GET", "/console/icon.svg", access_role::reader,
             serving_asset(volley_console_icon, "image/svg+xml"));
}

} // namespace volley

#pragma once

#include "sql/binder/query_binder.hpp"

namespace volley::binding {

/// Stores the rows of `body` as an INSERT or a REPLACE says.
logical_query bind_ingestion(query_binder& queries, const syntax::ingestion& written, const relation& body,
                             const catalog_snapshot& catalog);

/// DROP TABLE is a REPLACE of all time with no rows.
logical_query bind_drop(query_binder& queries, const syntax::statement& written,
                        const catalog_snapshot& catalog);

/// `INSERT INTO EXTERN(...)`.
logical_query bind_export(query_binder& queries, const syntax::ingestion& written, const relation& body,
                          const planning_environment& environment);

} // namespace volley::binding

#pragma once

#include "actors/node_report.hpp"
#include "actors/protocol/control.hpp"
#include "actors/query_report.hpp"

/// Errors and reports to and from Cap'n Proto, and the messages that several actors send.
namespace volley {

void write(const query_error& error, schema::Error::Builder output);
void write(const partition_report& report, schema::PartitionReport::Builder output);
void write(const query_report& report, schema::QueryReport::Builder output);
void write(const node_report& report, schema::NodeReport::Builder output);

query_error read(schema::Error::Reader input);
partition_report read(schema::PartitionReport::Reader input);
query_report read(schema::QueryReport::Reader input);
node_report read(schema::NodeReport::Reader input);

control<schema::Failure> make_failure(uint64_t query, std::optional<uint32_t> stage,
                                      const query_error& error);
control<schema::Credit> make_credit(uint32_t edge, uint32_t receiver, uint64_t bytes, bool closed = false);

} // namespace volley

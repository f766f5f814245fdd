#pragma once

#include "runtime/memory/shared_array.hpp"
#include "schema/control.capnp.h"

#include <capnp/message.h>

namespace volley {

/// A finished Cap'n Proto message of any type. Copies share it, so within a process it moves by reference.
class sealed_message {
public:
  sealed_message() = default;
  explicit sealed_message(std::shared_ptr<capnp::MessageBuilder> built);
  /// Reads what `flatten` gave, in place.
  explicit sealed_message(const shared_array<char>& bytes);

  capnp::AnyPointer::Reader root() const { return root_; }
  shared_array<char> flatten() const;

private:
  std::shared_ptr<const void> owner_;
  capnp::AnyPointer::Reader root_;
  kj::ArrayPtr<const kj::ArrayPtr<const capnp::word>> segments_; ///< If it was built here.
  shared_array<char> bytes_;                                     ///< If it was read.
};

/// One of the messages of `control.capnp`, as an actor receives it.
template <class Root>
class control {
public:
  control() = default;
  explicit control(sealed_message message)
      : message_{std::move(message)}, body_{message_.root().template getAs<Root>()} {}

  const sealed_message& message() const { return message_; }
  typename Root::Reader operator*() const { return body_; }
  const typename Root::Reader* operator->() const { return &body_; }

private:
  sealed_message message_;
  typename Root::Reader body_;
};

std::shared_ptr<capnp::MessageBuilder> make_small_message();

/// A control message that is being filled in.
template <class Root>
class draft {
public:
  typename Root::Builder operator*() { return body_; }
  typename Root::Builder* operator->() { return &body_; }
  /// The draft must not be used afterwards.
  control<Root> seal() { return control<Root>{sealed_message{std::move(message_)}}; }

private:
  std::shared_ptr<capnp::MessageBuilder> message_ = make_small_message();
  typename Root::Builder body_ = message_->initRoot<Root>();
};

} // namespace volley

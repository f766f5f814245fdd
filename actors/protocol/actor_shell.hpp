#pragma once

#include "actors/protocol/messages.hpp"

namespace volley {

/// The actor around a `State`, which has a `name`, a `make_behavior` and a `fail`. The state is destroyed
/// when the actor exits, though handles may keep the shell for longer.
template <class Handle, class State>
class actor_shell final : public Handle::base {
public:
  template <class... Arguments>
  explicit actor_shell(caf::actor_config& config, Arguments&&... arguments)
      : Handle::base{config}, state_{std::make_unique<State>(this, std::forward<Arguments>(arguments)...)} {
    // By default both of these would end the actor, at a peer's whim.
    this->set_default_handler(caf::drop);
    this->set_error_handler([](caf::error&) {});
  }

  const char* name() const override { return State::name; }
  typename Handle::behavior_type make_behavior() override { return state_->make_behavior(); }
  void on_exit() override { state_.reset(); }

private:
  std::unique_ptr<State> state_;
};

/// A message handler that calls a member, and gives whatever that throws to the state's `fail`.
template <class State, class... Arguments>
auto handler(State* state, void (State::*member)(Arguments...)) {
  return [=](Arguments... arguments) {
    try {
      (state->*member)(arguments...);
    } catch (...) {
      state->fail(current_error());
    }
  };
}

/// Who sent the message that is being handled.
template <class Handle>
Handle sender_of(caf::local_actor* self) {
  return caf::actor_cast<Handle>(self->current_sender());
}

template <class Handle>
caf::strong_actor_ptr untyped(const Handle& actor) {
  return caf::actor_cast<caf::strong_actor_ptr>(actor);
}

} // namespace volley

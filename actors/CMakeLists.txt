volley_room(volley_actors -O1 <capnp/message.h> <caf/typed_event_based_actor.hpp>)
target_link_libraries(volley_actors
  PUBLIC volley_sql
  PRIVATE ${CAF_CORE_LIBRARY} ${CAF_IO_LIBRARY} ${CAF_OPENSSL_LIBRARY} OpenSSL::SSL)

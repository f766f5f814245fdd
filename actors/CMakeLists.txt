volley_room(volley_actors -O1)
target_link_libraries(volley_actors
  PUBLIC volley_sql
  PRIVATE ${CAF_CORE_LIBRARY} ${CAF_IO_LIBRARY} ${CAF_OPENSSL_LIBRARY} OpenSSL::SSL)

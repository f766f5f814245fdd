volley_room(volley_sql -O1)
target_link_libraries(volley_sql PUBLIC volley_runtime)

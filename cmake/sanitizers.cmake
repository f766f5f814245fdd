option(VOLLEY_SANITIZED "Build with ASan and UBSan, and build the fuzzers" OFF)

if(VOLLEY_SANITIZED)
  add_compile_definitions(VOLLEY_SANITIZED)
  add_compile_options(-gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unsanitized.txt)
  add_link_options(-fsanitize=address,undefined)
endif()

# Bundles the web console and links it into volley_app. The packages are installed in the build folder.
find_program(NPM npm REQUIRED)
set(console_source ${CMAKE_CURRENT_LIST_DIR})
set(console_build ${CMAKE_CURRENT_BINARY_DIR}/console)
set(console_packages ${console_source}/package.json ${console_source}/package-lock.json ${console_source}/.npmrc)
file(MAKE_DIRECTORY ${console_build})
file(GLOB_RECURSE console_files CONFIGURE_DEPENDS ${console_source}/src/*)

add_custom_command(
  OUTPUT ${console_build}/node_modules/.package-lock.json
  COMMAND ${CMAKE_COMMAND} -E copy ${console_packages} .
  COMMAND ${NPM} ci --omit=dev --prefer-offline --loglevel=error
  DEPENDS ${console_packages}
  WORKING_DIRECTORY ${console_build}
  COMMENT "Installing the console's packages"
  VERBATIM)

add_custom_command(
  OUTPUT ${console_build}/assets.o
  COMMAND ${CMAKE_COMMAND} -E rm -rf src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${console_source}/src src
  COMMAND ${NPM} run --silent bundle
  COMMAND ${NPM} run --silent licenses
  COMMAND ${CMAKE_CXX_COMPILER} -c ${console_source}/assets.s -Wa,-Idist -o assets.o
  DEPENDS ${console_files} ${console_source}/assets.s ${console_build}/node_modules/.package-lock.json
  WORKING_DIRECTORY ${console_build}
  COMMENT "Bundling the console"
  VERBATIM)
target_sources(volley_app PRIVATE ${console_build}/assets.o)

# Defines rocload_cjson: the system's package if there is one, or else a pinned download.
# -DFETCHCONTENT_SOURCE_DIR_ROCLOAD_CJSON=DIR takes the sources from DIR and downloads nothing.

if(NOT FETCHCONTENT_SOURCE_DIR_ROCLOAD_CJSON)
  find_package(cJSON CONFIG QUIET)
endif()
if(cJSON_FOUND)
  add_library(rocload_cjson INTERFACE)
  # By its file, because a parent project may have a target named cjson of its own.
  find_library(ROCLOAD_CJSON_LIBRARY cjson
               HINTS "${cJSON_DIR}/../.." "${cJSON_DIR}/../../lib" REQUIRED)
  target_link_libraries(rocload_cjson INTERFACE "${ROCLOAD_CJSON_LIBRARY}")
  target_include_directories(rocload_cjson SYSTEM INTERFACE "${CJSON_INCLUDE_DIR}/cjson")
  return()
endif()

set(ROCLOAD_CJSON_URL "https://github.com/DaveGamble/cJSON/archive/refs/tags/v1.7.15.tar.gz"
    CACHE STRING "Where to get cJSON 1.7.15 if it is not installed")
include(FetchContent)
# Its own CMakeLists.txt turns on tests and -Werror. A SOURCE_SUBDIR without one keeps that out.
FetchContent_Declare(rocload_cjson
  URL "${ROCLOAD_CJSON_URL}"
  URL_HASH SHA256=5308fd4bd90cef7aa060558514de6a1a4a0819974a26e6ed13973c5f624c24b2
  SOURCE_SUBDIR none)
FetchContent_MakeAvailable(rocload_cjson)

add_library(rocload_cjson STATIC EXCLUDE_FROM_ALL "${rocload_cjson_SOURCE_DIR}/cJSON.c")
target_include_directories(rocload_cjson SYSTEM PUBLIC "${rocload_cjson_SOURCE_DIR}")
target_compile_definitions(rocload_cjson PUBLIC CJSON_HIDE_SYMBOLS)
set_target_properties(rocload_cjson PROPERTIES COMPILE_OPTIONS "" COMPILE_WARNING_AS_ERROR OFF)

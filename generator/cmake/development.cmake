# Settings for building rocload by itself. A parent project gets none of them.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(MSVC)
  add_compile_options(/W4 /sdl)
else()
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wvla -Wstrict-prototypes
                      -Wmissing-prototypes)
endif()

set(ROCLOAD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(ROCLOAD_SANITIZE)
  add_compile_options(-fsanitize=${ROCLOAD_SANITIZE} -fno-sanitize-recover=all -g)
  add_compile_definitions(ARENA_SANITIZED)
  add_link_options(-fsanitize=${ROCLOAD_SANITIZE})
endif()

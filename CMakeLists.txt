cmake_minimum_required(VERSION 3.22...3.25)
project(rocload
  VERSION 0.3.0
  DESCRIPTION "Generates C that preloads ROCm libraries in the right order"
  LANGUAGES C)

include(generator/cmake/rocloadGenerate.cmake)
set(ROCLOAD_MANIFEST_DIR "${PROJECT_SOURCE_DIR}/manifests" CACHE INTERNAL "The shipped manifests")

# A generator that is built for the target could not run here; rocload_generate() finds the host's.
if(CMAKE_CROSSCOMPILING AND NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(generator/cmake/development.cmake)
endif()

include(generator/cmake/layer.cmake)
add_subdirectory(runtime)
add_subdirectory(generator)

if(PROJECT_IS_TOP_LEVEL)
  include(generator/cmake/packaging.cmake)
  option(BUILD_TESTING "Build the tests" ON)
  if(BUILD_TESTING AND (CMAKE_CROSSCOMPILING_EMULATOR OR NOT CMAKE_CROSSCOMPILING))
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()

# Gives rocload_device libzstd, if the system has it. Without it, compressed code is "unknown".

find_package(zstd CONFIG QUIET)
if(TARGET zstd::libzstd_shared)
  set(rocload_zstd zstd::libzstd_shared)
elseif(TARGET zstd::libzstd_static)
  set(rocload_zstd zstd::libzstd_static)
elseif(NOT CMAKE_DISABLE_FIND_PACKAGE_zstd) # Ubuntu 22.04's package has no CMake files
  find_path(ROCLOAD_ZSTD_INCLUDE_DIR zstd.h)
  find_library(ROCLOAD_ZSTD_LIBRARY zstd)
  if(ROCLOAD_ZSTD_INCLUDE_DIR AND ROCLOAD_ZSTD_LIBRARY AND NOT CMAKE_CROSSCOMPILING)
    set(rocload_zstd "${ROCLOAD_ZSTD_LIBRARY}")
    target_include_directories(rocload_device SYSTEM PRIVATE "${ROCLOAD_ZSTD_INCLUDE_DIR}")
  endif()
endif()

if(rocload_zstd)
  target_sources(rocload_device PRIVATE device/zstd_frame.c)
  target_compile_definitions(rocload_device PRIVATE HAVE_ZSTD)
  target_link_libraries(rocload_device PRIVATE ${rocload_zstd})
else()
  message(STATUS "rocload: libzstd was not found, so compressed GPU code will not be read")
endif()

# Gives rocload_device libzstd, if the system has it. Without it, compressed code is "unknown".

include(CheckSymbolExists)

# Sets `result` to what to link, or to nothing.
function(_rocload_find_zstd result)
  find_package(zstd CONFIG QUIET)
  if(TARGET zstd::libzstd_shared)
    set(library zstd::libzstd_shared)
  elseif(TARGET zstd::libzstd_static)
    set(library zstd::libzstd_static)
  else() # some distributions have no CMake files for it
    set(library zstd)
  endif()
  # A cross build may have found the host's.
  set(CMAKE_REQUIRED_LIBRARIES ${library})
  set(CMAKE_REQUIRED_QUIET ON)
  check_symbol_exists(ZSTD_decompress zstd.h ROCLOAD_ZSTD_LINKS)
  if(ROCLOAD_ZSTD_LINKS)
    set(${result} ${library} PARENT_SCOPE)
  else()
    unset(ROCLOAD_ZSTD_LINKS CACHE) # so that it is found once it has been installed
  endif()
endfunction()

set(rocload_zstd "")
if(NOT CMAKE_DISABLE_FIND_PACKAGE_zstd)
  _rocload_find_zstd(rocload_zstd)
endif()
if(rocload_zstd)
  target_sources(rocload_device PRIVATE device/zstd_frame.c)
  target_compile_definitions(rocload_device PRIVATE HAVE_ZSTD)
  target_link_libraries(rocload_device PRIVATE ${rocload_zstd})
else()
  message(STATUS "rocload: building without libzstd, so compressed GPU code will not be read")
endif()

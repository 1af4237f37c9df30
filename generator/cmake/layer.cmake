# rocload_layer(NAME STANDARD 99|11 SOURCES file... [USES target...] [HIDES target...])
#
# Makes the folder NAME a static library, rocload_NAME, with an include path of its own, so that an
# include that points the wrong way fails to compile. Its headers include those of USES; only its
# sources include those of HIDES.
function(rocload_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "STANDARD" "SOURCES;USES;HIDES")
  list(TRANSFORM layer_SOURCES PREPEND "${name}/")
  add_library(rocload_${name} STATIC ${layer_SOURCES})
  target_include_directories(rocload_${name} PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
  target_link_libraries(rocload_${name} PUBLIC ${layer_USES} PRIVATE ${layer_HIDES})
  set_target_properties(rocload_${name} PROPERTIES
    C_STANDARD ${layer_STANDARD} C_EXTENSIONS OFF EXCLUDE_FROM_ALL ON)

  # The generated sources have this pasted in at the top.
  set(prelude "${PROJECT_SOURCE_DIR}/runtime/os/prelude.h")
  if(MSVC)
    target_compile_options(rocload_${name} PRIVATE /utf-8 "/FI${prelude}")
    # MSVC has no mode for C99, and its default one takes parts of C99 for extensions.
    set_target_properties(rocload_${name} PROPERTIES C_STANDARD 11)
  else()
    target_compile_options(rocload_${name} PRIVATE "SHELL:-include \"${prelude}\"")
  endif()
endfunction()

if(WIN32)
  set(rocload_os windows)
else()
  set(rocload_os posix)
endif()

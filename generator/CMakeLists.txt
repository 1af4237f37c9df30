include(cmake/cjson.cmake)

rocload_layer(support STANDARD 11
  SOURCES arena.c buffer.c diag.c files.c output.c overlay.c system_${rocload_os}.c
  USES rocload_os)

# support/overlay.c takes the place of these, for the runtime's layers too.
foreach(function stat resolve list open)
  target_compile_definitions(rocload_os PRIVATE rocload_os_${function}=rocload_real_${function})
endforeach()
target_link_libraries(rocload_tree INTERFACE "$<LINK_ONLY:rocload_support>")

rocload_layer(reader STANDARD 11 SOURCES exports.c names.c USES rocload_image)

rocload_layer(simulate STANDARD 11
  SOURCES print.c runtime_loads.c simulate.c tool.c
  USES rocload_explain
  HIDES rocload_reader rocload_doctor)
target_compile_definitions(rocload_simulate PRIVATE ROCLOAD_GENERATOR_VERSION="${PROJECT_VERSION}")

rocload_layer(model STANDARD 11
  SOURCES graph.c keys.c model.c stubs.c table.c
  USES rocload_support rocload_core rocload_discover rocload_gpu rocload_reader)

rocload_layer(manifest STANDARD 11
  SOURCES extends.c json.c read.c write.c
  USES rocload_model
  HIDES rocload_cjson)

rocload_layer(device STANDARD 11 SOURCES device.c USES rocload_model)
include(cmake/zstd.cmake)

rocload_layer(scan STANDARD 11
  SOURCES apply.c check_loads.c consumers.c data.c exports.c follow_edges.c list_files.c
          list_others.c list_packages.c manual_edits.c match_entries.c match_files.c scan.c
  USES rocload_model
  HIDES rocload_device rocload_simulate)

rocload_layer(bundle STANDARD 11
  SOURCES bundle.c contents.c
  USES rocload_model
  HIDES rocload_device)

rocload_layer(emit STANDARD 11
  SOURCES depfile.c drawing.c folder.c template.c view.c
  USES rocload_model)
target_compile_definitions(rocload_emit PUBLIC ROCLOAD_GENERATOR_VERSION="${PROJECT_VERSION}")

file(GLOB embedded CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     "${PROJECT_SOURCE_DIR}/templates/*.in" "${PROJECT_SOURCE_DIR}/runtime/python/*.py"
     "${PROJECT_SOURCE_DIR}/runtime/*/*.[ch]")
list(APPEND embedded LICENSE manifests/rocm.json)
# The names go in a file, because cmd.exe takes no command of more than 8,191 characters.
file(CONFIGURE OUTPUT embedded.txt CONTENT "@embedded@" @ONLY)
list(TRANSFORM embedded PREPEND "${PROJECT_SOURCE_DIR}/")
add_custom_command(
  OUTPUT embedded.c
  COMMAND "${CMAKE_COMMAND}" "-DTOP=${PROJECT_SOURCE_DIR}" -DLIST=embedded.txt -DOUTPUT=embedded.c
          -P "${CMAKE_CURRENT_SOURCE_DIR}/cmake/embed.cmake"
  DEPENDS ${embedded} "${CMAKE_CURRENT_BINARY_DIR}/embedded.txt" cmake/embed.cmake
  COMMENT "Embedding the templates and the runtime"
  VERBATIM)
target_sources(rocload_support PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded.c")

rocload_layer(cli STANDARD 11
  SOURCES bundle.c commands.c explain.c generate.c order.c scan.c targets.c
  USES rocload_device rocload_bundle rocload_manifest rocload_scan rocload_emit rocload_doctor
       rocload_simulate)

add_executable(rocload cli/main.c)
add_executable(rocload::rocload ALIAS rocload)
target_link_libraries(rocload PRIVATE rocload_cli)
set_target_properties(rocload PROPERTIES
  C_STANDARD 11 C_EXTENSIONS OFF RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

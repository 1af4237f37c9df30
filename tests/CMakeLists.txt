add_subdirectory(native)

# The other tests are Python, run on Linux and build what they need, except for these programs,
# which see the inner layers.
if(WIN32 OR CMAKE_CROSSCOMPILING)
  return()
endif()

set_target_properties(rocload_stubs PROPERTIES EXCLUDE_FROM_ALL OFF)

add_executable(template_test unit/template_test.c)
target_link_libraries(template_test PRIVATE rocload_emit)

add_executable(dump_tables unit/dump_tables.c)
target_link_libraries(dump_tables PRIVATE rocload_model rocload_explain)

add_executable(dump_binary real/dump_binary.c)
target_link_libraries(dump_binary PRIVATE rocload_image rocload_support)

option(ROCLOAD_FUZZ "Build the libFuzzer targets; needs clang and ROCLOAD_SANITIZE" OFF)
if(ROCLOAD_FUZZ)
  foreach(layer base os image tree core discover gpu explain doctor support model manifest
                reader simulate device scan emit)
    target_compile_options(rocload_${layer} PRIVATE -fsanitize=fuzzer-no-link)
    target_link_options(rocload_${layer} INTERFACE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(fuzz_elf fuzz/fuzz_binary.c)
  add_executable(fuzz_pe fuzz/fuzz_binary.c)
  add_executable(fuzz_explain fuzz/fuzz_explain.c fuzz/pieces.c)
  add_executable(fuzz_scan fuzz/fuzz_scan.c fuzz/pieces.c fuzz/tree.c)
  add_executable(fuzz_discover fuzz/fuzz_discover.c fuzz/pieces.c fuzz/tree.c)
  add_executable(fuzz_gpu fuzz/fuzz_gpu.c fuzz/pieces.c ../runtime/gpu/posix_topology.c)
  add_executable(fuzz_manifest fuzz/fuzz_manifest.c)
  target_compile_definitions(fuzz_elf PRIVATE FUZZED_FORMAT=ROCLOAD_ELF)
  target_compile_definitions(fuzz_pe PRIVATE FUZZED_FORMAT=ROCLOAD_PE)
  target_compile_definitions(fuzz_gpu PRIVATE ROCLOAD_KFD_NODES="nodes")
  target_compile_options(fuzz_gpu PRIVATE -fsanitize=fuzzer-no-link)
  target_link_options(fuzz_gpu PRIVATE LINKER:--wrap=rocload_os_open,--wrap=rocload_os_list)
  foreach(target fuzz_elf fuzz_pe fuzz_explain fuzz_scan fuzz_discover fuzz_gpu fuzz_manifest)
    target_link_libraries(${target} PRIVATE rocload_cli -fsanitize=fuzzer)
    # The runtime needs it of the cli layer, which comes earlier in the link.
    target_link_options(${target} PRIVATE LINKER:--undefined=rocload_get_table)
  endforeach()
endif()

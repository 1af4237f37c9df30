# The suite that ctest runs. It needs only the compiler and CMake.

set(sdk "${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>/sdk")

# A stand-in for one of ROCm's libraries, with no search path, in the folder of `package`.
# Its name is one that no installed ROCm could answer to.
function(add_stub name package)
  add_library(stub_${name} SHARED ${name}.c)
  target_link_libraries(stub_${name} PRIVATE ${ARGN})
  set_target_properties(stub_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${sdk}/${package}/lib"
    RUNTIME_OUTPUT_DIRECTORY "${sdk}/${package}/bin"
    SKIP_BUILD_RPATH ON
    # Neither a sanitizer's library nor Visual C++'s is part of this SDK.
    COMPILE_OPTIONS "" LINK_OPTIONS "" MSVC_RUNTIME_LIBRARY MultiThreaded)
endfunction()

add_stub(comgr core)
add_stub(miopen libraries stub_comgr)

rocload_generate(stub_table MANIFEST manifest.json ROOT "${sdk}")
add_dependencies(stub_table stub_miopen)

add_executable(stub_loader loader.c)
target_link_libraries(stub_loader PRIVATE stub_table)
set_target_properties(stub_table stub_loader PROPERTIES C_STANDARD 11)

set(cases plain_load preload explain scan check generate)

# The header itself says which machines have link stubs.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES base core stubs)
list(TRANSFORM CMAKE_REQUIRED_INCLUDES PREPEND "${PROJECT_SOURCE_DIR}/runtime/")
check_c_source_compiles("#include <thunks.h>\nint main(void) { return 0; }" ROCLOAD_HAS_THUNKS)
if(ROCLOAD_HAS_THUNKS)
  rocload_generate(stub_thunks MANIFEST manifest.json ROOT "${sdk}" STUBS stub_miopen NO_EXPLAIN)
  add_dependencies(stub_thunks stub_miopen)
  add_executable(stub_caller caller.c)
  target_link_libraries(stub_caller PRIVATE stub_thunks)
  set_target_properties(stub_thunks stub_caller PROPERTIES C_STANDARD 11)
  list(APPEND cases link_stubs)
  set(caller "$<TARGET_FILE:stub_caller>")
endif()

foreach(case IN LISTS cases)
  add_test(NAME ${case} COMMAND "${CMAKE_COMMAND}"
    -DCASE=${case}
    "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}"
    "-DROCLOAD=$<TARGET_FILE:rocload>"
    "-DLOADER=$<TARGET_FILE:stub_loader>"
    "-DCALLER=${caller}"
    "-DSDK=${sdk}"
    "-DCOMGR=$<TARGET_FILE:stub_comgr>"
    "-DMIOPEN=$<TARGET_FILE:stub_miopen>"
    "-DPLATFORM=$<IF:$<PLATFORM_ID:Windows>,windows,linux>"
    "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>/${case}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/cases.cmake")
endforeach()

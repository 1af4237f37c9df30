# Runs the test named CASE in the folder WORK, on a copy of the SDK. In that, the stub of MIOpen
# imports the stub of comgr from another package.
cmake_minimum_required(VERSION 3.22...3.25)

# Paths are relative to WORK, so that the commands are ASCII wherever the build is.
file(RELATIVE_PATH comgr "${SDK}/.." "${COMGR}")
file(RELATIVE_PATH miopen "${SDK}/.." "${MIOPEN}")
cmake_path(GET comgr FILENAME comgr_name)
cmake_path(GET miopen FILENAME miopen_name)

# run(STATUS COMMAND...) insists on the exit status, and sets `output`.
function(run expected)
  execute_process(COMMAND ${EMULATOR} ${ARGN} WORKING_DIRECTORY "${WORK}"
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status STREQUAL expected)
    message(FATAL_ERROR "${ARGN} gave ${status}, not ${expected}:\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(assert_mentions text)
  foreach(phrase IN LISTS ARGN)
    string(FIND "${text}" "${phrase}" position)
    if(position EQUAL -1)
      message(FATAL_ERROR "no \"${phrase}\" in:\n${text}")
    endif()
  endforeach()
endfunction()

# assert_json(FILE EXPECTED KEY...)
function(assert_json file expected)
  file(READ "${WORK}/${file}" json)
  string(JSON value GET "${json}" ${ARGN})
  if(NOT value STREQUAL expected)
    message(FATAL_ERROR "${ARGN} is \"${value}\", not \"${expected}\", in:\n${json}")
  endif()
endfunction()

function(scan)
  run(0 "${ROCLOAD}" scan sdk --manifest manifest.json --out scanned.json)
endfunction()

function(test_plain_load)
  run(1 "${LOADER}" plain "${miopen}")
  if(PLATFORM STREQUAL "windows")
    assert_mentions("${output}" "Windows error 126")
  else()
    assert_mentions("${output}" "${comgr_name}")
  endif()
endfunction()

function(test_preload)
  run(0 "${LOADER}" preload sdk)
  assert_mentions("${output}" "value 42")
endfunction()

function(test_explain)
  file(REMOVE "${WORK}/${comgr}")
  run(1 "${LOADER}" preload sdk)
  assert_mentions("${output}" MISSING_ "${miopen_name} -> ${comgr_name}")
  run(1 "${ROCLOAD}" explain "${miopen}")
  assert_mentions("${output}" "${miopen_name} -> ${comgr_name}")
endfunction()

function(test_scan)
  scan()
  run(0 "${ROCLOAD}" order scanned.json stub_miopen --platform ${PLATFORM})
  if(NOT output MATCHES "stub_comgr.*\n.*stub_miopen")
    message(FATAL_ERROR "the scan did not put comgr before MIOpen:\n${output}")
  endif()
endfunction()

function(test_check)
  scan()
  run(0 "${ROCLOAD}" check scanned.json --root sdk)
  file(REMOVE "${WORK}/${comgr}")
  run(1 "${ROCLOAD}" check scanned.json --root sdk)
  assert_mentions("${output}" "${comgr_name}")
endfunction()

function(test_generate)
  scan()
  run(0 "${ROCLOAD}" generate scanned.json --platform ${PLATFORM} --out generated)
  assert_json(generated/preload.json core ${PLATFORM} stub_miopen 0 package)
  assert_json(generated/preload.json libraries ${PLATFORM} stub_miopen 1 package)
  file(READ "${WORK}/generated/rocload_table.c" table)
  assert_mentions("${table}" "${comgr_name}" "${miopen_name}")
endfunction()

file(REMOVE_RECURSE "${WORK}")
file(COPY "${SDK}" "${CMAKE_CURRENT_LIST_DIR}/manifest.json" DESTINATION "${WORK}"
     NO_SOURCE_PERMISSIONS)
cmake_language(CALL test_${CASE})
